package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/internal/testkit/problemstest"
	"github.com/synapsee/synapsee/internal/testkit/recordstest"
)

func passed(session string, value any) newScore {
	return newScore{Name: "passed", Value: value, SessionID: session}
}

func TestTheRealOutcomeOverrulesTheGuess(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	id := f.play(problemstest.Run{Session: "a"}).ID
	outcomeIs := func(want string) {
		t.Helper()
		got := []string{
			string(get[apitypes.Record](f, "/records/"+id).Reconstruction.Outcome.Status),
			get[page.List[apitypes.RecordSummary]](f, "/records").Items[0].Outcome,
			get[apitypes.Session](f, "/sessions/a").Analysis.Outcome,
			[]string{"completed", "failed"}[get[page.List[apitypes.Trend]](f, "/trends?by=build").Items[0].Failed],
		}
		if strings.Join(got, "") != strings.Repeat(want, len(got)) {
			t.Errorf("the record, its list, the session and the trend have %q, want %s", got, want)
		}
	}
	f.score(passed("a", false), newScore{Name: "accuracy", Value: 0.7, SessionID: "a"},
		newScore{Name: "verdict", Value: "wrong", SessionID: "a"})
	outcomeIs("failed")
	again := f.analyze("session_id", "a").Reconstruction.Outcome
	if again.Status != record.Failed || again.Guessed != record.Completed || again.Score != "passed" {
		t.Errorf("got %+v", again)
	}
	const stored = "SELECT DISTINCT concat(outcome, toString(position(body, 'guessed'))) FROM records"
	if got := must.Get(store.Column[string](t.Context(), f.deps.Store, stored)); fmt.Sprint(got) != "[completed0]" {
		t.Errorf("the records have changed: %q", got)
	}
	for _, c := range [][2]string{{"accuracy>=0.7", "completed"}, {"verdict=right", "failed"}, {"accuracy", ""}} {
		setting, want := c[0], c[1]
		call[any](f, http.MethodPatch, "/settings", fields{"outcome_score": setting})
		if got := get[apitypes.Session](f, "/sessions/a").RealOutcome; got != want {
			t.Errorf("under %s the real outcome is %q, want %q", setting, got, want)
		}
	}
	outcomeIs("completed")
}

func TestATracesRecordHasOnlyItsOwnOutcome(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.add(append(recordstest.Run(f.workspace, "a", 1, 0), recordstest.Run(f.workspace, "a", 2, 0)...)...)
	traces := get[apitypes.SessionDetail](f, "/sessions/a").Traces
	f.score(newScore{Name: "passed", Value: 0, TraceID: traces[1].TraceID})
	for i, want := range []record.Status{record.Completed, record.Failed} {
		if got := f.analyze("trace_id", traces[i].TraceID).Reconstruction.Outcome; got.Status != want {
			t.Errorf("trace %d has %+v, want %s", i, got, want)
		}
	}
}

func TestARunThatReallyFailedVerifiesNoFix(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	past := time.Now().Add(-time.Hour)
	id := f.play(problemstest.Run{Session: "old", Build: "1", Bloated: true, Start: past}).Findings[0].Fingerprint
	f.mark(id, apitypes.NewMark{Status: apitypes.ProblemFixed})
	f.play(problemstest.Run{Session: "wrong", Build: "2"})
	f.standsAt(id, apitypes.ProblemVerified, "")
	f.score(passed("wrong", false))
	f.standsAt(id, apitypes.ProblemFixed, "1 run that did not complete")
}

func TestTheInboxHeedsTheRealOutcome(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addSessions("early late decided right")
	for _, id := range strings.Fields("early late decided right") {
		f.recorded(id, 1)
	}
	call[any](f, http.MethodPatch, "/settings", fields{"close_clean_after_hours": 1})
	tidy := func(open string) {
		t.Helper()
		if err := f.inbox().Tidy(t.Context(), time.Now().Add(2*time.Hour)); err != nil {
			t.Fatal(err)
		}
		f.lists(map[string]string{"state=open": open})
	}
	f.score(passed("early", false), passed("right", true))
	f.change("decided", fields{"status": "done"})
	tidy("early")
	f.score(passed("late", false), passed("decided", false))
	tidy("late early")
	f.triaged("late", apitypes.Triage{Status: "needs-review"})
}

func TestComparingByScores(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var old, current []newScore
	for i := range 6 {
		a, b := fmt.Sprint("a", i), fmt.Sprint("b", i)
		f.play(problemstest.Run{Session: a, Build: "1"}, problemstest.Run{Session: b, Build: "2"})
		old = append(old, passed(a, false), newScore{Name: "help", Value: 0.75, SessionID: a})
		current = append(current, passed(b, true), newScore{Name: "help", Value: 0.25, SessionID: b})
	}
	verdictIs := func(path string, want apitypes.Verdict) apitypes.Comparison {
		t.Helper()
		c := get[apitypes.Comparison](f, "/comparisons"+path)
		if c.Verdict != want {
			t.Errorf("%s is %s for %q, want %s", path, c.Verdict, c.Reasons, want)
		}
		return c
	}
	const groups, pair = "/groups?before=1&after=2", "?before=a0&after=b0"
	verdictIs(groups, apitypes.Unchanged)
	f.score(old...)
	verdictIs(groups, apitypes.Inconclusive) // the later runs only lack their scores
	verdictIs(pair, apitypes.Inconclusive)
	verdictIs("/groups?before=2&after=1", apitypes.Regressed)
	f.score(current...)
	verdictIs(pair, apitypes.Improved)
	c := verdictIs(groups, apitypes.Improved)
	if s := c.Scores[0]; c.Before.Failed != 6 || c.After.Real != 6 || s.Name != "help" || s.Before != 0.75 ||
		s.After != 0.25 || s.Shift != "fell" || !strings.Contains(fmt.Sprint(c.Caveats), "help fell") {
		t.Errorf("got %+v", c)
	}
	verdictIs(groups+"&outcome_"+scored("help>=0.5"), apitypes.Regressed)
	verdictIs(groups+"&outcome_"+scored("hlep>=0.5"), apitypes.Inconclusive)
	f.refused(http.MethodGet, "/comparisons"+pair+"&outcome_"+scored("help>"), nil, 422, "no condition on a score")
}

func TestAlertsOnScores(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addSessions("before low high")
	low := func(session string) newScore { return newScore{Name: "help", Value: 0.1, SessionID: session} }
	f.score(low("before"))
	f.refused(http.MethodPost, "/alerts", fields{"name": "n", "url": "http://127.0.0.1:1", "score": "help<"}, 422, "score")
	r := newReceiver(f, apitypes.AlertRule{Score: "help<0.5"})
	f.score(low("low"), low("early"), newScore{Name: "help", Value: 0.9, SessionID: "high"})
	r.expect(0, "session.score low")
	f.score(low("low"))
	f.summarize(unit(9, "early", 0, nil))
	r.expect(0, "session.score early")
	if got := r.latest().Event.Data; got.Value != 0.1 || !strings.Contains(got.Text, "a score of 0.1 that meets help<0.5") {
		t.Errorf("got %+v", got)
	}
}
