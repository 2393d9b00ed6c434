package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/base/page"
)

func TestConcurrentChangesToATaskAreAllKept(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	other := f.restarted()
	task := call[apitypes.Task](f, http.MethodPost, "/tasks?project=p", apitypes.NewTask{Title: "first"})
	path := "/tasks/" + task.ID + "?project=p"
	for round := range 5 {
		text := fmt.Sprint(`it's "round" ?\ `, round)
		var writers sync.WaitGroup
		for i, change := range []apitypes.TaskChange{{Title: text}, {Description: text}, {Outcome: text}, {Status: apitypes.TaskBlocked}} {
			writers.Go(func() { []fixture{f, other}[i%2].do(http.MethodPatch, path, change) })
		}
		writers.Wait()
		if got := get[apitypes.Task](f, path); got.Title != text || got.Description != text || got.Outcome != text || got.Status != apitypes.TaskBlocked || got.Priority != "medium" {
			t.Fatalf("round %d left %+v", round, got)
		}
	}

	f.refused(http.MethodPatch, path, map[string]string{"status": "gone"}, http.StatusUnprocessableEntity, "in_progress")
	f.refused(http.MethodPost, "/tasks?project=p", apitypes.NewTask{Title: " "}, http.StatusUnprocessableEntity, "title")
	f.refused(http.MethodPatch, "/tasks/"+task.ID+"?project=q", apitypes.TaskChange{Title: "x"}, http.StatusNotFound, task.ID)
	f.in(t, "another").refused(http.MethodGet, path, nil, http.StatusNotFound, task.ID)
	f.as(access.Read).refused(http.MethodPatch, path, apitypes.TaskChange{Title: "x"}, http.StatusForbidden, "write")
}

func TestRecall(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, m := range []apitypes.NewMemory{
		{EpisodeType: "Decision", Content: "Refunds are retried once", Tags: []string{"billing", "Policy"}},
		{EpisodeType: "failure", Content: "issue_refund timed out", Tags: []string{"billing"}},
		{Content: "Staging takes postgres://app:s3cr3tpassw0rd@db/app"},
	} {
		call[apitypes.Memory](f, http.MethodPost, "/memories?project=p", m)
	}
	for query, want := range map[string]string{
		"": "note failure decision", "q=retry+a+refund": "decision failure", "q=nothing": "",
		"episode_type=failure": "failure", "tag=billing&tag=policy": "decision",
	} {
		var types []string
		for _, m := range get[page.List[apitypes.Memory]](f, "/memories?project=p&"+query).Items {
			if types = append(types, m.EpisodeType); strings.Contains(m.Content, "s3cr3t") {
				t.Errorf("a password was kept: %s", m.Content)
			}
		}
		if got := strings.Join(types, " "); got != want {
			t.Errorf("%q: got %q, want %q", query, got, want)
		}
	}
}

func TestATaskCanGoBackToAnEarlierStatus(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	// With this the table drops repeated inserts, as a replicated one does by default.
	if err := f.deps.Store.Conn().Exec(t.Context(), "ALTER TABLE worklog MODIFY SETTING non_replicated_deduplication_window = 100"); err != nil {
		t.Fatal(err)
	}
	task := call[apitypes.Task](f, http.MethodPost, "/tasks?project=p", apitypes.NewTask{Title: "Ship"})
	for _, status := range []string{apitypes.TaskInProgress, apitypes.TaskBlocked, apitypes.TaskInProgress} {
		if got := call[apitypes.Task](f, http.MethodPatch, "/tasks/"+task.ID+"?project=p", apitypes.TaskChange{Status: status}); got.Status != status {
			t.Errorf("the task is %s, want %s", got.Status, status)
		}
	}
}
