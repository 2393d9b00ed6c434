package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/app/inbox"
	"github.com/synapsee/synapsee/internal/base/page"
)

func (f fixture) inbox() *inbox.Inbox { return inbox.New(f.reader()) }

// recorded stores what the inbox reads of a record, with a finding of each severity in the area delegation.
func (f fixture) recorded(id string, events int64, severities ...string) {
	areas := page.Map(severities, func(string) string { return "delegation" })
	const columns = "records (workspace, session, id, created, session_events, outcome, `findings.severity`, `findings.area`, `findings.fingerprint`, `findings.agent`, `findings.title`)"
	row := []any{f.workspace, id, fmt.Sprint(events, severities), time.Now(), events, "completed", page.NotNil(severities), areas, areas, areas, areas}
	if err := f.deps.Store.InsertRows(f.Context(), columns, row); err != nil {
		f.Fatal(err)
	}
}

func TestEachSeriousFindingReopensOnce(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addSessions("a")
	f.talk("talk", time.Hour)
	find := func(severity record.Severity, fingerprint, wantOpen string) {
		t.Helper()
		var stored []*findings.Record
		for _, id := range []string{"a", "talk"} {
			stored = append(stored, &findings.Record{Record: apitypes.Record{ReviewedRecord: apitypes.ReviewedRecord{Record: record.Record{SessionID: id, Findings: []record.Finding{{Severity: severity, Fingerprint: fingerprint}}}}}})
		}
		if err := f.inbox().NoteFindings(t.Context(), f.workspace, stored); err != nil {
			t.Fatal(err)
		}
		f.lists(map[string]string{"state=open": wantOpen})
	}
	find(record.High, "seen while open", "talk a")
	f.triaged("a", apitypes.Triage{Status: "todo"})
	f.change("a talk", fields{"status": "done", "archived": true})
	find(record.High, "seen while open", "")
	find(record.Medium, "new", "")
	find(record.High, "new", "a")
	f.triaged("a", apitypes.Triage{Status: "needs-review"})
	f.change("a", fields{"status": "done"})
	find(record.High, "new", "")
}

func TestAnAnalysisBringsASessionBack(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.load("claudecode/errors")
	id := get[sessionList](f, "/sessions").Items[0].ID
	for _, want := range []string{id, ""} {
		f.change(id, fields{"status": "done"})
		f.analyze("session_id", id)
		f.lists(map[string]string{"status=needs-review": want, "severity=high": id})
	}
}

func TestCleanQuietSessionsAreClosed(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addSessions("clean low faulty grown unanalysed flagged reopened fixed")
	busy := unit(20, "busy", 20*time.Hour, nil)
	busy.Written = time.Now().Add(2 * time.Hour)
	f.summarize(busy)
	f.recorded("fixed", 1, "high")
	for _, id := range strings.Fields("clean flagged reopened busy fixed") {
		f.recorded(id, 1)
	}
	f.recorded("low", 1, "low")
	f.recorded("faulty", 1, "low", "medium")
	f.recorded("grown", 0)
	f.lists(map[string]string{"area=delegation": "faulty low", "area=delegation&severity=medium": "faulty", "severity=high": "", "area=hallucination": ""})
	f.change("flagged", fields{"flagged": true})
	f.change("reopened", fields{"status": "todo"})
	for hours, want := range []string{"", "fixed low clean"} {
		call[any](f, http.MethodPatch, "/settings", fields{"close_clean_after_hours": hours})
		if err := f.inbox().Tidy(t.Context(), busy.Written); err != nil {
			t.Fatal(err)
		}
		f.lists(map[string]string{"state=closed": want})
	}
}

func TestReopening(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.load("claudecode/subagents")
	s := get[sessionList](f, "/sessions").Items[0]
	got := get[transcript.Reopened](f, "/sessions/"+s.Name+"/reopen")
	files := page.Map(got.Files, func(file transcript.ThreadFile) string {
		return fmt.Sprintln(strings.TrimPrefix(file.Path, "/srv/project/"), file.Uses[0].Action, file.Uses[0].Failed)
	})
	want := "README.md read false\nSTYLE.md read true\nsrc/labels.py read false\nsrc/stock.py read false\n"
	if got.ResumeCommand != "claude --resume "+s.ID || strings.Join(files, "") != want {
		t.Errorf("got %q and %q", got.ResumeCommand, files)
	}
}
