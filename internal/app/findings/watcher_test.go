package findings_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/app/review"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/llmtest"
	"github.com/synapsee/synapsee/internal/testkit/recordstest"
	"github.com/synapsee/synapsee/internal/testkit/stacktest"
	"github.com/synapsee/synapsee/internal/testkit/storetest"
	"github.com/synapsee/synapsee/proto/pb"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const quiet = time.Hour

// rig is a real store behind a pipeline whose progress the test sets.
type rig struct {
	*testing.T
	store *store.Store
	cfg   findings.Config
	model llm.Model
	stage kafka.StageProgress

	mu     sync.Mutex
	hooked []*findings.Record
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	return &rig{T: t, store: storetest.Open(t), cfg: findings.Config{Quiet: quiet, Share: 1}}
}

// process is a new one on the same store.
func (r *rig) process() *findings.Watcher {
	prices := must(pricing.Load(pricing.Config{}))
	s := must(findings.New(r.cfg, findings.Deps{
		Store: r.store, Sessions: &sessions.Reader{Store: r.store, Names: sessions.NewNames(r.store), Prices: prices},
		Prices: prices, Model: r.model, Log: slog.New(slog.NewTextHandler(r.Output(), nil)),
	}))
	s.OnStored(func(_ context.Context, _ string, stored []*findings.Record) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.hooked = append(r.hooked, stored...)
		return nil
	})
	return s.Watch(func(context.Context) (kafka.Progress, error) {
		return kafka.Progress{Idle: r.stage.Lag == 0, Stages: []kafka.StageProgress{r.stage}}, nil
	})
}

func (r *rig) send(workspace, id string, firstTrace, traces, failures int) {
	var bundles []*pb.Bundle
	for i := range traces {
		bundles = append(bundles, recordstest.Run(workspace, id, firstTrace+i, failures)...)
	}
	storetest.Fill(r, r.store, bundles...)
	r.stage.End++
}

// expect runs the watchers at once, so long from now, and checks which records they stored.
func (r *rig) expect(after time.Duration, want int, watchers ...*findings.Watcher) []*findings.Record {
	r.Helper()
	r.hooked = nil
	var all sync.WaitGroup
	for _, w := range watchers {
		all.Go(func() {
			if err := w.Pass(r.Context(), time.Now().Add(after)); err != nil {
				r.Error(err)
			}
		})
	}
	if all.Wait(); len(r.hooked) != want {
		r.Fatalf("%d records were stored, want %d", len(r.hooked), want)
	}
	return r.hooked
}

func (r *rig) exec(statement string) {
	r.Helper()
	if err := r.store.Conn().Exec(r.Context(), statement); err != nil {
		r.Fatal(err)
	}
}

func TestQuietSessionsAreAnalysedOnce(t *testing.T) {
	r := newRig(t)
	r.send("a", "bad", 1, 1, 3)
	r.send("a", "good", 2, 1, 0)
	r.send("b", "bad", 1, 1, 3)
	one, other, third := r.process(), r.process(), r.process()
	r.expect(0, 0, one)
	r.stage.Lag = 1
	r.expect(quiet, 0, one)
	r.stage.Lag = 0
	r.exec("INSERT INTO analysis_turns (number, holder, lease) VALUES (1, 'alive', 3600000)")
	r.expect(quiet, 0, one)
	r.exec("INSERT INTO analysis_turns (number, holder, lease, created) VALUES (2, 'dead', 45000, now() - 60)")

	for _, made := range r.expect(quiet, 3, one, other, third) {
		e := must(one.Evidence(t.Context(), made.Workspace, made.ID))
		m := e.Manifest
		if made.SessionID == "good" {
			if m.Extent != apitypes.NoEvidence || len(e.Traces) != 0 || len(m.Missing) == 0 {
				t.Errorf("a clean run: %+v", m)
			}
		} else if m.Extent != apitypes.CitedEvidence || m.Complete || m.Cited.Saved == 0 || m.Cited.Saved != m.Cited.Of || len(e.Spans) != m.Cited.Of || m.Whole.Saved == m.Whole.Of || len(e.Traces) != 1 {
			t.Errorf("a run with findings: %+v", m)
		}
	}
	r.expect(quiet, 0, one, other, r.process())
	r.send("a", "good", 2, 1, 0) // a repeat is no growth
	r.expect(quiet, 0, one)

	first := must(one.List(t.Context(), "a", findings.Filter{Session: "good"}, page.Request{Limit: 9})).Items
	r.send("a", "good", 3, 1, 3)
	restarted := r.process()
	r.expect(quiet, 1, restarted)
	both := must(one.List(t.Context(), "a", findings.Filter{Session: "good"}, page.Request{Limit: 9})).Items
	if diff := cmp.Diff(first, both[1:]); diff != "" || len(both[0].Findings) == 0 {
		t.Errorf("after growth: %s %+v", diff, both)
	}

	r.exec("DROP TABLE analysis_turns") // so that any work would fail
	r.expect(2*quiet, 0, restarted)
}

