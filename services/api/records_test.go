package api_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/testkit/recordstest"
	"github.com/synapsee/synapsee/parsers/parsertest"
)

func (f fixture) analyze(field, id string) findings.Record {
	f.Helper()
	return call[findings.Record](f, http.MethodPost, "/records", map[string]string{field: id})
}

func (f fixture) recordIDs(query string) []string {
	f.Helper()
	return page.Map(get[page.List[apitypes.RecordSummary]](f, "/records?"+query).Items, func(r apitypes.RecordSummary) string { return r.ID })
}

func citedPath(r findings.Record) string {
	c := r.Findings[0].Evidence[0]
	return fmt.Sprintf("/records/%s/traces/%s/spans/%s", r.ID, c.TraceID, c.SpanID)
}

func TestRecords(t *testing.T) {
	t.Parallel()
	base := newFixture(t)
	exec := func(f fixture, statement string) {
		f.Helper()
		if err := f.deps.Store.Conn().Exec(f.Context(), statement); err != nil {
			f.Fatal(err)
		}
	}

	t.Run("an old score of too few areas is not shown", func(t *testing.T) {
		f := base.in(t, "old-score")
		f.load("claudecode/default-settings")
		id := get[sessionList](f, "/sessions").Items[0].ID
		made := f.analyze("session_id", id)
		exec(f, `ALTER TABLE records UPDATE score = 100, body = concat('{"score":100,', substring(body, 2))
			WHERE workspace = 'old-score' SETTINGS mutations_sync = 1`)
		for where, score := range map[string]*int{
			"record":  get[findings.Record](f, "/records/"+made.ID).Score,
			"list":    get[page.List[apitypes.RecordSummary]](f, "/records").Items[0].Score,
			"session": get[apitypes.SessionDetail](f, "/sessions/"+id).Analysis.Score,
		} {
			if score != nil {
				t.Errorf("the %s has the score %d", where, *score)
			}
		}
	})

	t.Run("kept and listed", func(t *testing.T) {
		f := base.in(t, "listed")
		f.add(recordstest.Run(f.workspace, "bad/1", 1, 3)...)
		f.add(recordstest.Run(f.workspace, "good", 2, 0)...)
		state := func(id string) apitypes.Analysis {
			return get[apitypes.SessionDetail](f, "/sessions/"+url.PathEscape(id)).Analysis
		}
		if got := state("good"); got != (apitypes.Analysis{State: apitypes.NotAnalysed}) {
			t.Errorf("before any analysis: %+v", got)
		}
		bad, good := f.analyze("session_id", "bad/1"), f.analyze("session_id", get[apitypes.SessionDetail](f, "/sessions/good").Name)
		trace := f.analyze("trace_id", bad.Provenance.Traces[0])
		if len(bad.Findings) == 0 || len(good.Findings) != 0 || good.SessionID != "good" || trace.SessionID != "bad/1" || bad.Provenance.Build != "1.0" {
			t.Fatalf("got %+v\nand %+v", bad, good)
		}
		if diff := cmp.Diff(bad, get[findings.Record](f, "/records/"+bad.ID), cmpopts.IgnoreUnexported(bad)); diff != "" {
			t.Error(diff)
		}
		get[apitypes.SessionDetail](f, strings.TrimPrefix(bad.Links["session"], "/api/v1"))
		if got := state("good"); got.State != apitypes.Analysed || *got.Findings != (apitypes.FindingCounts{}) {
			t.Errorf("a clean session: %+v", got)
		}
		if got := state("bad/1"); got.RecordID != bad.ID || got.Findings.High+got.Findings.Medium+got.Findings.Low != len(bad.Findings) {
			t.Errorf("a session with findings: %+v", got)
		}
		f.add(recordstest.Run(f.workspace, "good", 3, 0)...)
		if got := state("good"); got.State != apitypes.Outdated {
			t.Errorf("a session that grew: %+v", got)
		}
		for query, want := range map[string][]string{
			"":                    {trace.ID, good.ID, bad.ID},
			"session=good":        {good.ID},
			"session=nobody":      {},
			"area=error_recovery": {trace.ID, bad.ID},
			"area=delegation":     {},
			"severity=low&latest=true&agent=clerk&build=1.0": {bad.ID},
			"severity=low&agent=nobody":                      {},
			"agent=clerk&runtime=" + bad.Provenance.Runtime:  {trace.ID, good.ID, bad.ID},
			"fingerprint=" + bad.Findings[0].Fingerprint:     {trace.ID, bad.ID},
			"build=2.0":                       {},
			"to=2001-01-01":                   {},
			"from=2001-01-01&session=bad%2F1": {trace.ID, bad.ID},
			"cursor=" + get[page.List[apitypes.RecordSummary]](f, "/records?limit=2").NextCursor: {bad.ID},
		} {
			if diff := cmp.Diff(want, f.recordIDs(query)); diff != "" {
				t.Errorf("%s: %s", query, diff)
			}
		}
		f.refused(http.MethodPost, "/records", map[string]string{}, 422, "either")
		f.refused(http.MethodPost, "/records", map[string]string{"session_id": "nobody"}, 404, "nobody")
		f.refused(http.MethodPost, "/records", map[string]string{"trace_id": strings.Repeat("0", 32)}, 404, "no events")
		base.in(t, "other").refused(http.MethodGet, "/records/"+bad.ID, nil, 404, "not found")
	})

	t.Run("a successor takes over", func(t *testing.T) {
		f := base.in(t, "successor")
		f.add(recordstest.Run(f.workspace, "", 1, 3)...)
		early := f.analyze("session_id", get[page.List[apitypes.Session]](f, "/sessions").Items[0].ID)
		f.add(recordstest.Parent(f.workspace, "named", 1)...)
		if diff := cmp.Diff([]string{early.ID}, f.recordIDs("session=named")); diff != "" {
			t.Error(diff)
		}
		if got := get[apitypes.SessionDetail](f, "/sessions/named").Analysis; got.RecordID != early.ID || got.State != apitypes.Outdated {
			t.Errorf("got %+v", got)
		}
	})

	t.Run("every runtime's evidence outlasts its events", func(t *testing.T) {
		f := base.in(t, "outlast")
		var made []findings.Record
		for _, c := range parsertest.All(t) {
			in := f.in(t, "outlast."+c.Name)
			in.add(c.Bundles(t, in.workspace)...)
			for _, s := range get[page.List[apitypes.Session]](in, "/sessions").Items {
				r := in.analyze("session_id", s.ID)
				r.Workspace = in.workspace
				made = append(made, r)
			}
		}
		exec(f, "TRUNCATE TABLE events")
		cited := 0
		for _, r := range made {
			in := f.in(t, r.Workspace)
			m := get[apitypes.Evidence](in, "/records/"+r.ID+"/evidence").Manifest
			if m.Whole.Saved != m.Whole.Of || m.Outlined != m.Whole || m.Logs.Saved != m.Logs.Of || m.Whole.Of == 0 {
				t.Errorf("%s: %+v", r.Workspace, m)
			}
			if len(r.Findings) > 0 {
				if cited++; get[apitypes.CitedSpan](in, citedPath(r)).Source != "evidence" {
					t.Errorf("%s: a cited span is not from the evidence", r.Workspace)
				}
			}
		}
		if cited == 0 {
			t.Error("no recording has a finding")
		}
	})

	t.Run("a record survives a failed bundle write", func(t *testing.T) {
		f := base.in(t, "survives")
		f.add(recordstest.Run(f.workspace, "bad", 1, 3)...)
		exec(f, "ALTER TABLE evidence ADD CONSTRAINT refuse CHECK workspace != 'survives'")
		r := get[findings.Record](f, "/records/"+f.analyze("session_id", "bad").ID)
		m := get[apitypes.Evidence](f, "/records/"+r.ID+"/evidence").Manifest
		if r.Evidence != apitypes.LostEvidence || len(r.Notes) != 1 || m.Complete || m.Extent != apitypes.LostEvidence || get[apitypes.CitedSpan](f, citedPath(r)).Source != "live" {
			t.Errorf("got %q, %q and %+v", r.Evidence, r.Notes, m)
		}
	})
}
