package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/testkit/problemstest"
	"github.com/synapsee/synapsee/internal/testkit/recordstest"
)

// play stores runs and analyses them. It gives the last one's record.
func (f fixture) play(runs ...problemstest.Run) (last findings.Record) {
	f.Helper()
	for _, r := range runs {
		f.add(r.Bundles(f.workspace)...)
		last = f.analyze("session_id", r.Session)
	}
	return last
}

func (f fixture) mark(id string, mark apitypes.NewMark) apitypes.Problem {
	f.Helper()
	return call[apitypes.Problem](f, http.MethodPatch, "/problems/"+id, mark)
}

func (f fixture) standsAt(id string, status apitypes.ProblemStatus, explained string) {
	f.Helper()
	if p := get[apitypes.ProblemDetail](f, "/problems/"+id); p.Status != status || !strings.Contains(p.Brief, explained) {
		f.Errorf("got %s with %+v, want %s with %q", p.Status, p.Verification, status, explained)
	}
}

// rewriteRecords makes a session's records what another analysis would have stored.
func (f fixture) rewriteRecords(session, assignments string, args ...any) {
	f.Helper()
	update := "ALTER TABLE records UPDATE " + assignments + " WHERE workspace = ? AND session = ? SETTINGS mutations_sync = 2"
	if err := f.deps.Store.Conn().Exec(f.Context(), update, append(args, f.workspace, session)...); err != nil {
		f.Fatal(err)
	}
}

