package resolve_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/proto/pb"
)

// dump shows all of a result that a store or the graph keeps.
func dump(r *resolve.Resolved) string {
	text := fmt.Sprintln(r.Revision)
	for _, unit := range r.All() {
		text += dumpUnit(unit)
	}
	return text
}

func dumpUnit(r *resolve.Resolved) string {
	var out strings.Builder
	step := func(s resolve.Step, more ...any) {
		s.Reports = nil
		fmt.Fprintln(&out, s, more)
	}
	fmt.Fprintln(&out, r.Unit, r.Summary)
	for _, p := range r.Parts {
		for _, run := range p.Runs {
			var parent uint64
			if run.Parent != nil {
				parent = run.Parent.ID
			}
			step(run.Step, run.Agent, parent)
		}
		for _, m := range p.ModelCalls {
			step(m.Step, m.Run.ID, m.Model, m.Tokens)
		}
		for _, call := range p.ToolCalls {
			step(call.Step, call.Run.ID, call.Tool)
		}
		for _, operation := range p.Operations {
			var in uint64
			if operation.Run != nil {
				in = operation.Run.ID
			}
			step(operation.Step, in, operation.Name)
		}
		for _, m := range p.Messages {
			step(m.Step, m.Run.ID, m.Kind, m.To)
		}
	}
	return out.String()
}

func partsOf(r *resolve.Resolved) (parts []*resolve.Part) {
	for _, unit := range r.All() {
		parts = append(parts, unit.Parts...)
	}
	return parts
}

// checkWhole fails if a step leads to a run outside its part, or two steps have one id.
func checkWhole(t *testing.T, r *resolve.Resolved) {
	t.Helper()
	ids := map[uint64]bool{}
	for _, p := range partsOf(r) {
		check := func(s resolve.Step, runs ...*resolve.Run) {
			if ids[s.ID] || s.TraceID.IsZero() || s.SpanID == 0 || s.End < s.Start {
				t.Fatalf("a step is repeated or incomplete: %+v", s)
			}
			ids[s.ID] = true
			for _, run := range runs {
				if run != nil && !slices.Contains(p.Runs, run) {
					t.Fatalf("%+v leads to a run that its part lacks: %+v", s, run)
				}
			}
		}
		for _, run := range p.Runs {
			check(run.Step, run.Parent)
		}
		for _, m := range p.ModelCalls {
			check(m.Step, m.Run)
		}
		for _, call := range p.ToolCalls {
			check(call.Step, call.Run)
		}
		for _, m := range p.Messages {
			check(m.Step, m.Run, m.Receiver)
		}
	}
}

func byUnit(batches []*pb.UnitFacts) map[string][]*pb.Facts {
	units := map[string][]*pb.Facts{}
	for _, b := range batches {
		units[b.Unit] = append(units[b.Unit], b.Facts...)
	}
	return units
}

func atOnce(name string, facts []*pb.Facts) *resolve.Resolved {
	u := resolve.NewUnit(name)
	u.Add(&pb.UnitFacts{Facts: facts})
	return u.Resolve()
}

// After every batch, not only the last, the unit that has grown piece by piece must equal one resolved at once.
func checkAnyOrder(t *testing.T, name string, facts []*pb.Facts, rounds uint64) {
	t.Helper()
	want := dump(atOnce(name, facts))
	for seed := range rounds {
		random := rand.New(rand.NewPCG(seed, 7))
		arrivals := slices.Clone(facts)
		for range random.IntN(len(facts) + 1) {
			arrivals = append(arrivals, facts[random.IntN(len(facts))].CloneVT())
		}
		random.Shuffle(len(arrivals), func(i, j int) { arrivals[i], arrivals[j] = arrivals[j], arrivals[i] })
		u := resolve.NewUnit(name)
		for done := 0; done < len(arrivals); {
			next := min(len(arrivals), done+1+random.IntN(12))
			u.Add(&pb.UnitFacts{Facts: arrivals[done:next]})
			done = next
			checkWhole(t, u.Resolve())
			reversed := slices.Clone(arrivals[:done])
			slices.Reverse(reversed)
			if diff := cmp.Diff(dump(atOnce(name, reversed)), dump(u.Resolve())); diff != "" {
				t.Fatalf("seed %d, after %d events:\n%s", seed, done, diff)
			}
		}
		if diff := cmp.Diff(want, dump(u.Resolve())); diff != "" {
			t.Fatalf("seed %d:\n%s", seed, diff)
		}
	}
}

func TestTheResultDependsOnTheSetOfEventsAlone(t *testing.T) {
	for _, c := range parsertest.All(t) {
		t.Run(c.Name, func(t *testing.T) {
			for name, facts := range byUnit(c.Facts(t, "default")) {
				checkAnyOrder(t, name, facts, 5)
			}
		})
	}
}

