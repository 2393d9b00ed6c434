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

// lines is dump in an order that does not depend on how a trace is cut into parts.
func lines(r *resolve.Resolved) []string { return slices.Sorted(strings.Lines(dump(r))) }

// checkGrowth adds facts a few at a time, and compares each result with that of resolving all from scratch.
// It gives the most parts that a result had.
func checkGrowth(t *testing.T, random *rand.Rand, facts []*pb.Facts, most int) (parts int) {
	t.Helper()
	u := resolve.NewUnit("unit")
	for done := 0; done < len(facts); {
		next := min(len(facts), done+1+random.IntN(most))
		u.Add(&pb.UnitFacts{Facts: facts[done:next]})
		done = next
		got, want := lines(u.Resolve()), lines(resolve.Explain("unit", &pb.UnitFacts{Facts: facts[:done]}))
		if !slices.Equal(got, want) {
			t.Fatalf("after %d events:\n%s", done, cmp.Diff(want, got))
		}
		for _, unit := range u.Resolve().All() {
			parts = max(parts, len(unit.Parts))
		}
	}
	return parts
}

// disorder moves each item by up to about so many places.
func disorder(random *rand.Rand, facts []*pb.Facts, places int) {
	for i := range facts {
		j := min(len(facts)-1, i+random.IntN(places))
		facts[i], facts[j] = facts[j], facts[i]
	}
}

// tangle makes a trace of odd events, which mostly hang from a few spans and follow each other in time.
func tangle(random *rand.Rand, events int) (facts []*pb.Facts) {
	pick := func(n int) uint64 { return uint64(random.IntN(n)) }
	odds := 2 + random.IntN(40)
	rare := func() bool { return pick(odds) == 0 }
	name := func() string {
		if rare() {
			return []string{"", "b", "c"}[pick(3)]
		}
		return "a"
	}
	hubs, spread := 1+random.IntN(4), 1+random.IntN(30)
	for id := uint64(1); id <= uint64(events); id++ {
		f := &pb.Facts{
			EventId: id, ParentId: min(id-1, 1+pick(hubs)),
			Start: int64(id*10+pick(spread)) * 1e8, Duration: int64(pick(spread)) * 1e8,
			Failed: rare(), IsLog: rare(), Evaluation: pick(odds*odds) == 0, Label: name(), Report: uint32(pick(2)),
			Context: &pb.Context{TraceId: []byte("0123456789abcdef"), Service: name(), Scope: name(), Parser: name()},
		}
		if pick(2) == 0 {
			f.ParentId = id - min(id, 1+pick(3))
		}
		if rare() {
			f.Context.User, f.Context.Build, f.Composition = "u", name(), name()
		}
		if rare() {
			f.Context.LibraryVersion = name()
		}
		if rare() && spread%2 == 0 {
			f.Context.Session = name()
		}
		if pick(2) == 0 {
			f.Run = &pb.Run{
				Identity: pb.Run_Identity(pick(4)), Agent: name(), Vague: rare(), Tentative: rare(), Begins: rare(), Ends: rare(),
			}
			if rare() {
				f.Run.Identity = pb.Run_SIBLINGS
			}
			if f.Run.Identity == pb.Run_THIS_SPAN && pick(2) == 0 {
				f.Run.Usage = &pb.ModelCall{Tokens: &pb.Tokens{Fresh: int64(id)}}
			}
			if f.Run.Identity == pb.Run_KEY {
				f.Run.Key, f.Run.ParentKey = 1+id/8*pick(2), (1+id/16)*pick(2)
			}
		}
		key := (id/3 + 1) << 16 * pick(2)
		switch kind := pick(4); {
		case id <= uint64(hubs) && !rare():
		case kind == 0:
			f.Model = &pb.ModelCall{Key: key, Tokens: &pb.Tokens{Fresh: int64(pick(3)), Output: 1}, Aside: rare()}
			f.Model.Tentative = rare()
			if rare() {
				f.Model.HandsTo = name()
			}
			if rare() || hubs == 2 {
				f.Model.Tokens = nil
			}
		case kind == 1:
			f.Tool = &pb.ToolCall{Key: key, Name: name(), Aside: rare()}
		case kind == 3 && id%3 == 0:
			f.Operation = &pb.Operation{Kind: pb.Operation_Kind(id % 2), Name: "r", Inner: id%4 < 2}
		case kind == 3:
			f.Unread = uint32(id % 8)
		case kind == 2 && rare():
			f.Message = &pb.Message{To: []string{name(), "b"}[:pick(3)], Answered: rare(), Tentative: rare()}
			if pick(10) == 0 {
				f.Message.Kind = pb.Message_Kind(pick(3))
			}
		}
		facts = append(facts, f)
	}
	return facts
}

