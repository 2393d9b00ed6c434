package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/services/api"
)

type fields = map[string]any

// addSessions makes a session for each id, an hour apart.
func (f fixture) addSessions(ids string) {
	var units []store.UnitSummary
	for i, id := range strings.Fields(ids) {
		units = append(units, unit(i+1, id, time.Duration(i)*time.Hour, nil))
	}
	f.summarize(units...)
}

func (f fixture) change(ids string, change fields) api.BatchOutcome {
	f.Helper()
	change["ids"] = strings.Fields(ids)
	return call[api.BatchOutcome](f, http.MethodPost, "/sessions/batch", change)
}

func (f fixture) undo(outcome api.BatchOutcome) int {
	f.Helper()
	return call[apitypes.Undone](f, http.MethodPost, "/inbox/undo", fields{"undo": outcome.Undo}).Restored
}

func (f fixture) lists(want map[string]string) {
	f.Helper()
	for query, want := range want {
		if got := ids(get[sessionList](f, "/sessions?"+query).Items); got != want {
			f.Errorf("%q lists %q, want %q", query, got, want)
		}
	}
}

func (f fixture) triaged(id string, want apitypes.Triage) {
	f.Helper()
	want.Labels = page.NotNil(want.Labels)
	if diff := cmp.Diff(want, get[apitypes.Session](f, "/sessions/"+id).Triage); diff != "" {
		f.Errorf("%s (-want +got):\n%s", id, diff)
	}
}

func TestTriageAndItsFilters(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addSessions("a b c d")
	f.summarize(unit(9, "b", 5*time.Hour, func(s *resolve.Summary) { s.Runtime = "adk" }))
	name := get[apitypes.Session](f, "/sessions/a").Name
	outcome := f.change("a b nothing "+name, fields{"add_labels": []string{" café  au lait", "x"}, "status": "in-progress"})
	if outcome.Changed != 2 || !slices.Equal(outcome.NotFound, []string{"nothing"}) {
		t.Errorf("got %+v", outcome)
	}
	f.change(name, fields{"remove_labels": []string{"x"}, "flagged": true, "assignee": "Ada", "archived": true})
	f.change("c", fields{"status": "done"})
	f.triaged("a", apitypes.Triage{Status: "in-progress", Archived: true, Labels: []string{"café au lait"}, Flagged: true, Assignee: "Ada"})
	f.triaged("c", apitypes.Triage{Status: "done", Archived: true})
	f.lists(map[string]string{
		"": "d c b a", "state=open": "d b", "state=closed": "c a", "status=todo": "d", "status=todo&status=done": "d c", "status=in-progress&state=open": "b",
		"label=cafe%CC%81+au+lait": "b a", "label=x&label=caf%C3%A9+au+lait": "b", "label=x&runtime=adk&from=2027-01-01T04:00:00Z": "b", "label=x&runtime=other": "",
		"flagged=true": "a", "flagged=false": "d c b", "assignee=Ada": "a", "assigned=false&state=closed": "c",
		"status=todo&status=in-progress&status=needs-review&status=done&status=cancelled": "d c b a",
	})
	if o := get[apitypes.InboxOverview](f, "/inbox"); fmt.Sprint(o.Labels, o.Assignees) != "[café au lait x] [Ada]" {
		t.Errorf("got %+v", o)
	}
	f.change("a c", fields{"archived": false})
	f.lists(map[string]string{"state=closed": "", "status=todo": "d c"})
	f.in(t, "other").lists(map[string]string{"": ""})

	for cause, change := range map[string]fields{
		"this workspace has todo": {"status": "finished"}, "give either": {}, "1 to 100": {"add_labels": []string{" "}, "flagged": true},
		"both added and removed": {"add_labels": []string{"x"}, "remove_labels": []string{"x"}}, "is closed": {"status": "done", "archived": false},
	} {
		change["ids"] = []string{"d"}
		f.refused(http.MethodPost, "/sessions/batch", change, 422, cause)
	}
	f.refused(http.MethodPost, "/sessions/batch", fields{"ids": []string{"nothing"}, "flagged": true}, 404, "no such session")
	f.refused(http.MethodGet, "/sessions?status=finished", nil, 422, "no status")
	f.triaged("d", apitypes.Triage{Status: "todo"})
}

