package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/testkit/problemstest"
	"github.com/synapsee/synapsee/test/stack"
)

// The recording is of real LangGraph: six good runs of the build 7.1, and six of 7.2 in which a node throws.
func TestACrashedBuildPassesNoGate(t *testing.T) {
	t.Parallel()
	c := stack.Shared(t).Client(t)
	succeeds(t, in(c, "send", "testdata/crashed-build")...)
	compare := func(before, after string, flags ...string) []string {
		return in(c, append([]string{"compare", "--by", "build", before, after}, flags...)...)
	}

	// Nothing is analysed yet, which the gate sees to.
	failsWith(t, "the verdict is regressed", compare("7.1", "7.2", "--fail-on-regression")...)
	failsWith(t, "no later run completed", compare("7.1", "7.2", "--fail-on-inconclusive")...)

	var result apitypes.Comparison
	if err := json.Unmarshal([]byte(succeeds(t, compare("7.1", "7.2", "--json")...)), &result); err != nil {
		t.Fatal(err)
	}
	if result.Before.Completed != 6 || result.After.Failed != 6 || len(result.Fixed) != 0 ||
		len(result.New) != 1 || result.New[0].Rule != "crash" || result.InputTokens.ChangePercent != nil {
		t.Errorf("got %+v", result)
	}

	var failed page.List[apitypes.Session]
	c.Get("/api/v1/sessions?has_errors=true", &failed)
	if len(failed.Items) != 6 || failed.Items[0].Errors != 1 || failed.Items[0].Build != "7.2" {
		t.Errorf("the sessions with errors are %+v", failed.Items)
	}

	back := succeeds(t, compare("7.2", "7.1", "--fail-on-regression", "--fail-on-inconclusive")...)
	if !strings.HasPrefix(back, "IMPROVED") || !strings.Contains(back, "FIXED") {
		t.Errorf("the other way round:\n%s", back)
	}

	// The crash is the workflow's, which is no agent. Good runs of its agent verify the fix all the same.
	succeeds(t, in(c, "problems", result.New[0].Fingerprint, "--mark", "fixed")...)
	c.Send(problemstest.Run{Session: "mended", Service: "order-flow", Agent: "orders", Build: "7.3"}.Request())
	succeeds(t, in(c, "analyze", "mended")...)
	if brief := succeeds(t, in(c, "problems", result.New[0].Fingerprint)...); !strings.Contains(brief, "Verified") {
		t.Errorf("after a good run:\n%s", brief)
	}
}