func TestALongTraceResolvesAsIfFromScratch(t *testing.T) {
	const seeds = 150
	settled := 0
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 5))
			resolve.SetPieceSize(t, 2+random.IntN(8))
			facts := tangle(random, 100)
			if seed%2 == 0 { // as exporters send them: the outer spans last
				facts = append(facts[4:], facts[:4]...)
			}
			disorder(random, facts, []int{1, 4, 100}[seed%3])
			if checkGrowth(t, random, facts, 6) > 2 {
				settled++
			}
		})
	}
	if settled < seeds/2 {
		t.Errorf("only %d of %d traces were cut into parts", settled, seeds)
	}
}

// shiftKeys gives an event's own keys, and one other, the values of its nth repetition.
func shiftKeys(f *pb.Facts, n uint64, other *uint64) {
	keys := []*uint64{&f.EventId, other}
	if f.Run != nil {
		keys = append(keys, &f.Run.Key, &f.Run.ParentKey)
	}
	if f.Model != nil {
		keys = append(keys, &f.Model.Key)
	}
	if f.Tool != nil {
		keys = append(keys, &f.Tool.Key)
	}
	for _, key := range keys {
		if *key != 0 {
			*key += n << 32
		}
	}
}

// repeated gives a recorded trace several times over, each later and with other ids, under a span of a worker.
func repeated(recorded []*pb.Facts, times uint64) (facts []*pb.Facts) {
	const worker = 1
	for n := range times {
		for _, f := range recorded {
			f = f.CloneVT()
			f.Start += int64(n) * 600e9
			shiftKeys(f, n, &f.ParentId)
			f.ParentId = max(f.ParentId, worker)
			facts = append(facts, f)
		}
	}
	return append(facts, &pb.Facts{EventId: worker, Context: &pb.Context{TraceId: recorded[0].Context.TraceId}})
}

func TestRecordedRunsInOneLongTraceResolveAsIfFromScratch(t *testing.T) {
	for seed, c := range parsertest.All(t) {
		t.Run(c.Name, func(t *testing.T) {
			first := c.Facts(t, "default")
			if len(first) == 0 || first[0].Facts[0].Context.SessionIsUnit {
				return // no trace to repeat
			}
			resolve.SetPieceSize(t, 4<<(seed%4))
			random, facts := rand.New(rand.NewPCG(uint64(seed), 9)), repeated(byUnit(first)[first[0].Unit], 6)
			disorder(random, facts, 1+seed%3*4)
			checkGrowth(t, random, facts, 1+len(facts)/8)
		})
	}
}

// The tests above would pass too if nothing stayed settled.
func TestMoreEventsLeaveMostOfALongTraceAlone(t *testing.T) {
	const times = 60
	for _, c := range parsertest.All(t) {
		first := c.Facts(t, "default")
		if len(first) == 0 || first[0].Facts[0].Context.SessionIsUnit {
			continue
		}
		recorded := byUnit(first)[first[0].Unit]
		for _, root := range []string{"absent", "a plain span", "a run that has ended"} {
			resolve.SetPieceSize(t, 2*len(recorded))
			facts := repeated(recorded, times)
			worker, facts := facts[len(facts)-1], facts[:len(facts)-1]
			if root == "a run that has ended" {
				worker.Run = &pb.Run{Identity: pb.Run_THIS_SPAN, Agent: "worker"}
			}
			if root != "absent" {
				facts = slices.Insert(facts, 0, worker)
			}
			u, last := resolve.NewUnit("unit"), len(facts)-len(recorded)
			u.Add(&pb.UnitFacts{Facts: facts[:last]})
			before := partsOf(u.Resolve())
			u.Add(&pb.UnitFacts{Facts: facts[last:]})
			redone, all := 0, 0
			for _, part := range partsOf(u.Resolve()) {
				steps := len(part.Runs) + len(part.ModelCalls) + len(part.ToolCalls)
				all += steps
				if !slices.Contains(before, part) {
					redone += steps
				}
			}
			if redone > 1+all/3 {
				t.Errorf("%s, whose root is %s: %d of %d steps were resolved again", c.Name, root, redone, all)
			}
		}
	}
}
