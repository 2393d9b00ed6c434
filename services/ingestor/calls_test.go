package ingestor

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/proto/pb"
)

// expectCalls compares the table calls with the steps of some units.
func (s stores) expectCalls(t *testing.T, workspace string, units []*resolve.Resolved) {
	t.Helper()
	var want []string
	for _, unit := range units {
		add := func(kind string, step resolve.Step, run *resolve.Run, name string, input int64) {
			want = append(want, fmt.Sprintf("%s|%s|%s|%d|%d|%d|%s|%s|%t|%d", unit.Summary.Session, kind, step.TraceID,
				uint64(step.SpanID), step.Start, step.End-step.Start, run.Agent.Name, name, step.Failed, input))
		}
		for _, part := range unit.Parts {
			for _, run := range part.Runs {
				add("run", run.Step, run, run.Agent.Name, 0)
			}
			for _, call := range part.ModelCalls {
				add("model", call.Step, call.Run, call.Model, call.Tokens.Input())
			}
			for _, call := range part.ToolCalls {
				add("tool", call.Step, call.Run, call.Tool, 0)
			}
			for _, operation := range part.Operations {
				if operation.Kind != pb.Operation_RETRIEVAL {
					continue
				}
				run := operation.Run
				if run == nil {
					run = new(resolve.Run)
				}
				add("retrieval", operation.Step, run, operation.Name, 0)
			}
			for _, message := range part.Messages {
				add("message", message.Step, message.Run, message.To.Name, 0)
			}
		}
	}
	got, err := store.Column[string](t.Context(), s.tables, `SELECT concatWithSeparator('|', session, kind,
		lower(hex(trace_id)), span_id, started, duration, agent, name, failed, fresh + cache_read + cache_write)
		FROM calls FINAL WHERE workspace = ? AND kind NOT IN ('turn', 'trace')`, workspace)
	check(t, err)
	slices.Sort(want)
	slices.Sort(got)
	if !slices.Equal(want, got) {
		t.Fatalf("calls (-want +got):\n%s", cmp.Diff(want, got))
	}
}

func (s stores) exec(t *testing.T, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		check(t, s.tables.Conn().Exec(t.Context(), statement))
	}
}

func (s stores) count(t *testing.T, from string) uint64 {
	t.Helper()
	counts, err := store.Column[uint64](t.Context(), s.tables, "SELECT count() FROM "+from)
	check(t, err)
	return counts[0]
}

func TestOnlyChangedCallsAreWrittenAlsoAfterARestart(t *testing.T) {
	s, recording := newStores(t), parsertest.Named(t, "claudecode/with-traces").Facts(t, "w")
	s.exec(t, "SYSTEM STOP MERGES calls")
	var all []*pb.UnitFacts
	in := s.ingestor(t, s.graphs)
	for n := range 4 {
		if n == 2 {
			in = s.ingestor(t, s.graphs)
		}
		check(t, in.handle(t.Context(), recordsOf(turn(recording, n), len(all))))
		all = append(all, turn(recording, n)...)
	}
	s.expect(t, "w", all)
	if written, current := s.count(t, "calls"), s.count(t, "calls FINAL"); written != current {
		t.Errorf("%d rows were written for %d", written, current)
	}
}

// turnsOf lists a session's turns two at a time.
func turnsOf(t *testing.T, s stores, unit store.UnitSummary) (all []resolve.Extent) {
	for from := (store.Position{Start: math.MinInt64}); ; {
		page, err := s.tables.Turns(t.Context(), unit, from, 3)
		check(t, err)
		if len(page) < 3 {
			return append(all, page...)
		}
		all, from = append(all, page[:2]...), store.Position{Start: page[2].Start, Key: page[2].ID}
	}
}

