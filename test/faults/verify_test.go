//go:build heavy && linux

package faults

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/testkit/graphtest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/proto/pb"
	"github.com/synapsee/synapsee/test/stack"
)

// verify holds a workspace against what the sender knows, and against the same requests on a stack that nothing disturbs.
func (d *deployment) verify(workspace string, sent *traffic) {
	t := d.t
	calm, again := stack.Up(t), &traffic{options: sent.options}
	check(t, exporter(calm.OTLPHTTP, workspace).Send(t.Context(), again.play(t, func() bool { return again.requests < sent.requests }), 2))
	reference := calm.Client(t)
	reference.Workspace = workspace
	c := d.client(t, workspace)
	want, got := snapshot(t, reference, calm.DataDir), snapshot(t, c, d.dataDir)
	d.verifyRecords(c)
	d.replay(workspace) // only now, since it would cover up a loss of facts
	replayed := snapshot(t, c, d.dataDir)
	for part := range want {
		expectLines(t, part, want[part], got[part])
		expectLines(t, part+" after a replay", want[part], replayed[part])
		t.Logf("%s: %d compared", part, len(want[part]))
	}
	if n := len(got["events"]); n != sent.events+sent.points {
		t.Errorf("%d distinct events are stored, and %d were acknowledged", n, sent.events+sent.points)
	}

	var status apitypes.Status
	c.Get("/api/v1/status", &status)
	var accepted int64
	for _, source := range status.Sources {
		accepted += source.Accepted
	}
	if status.DeadLetters != 0 || accepted != int64(sent.events+sent.points) {
		t.Errorf("status counts %d events and %d dead letters; %d were acknowledged", accepted, status.DeadLetters, sent.events+sent.points)
	}
	if len(status.Damage) > 0 || len(status.KafkaLosses) > 0 {
		t.Errorf("status reports losses: %+v, %+v", status.Damage, status.KafkaLosses)
	}
	sessions := c.Sessions()
	for _, s := range sent.finished {
		if f := sessions[s.ID]; f.Events != int64(s.Events) || f.ModelCalls != int64(s.ModelCalls) || f.InputTokens != int64(s.InputTokens) {
			t.Errorf("session %s: got %+v, sent %+v", s.ID, f, s.Counts)
		}
	}
}

// verifyRecords expects each session to get a record of all its events, and no state of a session to have two.
func (d *deployment) verifyRecords(c *stack.Client) {
	t := d.t
	stack.Eventually(t, patience, func() error {
		var status apitypes.Status
		c.Get("/api/v1/status", &status)
		if status.Analyzer.State != apitypes.AnalyzerIdle {
			return fmt.Errorf("%+v", status.Analyzer)
		}
		return nil
	})
	tables := must.Get(store.Open(store.Config{URL: d.manifest().ClickHouseURL}))
	defer tables.Close()
	counts := map[string]int{}
	const query = "SELECT concat(session, ' ', toString(session_events)) FROM records FINAL WHERE workspace = ?"
	for _, state := range must.Get(store.Column[string](t.Context(), tables, query, c.Workspace)) {
		counts[state]++
		if counts[state] > 1 {
			t.Errorf("%s has %d records", state, counts[state])
		}
	}
	for id, figures := range c.Sessions() {
		if counts[fmt.Sprint(id, " ", figures.Events)] == 0 {
			t.Errorf("session %s has no record of its %d events", id, figures.Events)
		}
	}
	const bare = "SELECT id FROM records FINAL WHERE workspace = ? AND position(body, 'could not be saved') > 0"
	if ids := must.Get(store.Column[string](t.Context(), tables, bare, c.Workspace)); len(ids) > 0 {
		t.Errorf("the records %v lack their evidence", ids)
	}
	t.Logf("records: %d checked", len(counts))
}

// replay kills one replay once it has sent some facts, and then runs another to its end.
func (d *deployment) replay(workspace string) {
	for _, until := range []string{"parsed", "done"} {
		begun, peak := time.Now(), 0
		p := stack.Start(d.t, d.env, "replay", "--workspace", workspace, "--data-dir", d.dataDir)
		stack.Eventually(d.t, patience, func() error {
			running := p.Running()
			if peak = max(peak, stack.PeakMiB(p.PID())); strings.Contains(p.Output(), until) {
				return nil
			} else if !running {
				d.t.Fatal(p.Output())
			}
			return errors.New(p.Output())
		})
		p.Stop(syscall.SIGKILL)
		d.t.Logf("replay until %s: %.1fs, %d MiB", until, time.Since(begun).Seconds(), peak)
	}
}

// snapshot waits until a workspace is idle, and gives all that it holds as sorted lines.
func snapshot(t testing.TB, c *stack.Client, dataDir string) map[string][]string {
	c.AwaitIdle()
	engines, err := localstack.ReadManifest(dataDir)
	check(t, err)
	tables, err := store.Open(store.Config{URL: engines.ClickHouseURL})
	check(t, err)
	defer tables.Close()

	lines := map[string][]string{"graph": graphtest.Dump(t, graphtest.Open(t, graph.Config{URL: engines.FalkorDBURL}), c.Workspace)}
	add := func(part, format string, args ...any) {
		lines[part] = append(lines[part], fmt.Sprintf(format, args...))
	}
	var reader bundle.Reader
	check(t, tables.EachBundleWhere(t.Context(), "WHERE workspace = ?", []any{c.Workspace}, func(b *pb.Bundle) error {
		return reader.Each(b, func(e *event.Event) { add("events", "%s %s %x", e.TraceID, e.ID, xxh3.Hash(e.OTLP)) })
	}))
	slices.Sort(lines["events"])
	lines["events"] = slices.Compact(lines["events"]) // as every reader does
	// An ingestor's cache would hide a loss of facts from the summaries.
	check(t, tables.EachStepWhere(t.Context(), "WHERE workspace = ?", []any{c.Workspace}, func(batch *pb.UnitFacts) {
		for _, f := range batch.Facts {
			add("facts", "%s %x", batch.Unit, f.EventId)
		}
	}))
	slices.Sort(lines["facts"])
	lines["facts"] = slices.Compact(lines["facts"])
	summaries, err := tables.SummariesWhere(t.Context(), c.Workspace, "1")
	check(t, err)
	for _, s := range summaries {
		add("summaries", "%s %+v", s.Unit, s.Summary)
	}
	for id, figures := range c.Sessions() {
		add("sessions", "%s %+v", id, figures)
	}
	for _, part := range []string{"events", "facts", "summaries", "sessions", "graph"} {
		if slices.Sort(lines[part]); len(lines[part]) == 0 {
			t.Fatalf("the workspace %s has no %s", c.Workspace, part)
		}
	}
	return lines
}

func expectLines(t testing.TB, what string, want, got []string) {
	t.Helper()
	if slices.Equal(want, got) {
		return
	}
	lacking := func(from, lines []string) string {
		var found []string
		for _, line := range lines {
			if _, has := slices.BinarySearch(from, line); !has {
				found = append(found, fmt.Sprintf("%.1500s", line))
			}
		}
		return fmt.Sprint(len(found), "\n", strings.Join(found[:min(3, len(found))], "\n"))
	}
	t.Errorf("%s: got %d, want %d\nmissing: %s\nunexpected: %s", what, len(got), len(want), lacking(got, want), lacking(want, got))
}
