package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/telemetry/mask"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/internal/testkit/problemstest"
)

func TestWhatPeopleTypeIsMaskedWithTheServersOwnPatterns(t *testing.T) {
	t.Parallel()
	const secret, typed = "ACME-7731", "the card ACME-7731 fails"
	f := newFixture(t)
	// The second pattern matches the year in every time too.
	f.deps.Masker = must.Get(mask.New(mask.Config{Patterns: []string{`ACME-\d+`, `\b20\d\d\b`}}))
	f = f.restarted()
	f.play(problemstest.Run{Session: "a", Build: "1", Bloated: true})
	problem := get[page.List[apitypes.Problem]](f, "/problems").Items[0]
	f.addChat("chat", 500, 1, 1, map[int][2]string{1: {typed, "Sorry."}})
	added := call[apitypes.CasesAdded](f, http.MethodPost, "/suites/cards/cases",
		apitypes.NewCases{Sessions: []string{"chat"}})
	id := added.Added[0].ID

	type object = map[string]any
	for _, write := range []struct {
		method, path, readAt string
		body                 object
	}{
		{http.MethodPatch, "/problems/" + problem.ID, "/problems/" + problem.ID,
			object{"status": "acknowledged", "note": typed}},
		{http.MethodPut, "/suites/cards/cases/" + id, "/suites/cards/cases", object{
			"title": typed, "requests": []string{typed},
			"expected": object{"answer_contains": []string{typed}, "answer_lacks": []string{typed}},
		}},
		{http.MethodPut, "/suites/cards/attempts/a1", "/suites/cards/results?build=b",
			object{"case_id": id, "build": "b", "round": "r", "error": typed, "final": true}},
		{http.MethodPost, "/sessions/chat/notes", "/sessions/chat/notes", object{"text": typed}},
		{http.MethodPost, "/tasks?project=p", "/tasks?project=p", object{"title": typed, "description": typed}},
		{http.MethodPost, "/memories?project=p", "/memories?project=p", object{"content": typed, "tags": []string{typed}}},
		{http.MethodPost, "/rules?project=p", "/rules?project=p", object{"content": typed}},
	} {
		call[object](f, write.method, write.path, write.body)
		stored := f.do(http.MethodGet, write.readAt, nil).Body.String()
		if strings.Contains(stored, secret) || !strings.Contains(stored, "the card [masked:custom] fails") {
			t.Errorf("after %s, %s gives %s", write.path, write.readAt, stored)
		}
	}
}