// Facts drawn at random make cycles, clashing ids and every odd mix that no runtime should send.
func TestAnyFactsResolveWholeAndInAnyOrder(t *testing.T) {
	for seed := range uint64(600) {
		random := rand.New(rand.NewPCG(seed, 3))
		pick := func(n int) uint64 { return uint64(random.IntN(n)) }
		name := func() string { return []string{"", "a", "b", "c"}[pick(4)] }
		chance := func() bool { return pick(3) == 0 }
		var facts []*pb.Facts
		for range 1 + random.IntN(30) {
			f := &pb.Facts{
				EventId: 1 + pick(25), ParentId: pick(25), Start: int64(pick(20)) * 1e7, Duration: int64(pick(20)) * 1e7,
				Failed: chance(), IsLog: chance(), Label: name(), Report: uint32(pick(3)),
				Context: &pb.Context{TraceId: []byte("0123456789abcdef"), Service: name(), Scope: name(), Parser: "p"},
			}
			if c := f.Context; seed%2 == 0 {
				c.Session, c.SessionIsUnit, c.Turn, c.TraceId[0] = "s", true, pick(4), byte(pick(4))
				if f.IsLog && pick(2) == 0 {
					c.TraceId = nil
				}
			}
			switch seed % 6 {
			case 1:
				f.Context.Session, f.Context.User = name(), name()
			case 3:
				f.Context.User = name()
			}
			if !chance() {
				f.Run = &pb.Run{Identity: pb.Run_Identity(pick(5)), Agent: name(), Vague: chance(), Tentative: chance(), Begins: chance(), Ends: chance()}
				if f.Run.Identity == pb.Run_KEY {
					f.Run.Key, f.Run.ParentKey = 100+pick(4), (100+pick(4))*pick(2)
				}
			}
			switch pick(4) {
			case 0:
				f.Model = &pb.ModelCall{Key: (200 + pick(3)) * pick(2), Tokens: &pb.Tokens{Fresh: int64(pick(3)), Output: int64(pick(3))}, Aside: chance()}
			case 1:
				f.Tool = &pb.ToolCall{Key: (300 + pick(3)) * pick(2), Name: name(), Aside: chance()}
			}
			if f.Model == nil && chance() {
				f.Message = &pb.Message{Kind: pb.Message_Kind(pick(3)), To: []string{"a", "b", "a"}[:pick(4)], Alias: name(), Answered: chance(), Tentative: chance()}
			}
			facts = append(facts, f)
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) { checkAnyOrder(t, "unit", facts, 2) })
	}
}

func TestAReplayReplacesFactsWhole(t *testing.T) {
	tool := func(generation uint32, name string) *pb.UnitFacts {
		return &pb.UnitFacts{Generation: generation, Facts: []*pb.Facts{{EventId: 1, Tool: &pb.ToolCall{Name: name}, Context: &pb.Context{TraceId: []byte("0123456789abcdef")}}}}
	}
	u := resolve.NewUnit("unit")
	u.Add(tool(0, "a longer, older name"))
	before := u.Resolve()
	u.Add(tool(1, "new"))
	if fresh := u.Add(tool(0, "late")); len(fresh) != 0 {
		t.Error("facts of an earlier generation were taken")
	}
	if after := u.Resolve(); after.Revision <= before.Revision || after.Summary.Events != 1 || after.Summary.Tools[0].Tool != "new" {
		t.Errorf("after the replay: %s", dump(after))
	}
}

// longSession repeats a recorded Claude Code turn, with new keys each time.
func longSession(t testing.TB, turns int) (batches []*pb.UnitFacts) {
	recorded := parsertest.Named(t, "claudecode/subagents").Facts(t, "default")
	for turn := range uint64(turns) {
		batch := &pb.UnitFacts{}
		for _, b := range recorded {
			for _, f := range b.Facts {
				f = f.CloneVT()
				f.Start += int64(turn) * 60e9
				shiftKeys(f, turn, &f.Context.Turn)
				batch.Facts = append(batch.Facts, f)
			}
		}
		batches = append(batches, batch)
	}
	return batches
}

func TestANewTurnLeavesEarlierPartsAlone(t *testing.T) {
	u, batches := resolve.NewUnit("session/long"), longSession(t, 21)
	for _, batch := range batches[:20] {
		u.Add(batch)
	}
	before := u.Resolve()
	u.Add(batches[20])
	after := u.Resolve()
	redone := slices.DeleteFunc(slices.Clone(after.Parts), func(p *resolve.Part) bool { return slices.Contains(before.Parts, p) })
	if len(redone) > 2 || len(after.Summary.Delegations) != 2 || after.Summary.Delegations[0].Count != 21 {
		t.Errorf("%d of %d parts were redone, with the delegations %v", len(redone), len(after.Parts), after.Summary.Delegations)
	}
}

func BenchmarkResolve(b *testing.B) {
	for _, name := range []string{"langgraph/supervisor-openinference", "adk/transfer", "claudecode/with-traces"} {
		b.Run(name, func(b *testing.B) {
			units, events := byUnit(parsertest.Named(b, name).Facts(b, "default")), 0
			b.ReportAllocs()
			for b.Loop() {
				for name, facts := range units {
					events += int(atOnce(name, facts).Summary.Events)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(events), "ns/event")
		})
	}
}

// BenchmarkOneMoreEvent extends a session of about 10,000 and one of about 100,000 events.
func BenchmarkOneMoreEvent(b *testing.B) {
	for _, turns := range []int{250, 2500} {
		b.Run(fmt.Sprint(turns, " turns"), func(b *testing.B) {
			u, batches := resolve.NewUnit("session/long"), longSession(b, turns)
			for _, batch := range batches {
				u.Add(batch)
			}
			u.Resolve()
			last := batches[turns-1].Facts
			b.ReportAllocs()
			for b.Loop() {
				f := &pb.Facts{EventId: uint64(u.Len()), IsLog: true, Context: last[len(last)-1].Context}
				u.Add(&pb.UnitFacts{Facts: []*pb.Facts{f}})
				u.Resolve()
			}
		})
	}
}
