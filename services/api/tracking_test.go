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

func TestTracking(t *testing.T) {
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
		if p := get[apitypes.ProblemDetail](f, "/problems/"+id); p.Status != apitypes.ProblemDismissed || len(p.History) != 2 || p.Sessions != 6 {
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