func TestALargeSessionIsBounded(t *testing.T) {
	r := newRig(t)
	r.cfg.MaxEvents = 300
	r.send("a", "long", 1, 120, 3)
	w := r.process()
	made := r.expect(quiet, 1, w)[0]
	if made.Provenance.Events != 300 || !strings.Contains(fmt.Sprint(made.Notes), "latest 300 of its 600") ||
		!slices.Contains(made.Provenance.Traces, eventtest.TraceID(120).String()) {
		t.Errorf("%d events, with %q", made.Provenance.Events, made.Notes)
	}
	r.send("a", "long", 121, 1, 3)
	r.send("a", "short", 200, 1, 0)
	r.expect(quiet, 1, w)
	r.expect(10*quiet, 0, w)
	r.expect(20*quiet, 1, r.process()) // a restart forgets nothing that was put off
	r.expect(20*quiet, 0, w)
}

func TestEventsThatTrailAreWaitedFor(t *testing.T) {
	r := newRig(t)
	r.cfg.Quiet = time.Second
	r.send("a", "s", 1, 2, 3)
	r.exec("TRUNCATE TABLE events")
	r.send("a", "s", 1, 1, 3)
	w := r.process()
	r.expect(time.Second, 0, w)
	if err := r.store.InsertBundles(t.Context(), recordstest.Run("a", "s", 2, 3)); err != nil {
		t.Fatal(err)
	}
	if made := r.expect(time.Minute, 1, w)[0]; made.Provenance.Events != 10 {
		t.Errorf("%d events", made.Provenance.Events)
	}
}

func TestEventsThatCameLongBeforeTheLastAreRead(t *testing.T) {
	r := newRig(t)
	early, late := recordstest.Run("a", "s", 1, 3), recordstest.Run("a", "s", 2, 3)
	for i := range early {
		early[i].Received, late[i].Received = time.Now().Add(-48*time.Hour).UnixNano(), time.Now().UnixNano()
	}
	storetest.Fill(t, r.store, slices.Concat(early, late, late)...) // the repeat is as many events as the early ones
	r.stage.End++
	if made := r.expect(quiet, 1, r.process())[0]; made.Provenance.Events != 10 {
		t.Errorf("%d events", made.Provenance.Events)
	}
}

func TestManySessionsAndHeavyOnesAreAllAnalysed(t *testing.T) {
	r := newRig(t)
	const sessions = 600
	padding := make([]byte, 1<<20) // which no event refers to, but which makes a load too large
	var bundles []*pb.Bundle
	for i := range sessions {
		run := recordstest.Run("a", fmt.Sprint("s", i), 1+i, 0)
		if i < 70 {
			run[0].Opaque = append(run[0].Opaque, padding...)
		}
		bundles = append(bundles, run...)
	}
	storetest.Fill(t, r.store, bundles...)
	r.stage.End++
	seen := map[string]bool{}
	for _, made := range r.expect(quiet, sessions, r.process()) {
		seen[made.SessionID] = true
	}
	if len(seen) != sessions {
		t.Errorf("%d sessions have a record", len(seen))
	}
}

func TestTheModelIsUsedOnlyIfAskedAndWithinTheDaysCap(t *testing.T) {
	r := newRig(t)
	server := llmtest.New(t, func(llm.Request) llmtest.Answer {
		return llmtest.Answer{Text: `{"findings":[]}`, Usage: resolve.Tokens{Fresh: 4000}}
	})
	r.model, r.cfg.Review = must(llm.New(server.Config("anthropic"))), review.Config{RecordTokens: 8000, DailyTokens: 10_000}
	r.send("a", "first", 1, 1, 0)
	if r.expect(quiet, 1, r.process()); len(server.Requests()) != 0 {
		t.Fatal("automatic analysis used the model unasked")
	}
	r.cfg.WithModel = true
	r.send("a", "second", 2, 1, 0)
	r.expect(quiet, 1, r.process())
	for _, want := range []string{"[]", "for one day"} {
		if made := must(r.process().AnalyzeSession(t.Context(), "a", "first", true)); !strings.Contains(fmt.Sprint(made.Notes), want) || len(server.Requests()) != 2 {
			t.Errorf("want %q, got %q after %d calls", want, made.Notes, len(server.Requests()))
		}
	}
}
