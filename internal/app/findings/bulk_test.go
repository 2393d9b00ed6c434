package findings_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/app/review"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/llmtest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/internal/testkit/recordstest"
	"github.com/synapsee/synapsee/internal/testkit/stacktest"
	"github.com/synapsee/synapsee/internal/testkit/storetest"
	"github.com/synapsee/synapsee/proto/pb"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

const quiet = time.Hour

// rig is a real store, with the candidates that an analyzer would keep between attempts.
type rig struct {
	*testing.T
	store      *store.Store
	cfg        findings.Config
	options    findings.BulkOptions
	model      llm.Model
	followUp   error
	candidates map[string]*findings.Candidate
	followed   []*findings.Record
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	return &rig{T: t, store: storetest.Open(t), candidates: map[string]*findings.Candidate{}, options: findings.BulkOptions{
		Quiet: quiet, Timeout: time.Minute, Pause: func(context.Context) error { return nil },
	}}
}

// process is a new one on the same store.
func (r *rig) process() *findings.Bulk {
	prices := must.Get(pricing.Load(pricing.Config{}))
	return must.Get(findings.New(r.cfg, findings.Deps{
		Store: r.store, Sessions: &sessions.Reader{Store: r.store, Names: sessions.NewNames(r.store), Prices: prices},
		Loader: sessions.Loader{Store: r.store},
		Prices: prices, Model: r.model, Log: slog.New(slog.NewTextHandler(r.Output(), nil)),
		FollowUp: func(_ context.Context, _ string, records []*findings.Record) error {
			r.followed = append(r.followed, records...)
			return r.followUp
		},
	})).NewBulk(r.options)
}

func (r *rig) send(id string, firstTrace, traces, failures int) {
	var bundles []*pb.Bundle
	for i := range traces {
		bundles = append(bundles, recordstest.Run("a", id, firstTrace+i, failures)...)
	}
	storetest.Fill(r, r.store, bundles...)
}

// offer offers every session as having been quiet for so long.
func (r *rig) offer(quietFor time.Duration, b *findings.Bulk) error {
	r.followed = nil
	var offered []*findings.Candidate
	for _, id := range must.Get(store.Column[string](r.Context(), r.store, "SELECT DISTINCT session FROM units")) {
		c := &findings.Candidate{ID: id, QuietFor: quietFor}
		if before := r.candidates[id]; before != nil {
			c.IncompleteAt = before.IncompleteAt
		}
		r.candidates[id] = c
		offered = append(offered, c)
	}
	return b.Analyze(r.Context(), "a", offered)
}

// expect checks how many records an offer stores.
func (r *rig) expect(quietFor time.Duration, want int, b *findings.Bulk) []*findings.Record {
	r.Helper()
	if err := r.offer(quietFor, b); err != nil || len(r.followed) != want {
		r.Fatalf("%d records were stored, want %d; error %v", len(r.followed), want, err)
	}
	return r.followed
}

func (r *rig) expectOutcome(id string, want findings.Outcome) {
	r.Helper()
	if got := r.candidates[id].Outcome; got != want {
		r.Errorf("the session %s is %q, want %q", id, got, want)
	}
}

func (r *rig) unanalysed(after time.Time) (ids []string) {
	r.Helper()
	if err := r.process().EachUnanalysed(r.Context(), "a", after, func(id string) error {
		ids = append(ids, id)
		return nil
	}); err != nil {
		r.Fatal(err)
	}
	slices.Sort(ids)
	return ids
}

func (r *rig) exec(statement string) {
	r.Helper()
	if err := r.store.Conn().Exec(r.Context(), statement); err != nil {
		r.Fatal(err)
	}
}