func TestUndoSparesLaterChanges(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addSessions("a b")
	first := f.change("a", fields{"status": "in-progress", "add_labels": []string{"old"}})
	second := f.change("a b", fields{"status": "done", "add_labels": []string{"old", "new"}})
	f.restarted().change("b", fields{"status": "cancelled", "flagged": true})
	if restored, again := f.undo(second), f.undo(second); restored != 2 || again != 0 {
		t.Errorf("restored %d, then %d", restored, again)
	}
	f.triaged("a", apitypes.Triage{Status: "in-progress", Labels: []string{"old"}})
	f.triaged("b", apitypes.Triage{Status: "cancelled", Archived: true, Flagged: true})
	f.undo(first)
	f.triaged("a", apitypes.Triage{Status: "todo"})
	f.in(t, "other").refused(http.MethodPost, "/inbox/undo", fields{"undo": first.Undo}, 404, "not found")
}

func TestChangesOfDifferentThingsNeverMeet(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addSessions("a")
	changes, labels := []fields{{"status": "in-progress"}, {"flagged": true}, {"assignee": "Ada"}, {"archived": true}}, strings.Fields("p q r s t u")
	for _, label := range labels {
		changes = append(changes, fields{"add_labels": []string{label}})
	}
	var people sync.WaitGroup
	for _, change := range changes {
		process := f.restarted()
		people.Go(func() { process.change("a", change) })
	}
	people.Wait()
	f.triaged("a", apitypes.Triage{Status: "in-progress", Archived: true, Labels: labels, Flagged: true, Assignee: "Ada"})
}

func TestOwnStatusesAndViews(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addSessions("a b")
	style := fields{"name": "Won't fix", "category": "closed", "color": "#aa0000", "icon": "🚫"}
	call[any](f, http.MethodPut, "/inbox/statuses/wont-fix", style)
	f.change("a", fields{"status": "wont-fix"})
	f.lists(map[string]string{"state=closed": "a", "status=wont-fix": "a", "status=todo": "b"})
	if got := get[apitypes.InboxOverview](f.in(t, "other"), "/inbox").Statuses; len(got) != 5 {
		t.Errorf("another workspace has %v", got)
	}
	call[any](f, http.MethodDelete, "/inbox/statuses/wont-fix", nil)
	f.triaged("a", apitypes.Triage{Status: "done", Archived: true})
	f.refused(http.MethodPut, "/inbox/statuses/done", style, 422, "built in")
	f.refused(http.MethodDelete, "/inbox/statuses/wont-fix", nil, 404, "not found")

	call[any](f, http.MethodPut, "/inbox/views/mine", fields{"name": "Mine", "query": "?state=open&assignee=Ada"})
	if got := get[apitypes.InboxOverview](f, "/inbox").Views; fmt.Sprint(got) != "[{mine {Mine assignee=Ada&state=open}}]" {
		t.Errorf("got %v", got)
	}
	f.refused(http.MethodPut, "/inbox/views/mine", fields{"name": "Mine", "query": "lable=x"}, 422, "query.lable")
	f.refused(http.MethodPut, "/inbox/views/mine", fields{"name": "Mine", "query": "state=new"}, 422, "to be one of")
	call[any](f, http.MethodDelete, "/inbox/views/mine", nil)
	f.refused(http.MethodDelete, "/inbox/views/mine", nil, 404, "not found")
}