func TestTurnsCoverTheRunsBelowThem(t *testing.T) {
	s, recording := newStores(t), parsertest.Named(t, "claudecode/with-traces").Facts(t, "w")
	var all []*pb.UnitFacts
	for n := range 5 {
		all = append(all, turn(recording, 4-n)...)
	}
	check(t, s.ingestor(t, s.graphs).handle(t.Context(), recordsOf(all, 0)))
	units, err := s.tables.Summaries(t.Context(), "w", []uint64{store.UnitKey(all[0].Unit)})
	check(t, err)
	turns, tops := turnsOf(t, s, units[0]), 0
	for _, part := range resolveAll(all)[0].Parts {
		for _, run := range part.Runs {
			top := run
			for top.Parent != nil {
				top = top.Parent
			}
			if top == run {
				tops++
			}
			at := slices.IndexFunc(turns, func(x resolve.Extent) bool { return x.ID == top.ID })
			if at < 0 || turns[at].Start > run.Start || turns[at].End < run.End || !slices.Contains(turns[at].Traces, run.TraceID) {
				t.Errorf("no turn covers %+v", run.Step)
			}
		}
	}
	inOrder := slices.IsSortedFunc(turns, func(a, b resolve.Extent) int { return int(a.Start - b.Start) })
	if tops < 5 || len(turns) != tops || !inOrder {
		t.Errorf("%d top-level runs gave the turns %+v", tops, turns)
	}
	units[0].HasCalls = false
	if diff := cmp.Diff(turns, turnsOf(t, s, units[0]), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("before the backfill (-stored +worked out):\n%s", diff)
	}
}

func TestTheBackfillGivesOldUnitsTheirCallsAndSessions(t *testing.T) {
	s, all := newStores(t), parsertest.Named(t, "adk/transfer").Facts(t, "w")
	all = append(all, parsertest.Named(t, "claudecode/subagents").Facts(t, "w")...)
	check(t, s.ingestor(t, s.graphs).handle(t.Context(), recordsOf(all, 0)))
	s.exec(t, "TRUNCATE TABLE calls",
		"ALTER TABLE units UPDATE has_calls = false, has_network = false WHERE true SETTINGS mutations_sync = 1")

	// The first release took two people's runs in one trace for one session.
	trace := []byte("0123456789abcdef")
	worker := &pb.Facts{EventId: 1, Context: &pb.Context{TraceId: trace}}
	shared := &pb.UnitFacts{Workspace: "w", Received: 1e18, Facts: []*pb.Facts{worker}}
	for i, session := range []string{"ann", "bob"} {
		shared.Facts = append(shared.Facts, &pb.Facts{
			EventId: uint64(2 + i), ParentId: 1, Run: &pb.Run{Identity: pb.Run_THIS_SPAN, Agent: "clerk"},
			Context: &pb.Context{TraceId: trace, Session: session, Parser: "genai"},
		})
	}
	shared.Unit = facts.UnitOf(shared.Facts[0].Context)
	check(t, s.tables.InsertSteps(t.Context(), []facts.Record{facts.RecordOf(shared)}))
	merged := store.UnitSummary{UnitID: idOf(shared), Revision: 3, Summary: resolve.Summary{Session: "ann", Events: 3}}
	expired := store.UnitSummary{UnitID: store.UnitID{Workspace: "w", Unit: "session/expired"}, Revision: 1}
	check(t, s.tables.InsertSummaries(t.Context(), []store.UnitSummary{merged, expired}))

	in, announced := s.ingestor(t, s.graphs), 0
	in.produce = func(_ context.Context, records ...*kgo.Record) error {
		announced += len(records)
		return nil
	}
	// It may stop after any unit, and go on from what is stored.
	for left := uint64(len(resolveAll(all)) + 1); left > 0; left-- {
		remaining, total, err := s.tables.CallsBackfill(t.Context(), "w")
		if err != nil || remaining != left || total < left {
			t.Fatalf("%d of %d remain, want %d: %v", remaining, total, left, err)
		}
		pending, err := s.tables.UnitsWithoutCalls(t.Context())
		check(t, err)
		records, err := in.backfillRecords(t.Context(), "w", pending["w"][:1])
		check(t, err)
		records[0].Partition = int32(left)
		check(t, in.handle(t.Context(), records))
	}
	s.exec(t, "DELETE FROM units WHERE unit = 'session/expired'")
	s.expect(t, "w", append(all, shared))
	if announced != 2 {
		t.Errorf("%d sessions were announced, want only the two that changed", announced)
	}
}
