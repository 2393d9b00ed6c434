package graph_test

import (
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/testkit/graphtest"
	"github.com/synapsee/synapsee/internal/testkit/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

const ws = "w"

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// story builds a resolved unit. Its steps are a second apart, and their ids follow from the unit and their position.
type story struct {
	*resolve.Resolved
	clock time.Time
	steps uint64
}

func tell(unit, session string, revision uint64) *story {
	return &story{clock: epoch, Resolved: &resolve.Resolved{
		Unit: unit, Revision: revision, Summary: resolve.Summary{Session: session}, Parts: []*resolve.Part{{}},
	}}
}

func (s *story) at(offset time.Duration) *story { s.clock = epoch.Add(offset); return s }

func (s *story) part() *resolve.Part { return s.Parts[len(s.Parts)-1] }

func (s *story) step() resolve.Step {
	s.steps++
	step := resolve.Step{ID: xxh3.HashStringSeed(s.Unit, s.steps), SpanID: 7, Start: s.clock.UnixNano()}
	binary.BigEndian.PutUint64(step.TraceID[:], xxh3.HashString(s.Unit))
	s.clock = s.clock.Add(time.Second)
	step.End, s.Summary.End = s.clock.UnixNano(), s.clock.UnixNano()
	return step
}

func (s *story) member(name string) resolve.Agent {
	agent := resolve.Agent{Service: "shop", Name: name}
	at, found := slices.BinarySearchFunc(s.Summary.Agents, agent, func(u resolve.AgentUse, a resolve.Agent) int { return u.Agent.Compare(a) })
	if !found {
		s.Summary.Agents = slices.Insert(s.Summary.Agents, at, resolve.AgentUse{Agent: agent})
	}
	return agent
}

func (s *story) run(agent string, parent *resolve.Run) *resolve.Run {
	run := &resolve.Run{Step: s.step(), Agent: s.member(agent), Runtime: "adk", Parent: parent}
	s.part().Runs = append(s.part().Runs, run)
	return run
}

func (s *story) call(run *resolve.Run, tool string) *resolve.ToolCall {
	call := &resolve.ToolCall{Step: s.step(), Run: run, Tool: tool}
	s.part().ToolCalls = append(s.part().ToolCalls, call)
	if !slices.ContainsFunc(s.Summary.Tools, func(u resolve.ToolUse) bool { return u.Tool == tool }) {
		s.Summary.Tools = append(s.Summary.Tools, resolve.ToolUse{Tool: tool})
	}
	return call
}

func (s *story) send(run *resolve.Run, kind resolve.MessageKind, to string) {
	s.part().Messages = append(s.part().Messages, &resolve.Message{Step: s.step(), Kind: kind, Run: run, To: s.member(to)})
}

// refund is a supervisor who has a billing agent try a refund twice.
func refund(unit, session string, at time.Duration) *resolve.Resolved {
	s := tell(unit, session, 5).at(at)
	supervisor := s.run("supervisor", nil)
	s.send(supervisor, resolve.Delegation, "billing")
	billing := s.run("billing", supervisor)
	s.call(billing, "refund").Failed = true
	s.call(billing, "refund")
	return s.Resolved
}

func open(t testing.TB) *graph.DB { return graphtest.Open(t, graphtest.Config(t)) }

// direct is a way to the server that goes around the package.
func direct(t testing.TB) *redis.Client {
	options, err := redis.ParseURL(stacktest.FalkorDB(t))
	check(t, err)
	client := redis.NewClient(options)
	t.Cleanup(func() { client.Close() })
	return client
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, db *graph.DB, resolved ...*resolve.Resolved) {
	t.Helper()
	units := make([]graph.Unit, len(resolved))
	for i, r := range resolved {
		units[i].Resolved = r
	}
	check(t, db.Write(t.Context(), ws, units))
}