func TestQuietSessionsAreAnalysedOnce(t *testing.T) {
	r := newRig(t)
	r.send("bad", 1, 1, 3)
	r.send("good", 2, 1, 0)
	one := r.process()
	for _, made := range r.expect(quiet, 2, one) {
		e := must.Get(one.Evidence(t.Context(), made.Workspace, made.ID))
		m := e.Manifest
		if made.SessionID == "good" {
			if m.Extent != apitypes.NoEvidence || len(e.Traces) != 0 || len(m.Missing) == 0 {
				t.Errorf("a clean run: %+v", m)
			}
		} else if m.Extent != apitypes.CitedEvidence || m.Complete || m.Cited.Saved == 0 || m.Cited.Saved != m.Cited.Of || len(e.Spans) != m.Cited.Of || m.Whole.Saved == m.Whole.Of || len(e.Traces) != 1 {
			t.Errorf("a run with findings: %+v", m)
		}
	}
	r.expect(quiet, 0, r.process())
	r.send("good", 2, 1, 0) // a repeat is no growth
	r.expect(quiet, 0, one)

	first := must.Get(one.List(t.Context(), "a", findings.Filter{Session: "good"}, page.Request{Limit: 9})).Items
	r.send("good", 3, 1, 3)
	restarted := r.process()
	r.expect(quiet, 1, restarted)
	both := must.Get(one.List(t.Context(), "a", findings.Filter{Session: "good"}, page.Request{Limit: 9})).Items
	if diff := cmp.Diff(first, both[1:]); diff != "" || len(both[0].Findings) == 0 {
		t.Errorf("after growth: %s %+v", diff, both)
	}
}

func TestTwoProcessesThatTakeOneSessionMakeOneRecord(t *testing.T) {
	r := newRig(t)
	r.send("s", 1, 1, 3)
	pauses := 0
	other := r.process()
	r.options.Pause = func(context.Context) error {
		pauses++
		if pauses == 2 { // between the look-up and the reading
			r.send("s", 1, 1, 3) // an ingestor repeats its batch
			r.expect(quiet, 1, other)
		}
		return nil
	}
	r.expect(quiet, 2, r.process())
	if listed := must.Get(other.List(t.Context(), "a", findings.Filter{}, page.Request{Limit: 9})).Items; len(listed) != 1 {
		t.Errorf("%d records", len(listed))
	}
}

func TestNoRecordIsStoredWithoutItsFollowUp(t *testing.T) {
	r := newRig(t)
	r.send("s", 1, 1, 3)
	r.followUp = errors.New("the process dies here")
	_, onRequest := r.process().AnalyzeSession(t.Context(), "a", "s", findings.Request{})
	if automatic := r.offer(quiet, r.process()); automatic == nil || onRequest == nil {
		t.Errorf("the errors are %v and %v", automatic, onRequest)
	}
	r.followUp = nil
	r.expect(quiet, 1, r.process())
}

func TestTheSessionsThatLackARecordAreFound(t *testing.T) {
	r := newRig(t)
	r.send("done", 1, 1, 0)
	r.send("grown", 2, 1, 0)
	r.expect(quiet, 2, r.process())
	r.send("grown", 3, 1, 0)
	r.send("new", 4, 1, 0)
	r.send("done", 1, 1, 0)
	if diff := cmp.Diff([]string{"grown", "new"}, r.unanalysed(time.Time{})); diff != "" {
		t.Error(diff)
	}
	if got := r.unanalysed(time.Now().Add(time.Minute)); len(got) > 0 {
		t.Errorf("%q are older than was asked for", got)
	}
	// Enough for several ranges of keys, and for several pages in each.
	r.exec(`INSERT INTO units (workspace, unit_key, session, active, events)
		SELECT 'a', number, toString(number % 50000), true, 1 FROM numbers(550000)`)
	if got := r.unanalysed(time.Time{}); len(got) != 50_002 || len(slices.Compact(got)) != 50_002 {
		t.Errorf("found %d of 50002", len(got))
	}
}

func TestBadSessionsHoldUpNoOther(t *testing.T) {
	r := newRig(t)
	// TypeSafe is asked about each finding, and never answers.
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }))
	t.Cleanup(server.Close)
	r.cfg.Review.TypeSafe = llm.TypeSafeConfig{Key: "key", URL: server.URL, Model: "scripted"}
	r.options.Timeout = 3 * time.Second
	r.send("endless", 5, 1, 3)
	r.send("good", 2, 1, 0)
	r.send("broken summary", 3, 1, 0)
	r.send("broken events", 4, 1, 0)
	r.exec("ALTER TABLE units UPDATE summary = 'x' WHERE session = 'broken summary' SETTINGS mutations_sync = 2")
	r.exec(fmt.Sprintf("ALTER TABLE events UPDATE refs = 'x' WHERE trace_id = unhex('%s') SETTINGS mutations_sync = 2",
		eventtest.TraceID(4)))
	b := r.process()
	r.expect(quiet, 1, b)
	r.expectOutcome("good", findings.Recorded)
	r.expectOutcome("endless", findings.Failed)
	r.expectOutcome("broken events", findings.Failed)
	r.expectOutcome("broken summary", findings.Unread)
	r.expect(quiet, 0, b)
	r.expectOutcome("endless", findings.Skipped)
}

