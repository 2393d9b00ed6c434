package api_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/base/page"
)

// every follows a list to its end. The path must have a query.
func every[T any](f fixture, path string) (items []T) {
	f.Helper()
	for cursor := ""; ; {
		list := get[page.List[T]](f, path+"&cursor="+cursor)
		if items, cursor = append(items, list.Items...), list.NextCursor; cursor == "" {
			return items
		}
	}
}

func TestSessionContent(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.load("claudecode/subagents", "claudecode/subagents")
	s := f.onlySession()
	if logs := every[apitypes.LogRecord](f, "/sessions/"+s.Name+"/logs?limit=15"); int64(len(logs)) != s.Events {
		t.Errorf("%d log records, want %d", len(logs), s.Events)
	}
	entries := every[apitypes.Entry](f, "/sessions/"+s.Name+"/conversation?limit=15")
	if calls := slices.DeleteFunc(entries, func(e apitypes.Entry) bool { return e.Tokens == nil }); int64(len(calls)) != s.ModelCalls {
		t.Errorf("%d model calls, want %d", len(calls), s.ModelCalls)
	}
	var tokens float64
	for _, m := range every[apitypes.Metric](f, "/sessions/"+s.Name+"/metrics?limit=5") {
		if strings.HasSuffix(m.Name, "token.usage") {
			tokens += m.Value
		}
	}
	if want := s.InputTokens + s.OutputTokens; int64(tokens) != want {
		t.Errorf("the runtime's metrics count %v tokens, and its events %d", tokens, want)
	}
}

func TestContextSizesAddUpToTheSession(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.load("adk/transfer")
	s := f.onlySession()
	calls := get[apitypes.ContextSizes](f.as(access.Usage), "/sessions/"+s.Name+"/context").Calls
	byAgent := map[string]int64{}
	for _, call := range calls {
		byAgent[call.Agent] += call.InputTokens
	}
	for _, share := range s.ByAgent {
		if share.InputTokens == 0 || byAgent[share.Agent] != share.InputTokens {
			t.Errorf("%s: got %d tokens, want %d", share.Agent, byAgent[share.Agent], share.InputTokens)
		}
	}
	if !slices.IsSortedFunc(calls, func(a, b apitypes.ContextSize) int { return a.Time.Compare(b.Time) }) {
		t.Errorf("not in order: %v", calls)
	}
}
