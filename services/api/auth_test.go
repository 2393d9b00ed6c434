package api_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/base/page"
)

func TestAUserIsShownOnlyTheirWorkspaces(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, name := range []string{"acme", "globex", "initech"} {
		f.in(t, name).load("adk/transfer")
	}
	f.deps.Authenticate = func(*http.Request) (access.Caller, error) {
		grants := []access.Grant{{Workspace: "acme", Role: access.Admin}, {Workspace: "initech", Role: access.Usage}}
		return access.Caller{Workspace: "acme", Role: access.Admin, Grants: grants}, nil
	}
	listed := get[page.List[apitypes.Workspace]](f.restarted(), "/workspaces").Items
	if names := page.Map(listed, func(w apitypes.Workspace) string { return w.Name }); !slices.Equal(names, []string{"acme", "initech"}) {
		t.Errorf("got %v", names)
	}
}