func TestALargeSessionIsBounded(t *testing.T) {
	r := newRig(t)
	r.cfg.MaxEvents = 300
	r.send("long", 1, 120, 3)
	w := r.process()
	made := r.expect(quiet, 1, w)[0]
	if made.Provenance.Events != 300 || !strings.Contains(fmt.Sprint(made.Notes), "latest 300 of its 600") ||
		!slices.Contains(made.Provenance.Traces, eventtest.TraceID(120).String()) {
		t.Errorf("%d events, with %q", made.Provenance.Events, made.Notes)
	}
	r.send("long", 121, 1, 3)
	r.send("short", 200, 1, 0)
	r.expect(quiet, 1, w)
	r.expect(10*quiet, 0, w)
	r.expectOutcome("long", findings.Postponed)
	r.expect(10*quiet+r.candidates["long"].RetryAfter, 1, w)
	r.expect(20*quiet, 0, w)
}

func TestEventsThatTrailAreWaitedFor(t *testing.T) {
	r := newRig(t)
	r.send("s", 1, 2, 3)
	r.send("lost", 3, 2, 3)
	r.exec("TRUNCATE TABLE events")
	r.send("s", 1, 1, 3)
	r.send("lost", 3, 1, 3)
	w := r.process()
	r.expect(100*quiet, 0, w)
	r.expectOutcome("s", findings.Postponed)
	if err := r.store.InsertBundles(t.Context(), recordstest.Run("a", "s", 2, 3)); err != nil {
		t.Fatal(err)
	}
	for _, made := range r.expect(quiet, 2, w) {
		if want := map[string]int{"s": 10, "lost": 5}[made.SessionID]; int(made.Provenance.Events) != want {
			t.Errorf("%s: %d events, want %d", made.SessionID, made.Provenance.Events, want)
		}
	}
}

func TestEventsThatCameLongBeforeTheLastAreRead(t *testing.T) {
	r := newRig(t)
	early, late := recordstest.Run("a", "s", 1, 3), recordstest.Run("a", "s", 2, 3)
	for i := range early {
		early[i].Received, late[i].Received = time.Now().Add(-48*time.Hour).UnixNano(), time.Now().UnixNano()
	}
	storetest.Fill(t, r.store, slices.Concat(early, late, late)...) // the repeat is as many events as the early ones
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
	r.model, r.cfg.Review = must.Get(llm.New(server.Config("anthropic"))), review.Config{RecordTokens: 8000, DailyTokens: 10_000}
	r.send("first", 1, 1, 0)
	if r.expect(quiet, 1, r.process()); len(server.Requests()) != 0 {
		t.Fatal("automatic analysis used the model unasked")
	}
	midnight := time.Now().Truncate(24 * time.Hour)
	mayAuditAt := func(hour time.Duration) bool {
		return must.Get(r.process().MayAudit(t.Context(), midnight.Add(hour*time.Hour)))
	}
	if !mayAuditAt(0) || r.process().Audit(t.Context(), "a", "first") != nil || mayAuditAt(10) || !mayAuditAt(12) {
		t.Error("half of the automatic share was not given out by noon, and no sooner")
	}
	if err := r.process().Audit(t.Context(), "a", "first"); !errors.Is(err, findings.ErrChanged) {
		t.Errorf("a second audit of the same events: %v", err)
	}
	for _, want := range []string{"[]", "for one day"} {
		if made := must.Get(r.process().AnalyzeSession(t.Context(), "a", "first", findings.Request{WithModel: true})); !strings.Contains(fmt.Sprint(made.Notes), want) || len(server.Requests()) != 2 {
			t.Errorf("want %q, got %q after %d calls", want, made.Notes, len(server.Requests()))
		}
	}
}
