package data_test

import (
	"fmt"
	"net/http"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/test/stack"
)

const day = 24 * time.Hour

func same[T comparable](got, want T) error {
	if got != want {
		return fmt.Errorf("got %v, want %v", got, want)
	}
	return nil
}

func (r *rig) inputTokens() int64 {
	var report struct {
		Total struct {
			InputTokens int64 `json:"input_tokens"`
		}
	}
	r.Get("/api/v1/usage?from=2026-01-01", &report)
	return report.Total.InputTokens
}

// All events here have clocks that are months behind: only the receive time counts.
func TestEventsExpireAndTotalsStay(t *testing.T) {
	eachRuntime(t, func(r *rig, turn turn) {
		old, long := slices.Concat(turn("idle", "ann", 1), turn("idle", "ann", 2)), turn("long", "ann", 3)
		stray := eventtest.From{Service: "other"}.Logs(eventtest.Log(0, "of no trace or session"))
		r.sendAt(time.Now().Add(-2*day), append(old, long[0], stray)...)
		r.send(long[1:]...)
		r.check(r.Expire(r.T.Context(), time.Now()))
		r.equal("expiry while it is off", r.session("idle").EventsExpired, "none")
		preview := func() (expiry apitypes.Expiry) {
			r.Get("/api/v1/settings/expiry?event_retention_days=1&record_retention_days=1", &expiry)
			return expiry
		}
		r.equal("what would expire", preview(), apitypes.Expiry{Sessions: 1, Events: 6})

		output, _ := stack.Run(r.T, "retention", "--event-days=1", "--server", r.API, "--workspace", r.Workspace)
		r.equal("the command", output, "Events are kept:  1 days\nRecords are kept: until deleted\n")
		stack.Eventually(r.T, time.Minute, func() error { return same(r.rows("events", "AND session = '' AND signal = 2"), 0) })
		for _, when := range []string{"after expiry", "after a resend"} {
			idle := r.session("idle")
			r.equal("the idle session "+when, []any{idle.EventsExpired, idle.Events, r.inputTokens()}, []any{"all", int64(6), int64(300)})
			r.equal("what would expire "+when, preview(), apitypes.Expiry{})
			r.equal("the long session "+when, r.session("long").EventsExpired, "none")
			r.equal("search "+when, r.found("secret"), []string{"long"})
			r.equal("the graph "+when, r.calls(), []string{"long tool3"})
			r.equal("the conversation "+when, r.status("/sessions/idle/conversation"), http.StatusGone)
			r.send(old...)
		}

		r.send(turn("idle", "ann", 4)...)
		r.Call(http.MethodPost, "/api/v1/replay", nil, nil)
		idle := r.session("idle")
		r.equal("the session that goes on", []any{idle.EventsExpired, idle.Events, r.inputTokens()}, []any{"some", int64(9), int64(400)})
		var sizes apitypes.ContextSizes
		r.Get("/api/v1/sessions/idle/context", &sizes)
		r.equal("its model calls", []int{len(sizes.Calls), r.rows("calls FINAL", "AND kind = 'model'")}, []int{3, 4})
		r.equal("its graph", r.calls(), []string{"idle tool4", "long tool3"})

		r.delete("/sessions/idle")
		r.equal("tokens after its deletion", r.inputTokens(), int64(100))
		r.equal("calls after its deletion", r.rows("calls", "AND session = 'idle'"), 0)
	})
}