func TestViewsFollowTheSessionsOfADeletedStatus(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	style := fields{"name": "Parked", "category": "open", "color": "#aa0000", "icon": "P"}
	call[any](f, http.MethodPut, "/inbox/statuses/parked", style)
	for id, query := range map[string]string{
		"a": "label=x&status=parked", "b": "status=parked&status=todo&status=done", "c": "label=parked",
	} {
		call[any](f, http.MethodPut, "/inbox/views/"+id, fields{"name": id, "query": query})
	}
	call[any](f, http.MethodDelete, "/inbox/statuses/parked", nil)
	const want = "[{a {a label=x&status=todo}} {b {b status=done&status=todo}} {c {c label=parked}}]"
	if got := fmt.Sprint(get[apitypes.InboxOverview](f, "/inbox").Views); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWhatPeopleWroteGoesToTheSuccessor(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addSessions("session")
	f.change("session", fields{"status": "in-progress", "add_labels": []string{"own"}})
	u := unit(7, "", time.Minute, nil)
	move := func(to string) {
		u.Session, u.Placeholder, u.Written = to, to == u.Unit, time.Now()
		u.Revision++
		f.summarize(u)
	}
	move(u.Unit)
	closing := f.change(u.Unit, fields{"status": "done", "add_labels": []string{"early"}, "flagged": true})
	note := call[apitypes.Note](f, http.MethodPost, "/sessions/"+u.Unit+"/notes", fields{"text": "Look at the refund."})
	move("inner")
	f.lists(map[string]string{"label=early&state=closed": "inner"})
	f.change("session", fields{"flagged": false})
	move("session")
	f.triaged("session", apitypes.Triage{Status: "done", Archived: true, Labels: []string{"early", "own"}, Notes: 1})

	u.Revision += 1 << 32 // as a replay writes it
	move("session")
	f = f.restarted()
	f.lists(map[string]string{"label=early&label=own": "session"})
	if got := get[page.List[apitypes.Note]](f, "/sessions/session/notes").Items; !cmp.Equal(got, []apitypes.Note{note}) {
		t.Errorf("got %v", got)
	}
	call[any](f, http.MethodDelete, "/sessions/session/notes/"+note.ID, nil)
	f.undo(closing)
	f.triaged("session", apitypes.Triage{Status: "todo", Labels: []string{"own"}})
}

func TestASessionThatLosesAUnitKeepsItsMarks(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	first := unit(1, "a", 0, nil)
	f.summarize(first, unit(2, "a", time.Hour, nil))
	f.change("a", fields{"flagged": true})
	first.Session, first.Revision, first.Written = "b", 9, time.Now()
	f.summarize(first)
	f.lists(map[string]string{"flagged=true": "a"})
}

func (f fixture) reader() *sessions.Reader {
	return &sessions.Reader{Store: f.deps.Store, Names: sessions.NewNames(f.deps.Store)}
}

func (f fixture) talk(id string, after time.Duration) (name string) {
	return must.Get(f.reader().SaveTalk(f.Context(), f.workspace, sessions.Talk{ID: id, Title: "Why did it fail?", User: "Ada", Start: newYear.Add(after)}))
}

func TestATalkIsASession(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addSessions("a b")
	name := f.talk("talk", time.Minute)
	f.change(name, fields{"flagged": true})
	want := map[string]string{"": "b talk a", "kind=talk": "talk", "kind=observed": "b a", "runtime=heart&user=Ada&flagged=true&has_errors=false": "talk", "agent=x": "", "tool=x": ""}
	f.lists(want)
	f.summarize(unit(9, "talk", 2*time.Minute, nil)) // Heart's own telemetry
	f.lists(want)
	if got := get[apitypes.Session](f, "/sessions/"+name); got.Kind != "talk" || got.Title == "" || got.Name != name || got.Events != 1 {
		t.Errorf("got %+v", got)
	}
	if got := get[sessionList](f.as(access.Usage), "/sessions?kind=talk").Items[0]; got.Title != "" {
		t.Errorf("usage sees %q", got.Title)
	}
}

func TestABatchDeletesSessions(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addSessions("a b")
	name := f.talk("talk", time.Minute)
	f.change("a b talk", fields{"add_labels": []string{"kept"}})
	f.change("a talk", fields{"add_labels": []string{"gone"}})
	f.refused(http.MethodPost, "/sessions/batch", fields{"ids": []string{"a"}, "delete": true, "flagged": true}, 422, "give either")
	if outcome := f.change("a "+name, fields{"delete": true}); outcome.Changed != 2 || outcome.Undo != "" {
		t.Errorf("got %+v", outcome)
	}
	f.lists(map[string]string{"": "b"})
	if got := get[apitypes.InboxOverview](f, "/inbox").Labels; !slices.Equal(got, []string{"kept"}) {
		t.Errorf("the labels are %v", got)
	}
}

func TestExport(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.load("adk/transfer")
	id := get[sessionList](f, "/sessions").Items[0].ID
	f.change(id, fields{"status": "done", "add_labels": []string{"refund"}})
	summary, answer := get[apitypes.Session](f, "/sessions/"+id), f.do(http.MethodGet, "/sessions/"+id+"/export", nil)
	header, messages, err := transcript.Read(answer.Body)
	if diff := cmp.Diff(summary, header.Session); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
	roles := page.Map(messages, func(m transcript.Message) string { return m.Role })
	for _, role := range []string{"system", "user", "assistant", "tool", "delegation"} {
		if !slices.Contains(roles, role) {
			t.Errorf("no %s among %v", role, roles)
		}
	}
	if log := f.do(http.MethodGet, "/audit?action=session.export", nil).Body.String(); !strings.Contains(log, id) {
		t.Errorf("the audit log has %s", log)
	}
}

func TestAViewCanGoBackToAnEarlierValue(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	// With this the table drops repeated inserts, as a replicated one does by default.
	if err := f.deps.Store.Conn().Exec(t.Context(), "ALTER TABLE inbox_definitions MODIFY SETTING non_replicated_deduplication_window = 100"); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"Mine", "Ours", "Mine"} {
		call[apitypes.SavedView](f, http.MethodPut, "/inbox/views/v", apitypes.ViewFilter{Name: name})
		if got := get[apitypes.InboxOverview](f, "/inbox").Views[0].Name; got != name {
			t.Errorf("the view is %q, want %q", got, name)
		}
	}
}