func TestTracking(t *testing.T) {
	t.Parallel()
	type run = problemstest.Run
	base, past := newFixture(t), time.Date(2026, 3, 2, 10, 0, 0, 0, time.UTC)
	fixed := apitypes.NewMark{Status: apitypes.ProblemFixed}

	t.Run("a problem's life", func(t *testing.T) {
		f := base.in(t, "life")
		id := f.play(run{Session: "z", Build: "0", Start: past.Add(-time.Hour)}, run{Session: "a", Build: "1", Bloated: true, Start: past},
			run{Session: "b", Build: "1", Bloated: true, Start: past.Add(time.Hour)}).Findings[0].Fingerprint
		f.analyze("trace_id", f.analyze("session_id", "a").Provenance.Traces[0])
		p := get[apitypes.ProblemDetail](f, "/problems/"+id)
		if p.Sessions != 2 || !p.FirstSeen.Equal(past) || !p.LastSeen.Equal(past.Add(time.Hour)) || p.SessionID != "b" || fmt.Sprint(p.Builds) != "[{1 2}]" {
			t.Errorf("got %+v", p)
		}
		f.standsAt(id, apitypes.ProblemOpen, "```text\n"+strings.TrimSpace(problemstest.Bloat)+"\n```")
		f.mark(id, fixed)
		f.play(run{Session: "late", Build: "1", Bloated: true}, run{Session: "older still", Build: "0", Bloated: true}, run{Session: "lucky", Build: "1"},
			run{Session: "early", Build: "2", Start: past.Add(2 * time.Hour)}, run{Session: "unchecked", Build: "2", Hidden: true},
			run{Session: "failed", Build: "2", Fails: true}, run{Session: "another's", Build: "2", Agent: "poet"})
		f.standsAt(id, apitypes.ProblemFixed, "0 so far. Not counted: 3 runs")
		f.play(run{Session: "clean", Build: "2"})
		f.standsAt(id, apitypes.ProblemVerified, "1 comparable run")
		f.play(run{Session: "back", Build: "3", Bloated: true})
		f.standsAt(id, apitypes.ProblemOpen, "Reopened")
		f.mark(id, apitypes.NewMark{Status: apitypes.ProblemDismissed, Note: "It is cached."})
		f.play(run{Session: "again", Build: "4", Bloated: true})
		if p := get[apitypes.ProblemDetail](f, "/problems/"+id); p.Status != apitypes.ProblemDismissed || len(p.History) != 4 || p.Sessions != 6 {
			t.Errorf("got %+v", p)
		}
		for query, want := range map[string]int{"status=open": 0, "status=open&status=dismissed": 1, "build=2": 0, "build=3&agent=clerk&service=shop": 1, "q=prompts": 1, "q=zeppelin": 0, "severity=high": 0} {
			if got := get[page.List[apitypes.Problem]](f, "/problems?area=prompt_redundancy&"+query).Items; len(got) != want {
				t.Errorf("%s: got %+v", query, got)
			}
		}
		f.refused(http.MethodPatch, "/problems/"+id, apitypes.NewMark{Status: apitypes.ProblemVerified}, 422, "status")
		base.in(t, "other").refused(http.MethodPatch, "/problems/"+id, fixed, 404, "no such problem")
	})

	t.Run("a rarer problem needs more runs, and a build may keep its name", func(t *testing.T) {
		f := base.in(t, "rarer")
		id := f.play(run{Session: "a", Build: "dev"}, run{Session: "b", Build: "dev", Bloated: true}).Findings[0].Fingerprint
		f.mark(id, apitypes.NewMark{Status: apitypes.ProblemFixed, Build: "dev"})
		f.play(run{Session: "c", Build: "dev"}, run{Session: "d"})
		f.standsAt(id, apitypes.ProblemFixed, "Waiting for 5 comparable runs to complete without it: 2 so far.")
	})

	t.Run("marking a fix again keeps the runs so far", func(t *testing.T) {
		named := apitypes.NewMark{Status: apitypes.ProblemFixed, Build: "dev"}
		for i, want := range []apitypes.ProblemStatus{apitypes.ProblemVerified, apitypes.ProblemOpen} {
			f := base.in(t, fmt.Sprint("again", i))
			id := f.play(run{Session: "a", Build: "dev", Bloated: true}).Findings[0].Fingerprint
			f.mark(id, fixed)
			f.play(run{Session: "b", Build: "dev", Bloated: want == apitypes.ProblemOpen})
			f.standsAt(id, apitypes.ProblemFixed, "mark the problem fixed with that build")
			f.mark(id, named)
			f.standsAt(id, want, " 1 ")
			// After a relapse it is another fix.
			f.mark(id, named)
			f.play(run{Session: "c", Build: "dev"})
			f.standsAt(id, apitypes.ProblemVerified, []string{"2 comparable", "1 comparable"}[i])
		}
	})

	t.Run("a rollback reopens a problem until the fix is back", func(t *testing.T) {
		f := base.in(t, "rollback")
		old := func(session, environment string) run {
			return run{Session: session, Build: "1", Environment: environment, Bloated: true}
		}
		id := f.play(old("a", "prod")).Findings[0].Fingerprint
		f.mark(id, fixed)
		f.play(run{Session: "b", Build: "2", Environment: "staging"}, old("not yet deployed", "prod"))
		f.standsAt(id, apitypes.ProblemVerified, "")
		f.play(run{Session: "c", Build: "2", Environment: "prod"}, old("rolled back", "prod"))
		f.standsAt(id, apitypes.ProblemOpen, `the build "1", from before the fix, is running again`)
		f.play(run{Session: "d", Build: "2", Environment: "prod"})
		f.mark(id, apitypes.NewMark{Status: apitypes.ProblemDismissed})
		history := page.Map(get[apitypes.ProblemDetail](f, "/problems/"+id).History, func(c apitypes.StatusChange) string {
			return string(c.Status) + c.Build
		})
		if got := fmt.Sprint(history); got != "[dismissed verified2 reopened1 verified2 fixed]" {
			t.Errorf("got %s", got)
		}
	})

	t.Run("each service has its own problem", func(t *testing.T) {
		f := base.in(t, "services")
		fingerprint := f.play(run{Session: "a", Build: "1", Bloated: true}).Findings[0].Fingerprint
		f.mark(fingerprint, fixed)
		f.play(run{Session: "b", Build: "2"}, run{Session: "c", Service: "bank", Build: "3", Bloated: true})
		ids := map[string]string{}
		for _, p := range get[page.List[apitypes.Problem]](f, "/problems").Items {
			ids[p.Service] = p.ID
			if p.Sessions != 1 || p.Fingerprint != fingerprint || len(p.Namesakes) != 1 || p.Reopened() {
				t.Errorf("got %+v", p)
			}
		}
		f.standsAt(ids["shop"], apitypes.ProblemVerified, ids["bank"])
		f.standsAt(fingerprint+"?service=shop", apitypes.ProblemVerified, "")
		f.standsAt(fingerprint, apitypes.ProblemOpen, ids["shop"])
		f.mark(ids["bank"], apitypes.NewMark{Status: apitypes.ProblemAcknowledged})
		f.standsAt(ids["shop"], apitypes.ProblemVerified, "")
		if trends := get[page.List[apitypes.Trend]](f, "/trends?by=build&problem="+ids["bank"]).Items; len(trends) != 1 {
			t.Errorf("got %+v", trends)
		}
		f.mark(fingerprint, apitypes.NewMark{Status: apitypes.ProblemDismissed})
		f.standsAt(ids["shop"], apitypes.ProblemDismissed, "")
		f.standsAt(ids["bank"], apitypes.ProblemDismissed, "")
		f.refused(http.MethodGet, "/problems/"+fingerprint+"_00000000", nil, 404, "no such problem")
		f.refused(http.MethodPatch, "/problems/"+fingerprint+"?service=typo", fixed, 404, "no such problem")
	})

	t.Run("a consequence is no problem of its own, and no clean run", func(t *testing.T) {
		f := base.in(t, "consequence")
		first := f.play(run{Session: "a", Build: "1", Calls: 3, Failures: 3, Silent: true})
		if len(first.Findings) != 1 || len(first.Findings[0].Consequences) == 0 {
			t.Fatalf("got %+v", first.Findings)
		}
		cause, id := first.Findings[0].Fingerprint, first.Findings[0].Consequences[0].Fingerprint
		if listed := get[page.List[apitypes.Problem]](f, "/problems").Items; len(listed) != 1 || listed[0].ID != cause {
			t.Errorf("got %+v", listed)
		}
		f.standsAt(id, apitypes.ProblemOpen, "followed from the problem "+cause)
		f.mark(id, fixed)
		f.play(run{Session: "b", Build: "2", Calls: 3, Failures: 3, Silent: true})
		f.standsAt(id, apitypes.ProblemOpen, "Reopened")
		if found := get[page.List[apitypes.RecordSummary]](f, "/records?fingerprint="+id).Items; len(found) != 2 {
			t.Errorf("got %+v", found)
		}
	})

	t.Run("a crash verifies nothing", func(t *testing.T) {
		f := base.in(t, "crash")
		id := f.play(run{Session: "a", Build: "1", Bloated: true}).Findings[0].Fingerprint
		f.mark(id, fixed)
		crash := f.play(run{Session: "b", Build: "2", Throws: true}).Findings[0]
		f.standsAt(id, apitypes.ProblemFixed, "1 run that did not complete")
		f.mark(crash.Fingerprint, fixed)
		f.play(run{Session: "c", Build: "3"})
		f.standsAt(crash.Fingerprint, apitypes.ProblemVerified, "")
	})

	t.Run("a changed rule verifies nothing", func(t *testing.T) {
		f := base.in(t, "rules")
		found := f.play(run{Session: "a", Build: "1", Bloated: true}).Findings[0]
		f.mark(found.Fingerprint, fixed)
		f.play(run{Session: "b", Build: "2"})
		f.standsAt(found.Fingerprint, apitypes.ProblemVerified, "")
		for rules, why := range map[string]string{fmt.Sprintf(`{%q:99}`, found.Rule): "has changed", "{}": "not applied"} {
			f.rewriteRecords("b", "rules = ?", rules)
			f.standsAt(found.Fingerprint, apitypes.ProblemFixed, "1 run in which its rule was not applied, or has changed")
			c := get[apitypes.Comparison](f, "/comparisons?before=a&after=b")
			if len(c.Unchecked) != 1 || !strings.Contains(c.Unchecked[0].Unchecked, why) {
				t.Errorf("%s: got %+v", rules, c)
			}
		}
	})

	t.Run("tools, time, and sessions that are not analysed", func(t *testing.T) {
		f := base.in(t, "gate")
		for i := range 5 {
			f.play(run{Session: fmt.Sprint("a", i), Build: "1", Calls: 2, Takes: time.Second},
				run{Session: fmt.Sprint("b", i), Build: "2", Calls: 1, Failures: 1, Takes: time.Second},
				run{Session: fmt.Sprint("c", i), Build: "3", Calls: 2, Takes: 3 * time.Second},
				run{Session: fmt.Sprint("d", i), Build: "4", Calls: 2, Takes: time.Second})
		}
		expect := func(build string, verdict apitypes.Verdict, reason string) {
			t.Helper()
			c := get[apitypes.Comparison](f, "/comparisons/groups?before=1&after="+build)
			if c.Verdict != verdict || !strings.Contains(fmt.Sprint(c.Reasons), reason) {
				t.Errorf("build %s: got %+v", build, c)
			}
		}
		expect("2", apitypes.Regressed, "Calls of get_hours that failed: 0 of 10 before, and 5 of 5 after")
		expect("3", apitypes.Regressed, "from 1000 ms to 3000 ms")
		expect("4", apitypes.Unchanged, "")
		f.add(run{Session: "waiting", Build: "4", Fails: true}.Bundles(f.workspace)...)
		f.add(recordstest.Run(f.workspace, "d0", 1, 1)...)
		expect("4", apitypes.Inconclusive, "Of 6 later sessions, 2 are not analysed")
		stale := get[apitypes.StaleSessions](f, "/comparisons/stale?before=1&after=4").SessionIDs
		if fmt.Sprint(stale) != "[d0 waiting]" {
			t.Errorf("got %v", stale)
		}
	})

	t.Run("a placeholder is not counted beside its successor", func(t *testing.T) {
		f := base.in(t, "placeholder")
		f.add(recordstest.Run(f.workspace, "", 1, 3)...)
		id := f.analyze("session_id", get[page.List[apitypes.Session]](f, "/sessions").Items[0].ID).Findings[0].Fingerprint
		f.add(recordstest.Parent(f.workspace, "named", 1)...)
		f.analyze("session_id", "named")
		if p := get[apitypes.ProblemDetail](f, "/problems/"+id); p.Sessions != 1 || p.SessionID != "named" {
			t.Errorf("got %+v", p)
		}
	})

	t.Run("comparisons and trends", func(t *testing.T) {
		f := base.in(t, "compared")
		var before, after findings.Record
		for i := range 5 {
			before = f.play(run{Session: fmt.Sprint("old", i), Build: "1", Bloated: true, Start: past})
			after = f.play(run{Session: fmt.Sprint("new", i), Build: "2", Start: past.Add(time.Duration(1+i/4) * 24 * time.Hour)})
		}
		for _, query := range []string{
			"?before=" + before.ID + "&after=" + after.ID, "?before=old0&after=new0", "/groups?before=1&after=2", "/groups?at=2026-03-03&agent=clerk",
			"/groups?by=attribute:vcs.ref.head.name&before=branch-1&after=branch-2",
		} {
			c := get[apitypes.Comparison](f, "/comparisons"+query)
			if c.Verdict != apitypes.Improved || len(c.Fixed) != 1 || len(c.New)+len(c.Remaining) != 0 || c.CostUSD.After >= c.CostUSD.Before ||
				c.InputTokens.Before != float64(before.Reconstruction.InputTokens) || c.Saving.Measured != c.InputTokens.Before-c.InputTokens.After {
				t.Errorf("%s: got %+v", query, c)
			}
		}
		f.refused(http.MethodGet, "/comparisons?before=old0&after=nobody", nil, 404, "nobody")
		f.refused(http.MethodGet, "/comparisons/groups?before=1&after=3", nil, 404, "group after")
		f.refused(http.MethodGet, "/comparisons/groups?by=team&before=1&after=3", nil, 422, "attribute:KEY")
		f.refused(http.MethodGet, "/comparisons/groups?at=noon", nil, 422, "expected a time")
		f.refused(http.MethodGet, "/comparisons/groups?before=1", nil, 422, "two different")

		for query, want := range map[string]string{
			"by=build":               "2 0/5 [03-03 0/4 03-04 0/1]",
			"by=agent&interval=week": "clerk 5/10 [03-02 5/10]",
			"by=area&to=2026-03-04":  "prompt_redundancy 5/9 [03-02 5/5 03-03 0/4]",
			"by=build&build=1&interval=hour&problem=" + before.Findings[0].Fingerprint: "1 5/5 [03-02 5/5]",
		} {
			first := get[page.List[apitypes.Trend]](f, "/trends?"+query).Items[0]
			points := page.Map(first.Points, func(p apitypes.TrendPoint) string {
				return fmt.Sprint(p.Time.Format("01-02 "), p.Affected, "/", p.Runs)
			})
			if diff := cmp.Diff(want, fmt.Sprintf("%s %d/%d %v", first.Key, first.Affected, first.Runs, points)); diff != "" {
				t.Errorf("%s: %s", query, diff)
			}
		}
	})
}