func TestRetentionsTombstonesAreForgotten(t *testing.T) {
	t.Parallel()
	s := stack.Up(t)
	for _, turn := range runtimes {
		r, ctx := newRig(t, s), t.Context()
		r.send(turn("asked", "bob", 9)...)
		r.delete("/sessions/asked")
		asked := r.rows("tombstones FINAL", "")
		r.sendAt(time.Now().Add(-200*day), slices.Concat(turn("idle", "ann", 1), turn("idle", "ann", 2))...)
		r.equal("an old session", r.session("idle").EventsExpired, "none")
		r.Call(http.MethodPatch, "/api/v1/settings", map[string]int{"event_retention_days": 1}, nil)
		stack.Eventually(r.T, time.Minute, func() error {
			r.check(r.Finish(ctx, time.Now().Add(2*day)))
			return same(r.rows("events", "")+r.rows("deletions FINAL", "AND stage < 3"), 0)
		})
		r.check(r.Forget(ctx, time.Now().Add(89*day)))
		r.equal("tombstones within their time", r.rows("tombstones", "AND expiry") > 0, true)
		r.check(r.Forget(ctx, time.Now().Add(92*day)))
		left := []int{r.rows("tombstones", "AND expiry"), r.rows("deletions", "AND expiry"), r.rows("tombstones FINAL", "")}
		r.equal("retention's tombstones and rounds, and all tombstones", left, []int{0, 0, asked})

		s.Restart(t, syscall.SIGTERM) // by then no ingestor has the session in its cache
		idle := r.session("idle")
		r.equal("the expired session", []any{idle.EventsExpired, idle.Events, r.inputTokens()},
			[]any{"all", int64(6), int64(200)})
		r.send(slices.Concat(turn("idle", "ann", 4), turn("asked", "bob", 9))...)
		idle = r.session("idle")
		r.equal("once it goes on", []any{idle.EventsExpired, idle.Events, r.inputTokens()},
			[]any{"some", int64(9), int64(300)})
		r.equal("its graph", r.calls(), []string{"idle tool4"})
	}
}

func TestTombstonesStayWhileTheirTraceGoesOn(t *testing.T) {
	t.Parallel()
	r, w := newRig(t, stack.Up(t)), workers["plain"]
	r.sendAt(time.Now().Add(-4*day), request(w.spans(1, "ann", "bob")))
	r.send(request(w.conversation(1, "bob", 50), w.root(1)))
	r.Call(http.MethodPatch, "/api/v1/settings", map[string]int{"event_retention_days": 3}, nil)
	stack.Eventually(t, time.Minute, func() error {
		r.check(r.Finish(t.Context(), time.Now().Add(2*day)))
		return same(r.rows("deletions FINAL", "AND stage = 3"), 1)
	})
	r.check(r.Forget(t.Context(), time.Now().Add(92*day)))
	r.send(request(w.conversation(1, "bob", 70), w.spans(1, "ann")))
	r.equal("tokens", r.inputTokens(), int64(400))
	r.equal("expiry", r.session("ann-chat").EventsExpired, "all")
}

func TestRecordsHaveTheirOwnRetention(t *testing.T) {
	r := sharedRig(t)
	r.send(slices.Concat(tracedTurn("a", "ann", 1), tracedTurn("b", "ann", 2))...)
	var a, b struct{ ID string }
	r.Call(http.MethodPost, "/api/v1/records", map[string]string{"session_id": "a"}, &a)
	r.Call(http.MethodPost, "/api/v1/records", map[string]string{"session_id": "b"}, &b)
	r.check(r.Store.InsertRows(t.Context(), "records (workspace, session, id, created)", []any{r.Workspace, "a", "old", time.Now().Add(-3 * day)}))
	r.check(r.Store.InsertRows(t.Context(), "evidence (workspace, session, record, created)", []any{r.Workspace, "a", "old", time.Now().Add(-3 * day)}))

	status, _ := r.Do(http.MethodPatch, r.API+"/api/v1/settings", "application/json", []byte(`{"record_retention_days": -1}`))
	r.equal("a negative period", status, http.StatusUnprocessableEntity)
	var now map[string]any
	r.Call(http.MethodPatch, "/api/v1/settings", map[string]int{"event_retention_days": 30}, nil)
	r.Call(http.MethodPatch, "/api/v1/settings", map[string]int{"record_retention_days": 2}, &now)
	r.equal("the settings", now, map[string]any{
		"event_retention_days": 30.0, "record_retention_days": 2.0, "close_clean_after_hours": 0.0, "outcome_score": "passed=true",
	})
	stack.Eventually(t, time.Minute, func() error {
		return same(r.rows("records", "AND id = 'old'")+r.rows("evidence", "AND record = 'old'"), 0)
	})

	r.delete("/sessions/b")
	for id, want := range map[string]int{a.ID: http.StatusOK, b.ID: http.StatusNotFound} {
		r.equal("a record and its evidence", []int{r.status("/records/" + id), r.status("/records/" + id + "/evidence")}, []int{want, want})
	}
}
