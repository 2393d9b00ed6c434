package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/stack"
)

func in(c *stack.Client, args ...string) []string {
	return append(args, "--server", c.API, "--workspace", c.Workspace)
}

func TestHelpComesWhenItIsAskedForInAnyWay(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{"": "Commands:", "help": "Commands:", "help inbox set": "--unlabel"} {
		if output := succeeds(t, strings.Fields(args)...); !strings.Contains(output, want) {
			t.Errorf("synapsee %s printed:\n%s", args, output)
		}
	}
}

func TestSessionsAreComparedAsSoonAsTheyAreSent(t *testing.T) {
	t.Parallel()
	c := stack.Shared(t).Client(t)
	c.Send(parsertest.Named(t, "langgraph/supervisor-openinference").Requests(t)...)
	const id = "thread-support-001"
	for range 2 {
		if output := succeeds(t, in(c, "compare", id, id)...); !regexp.MustCompile(`input tokens +4503 +4503`).MatchString(output) {
			t.Errorf("not the whole session on both sides:\n%s", output)
		}
	}
	var made struct{ Items []any }
	if c.Get("/api/v1/records", &made); len(made.Items) != 1 {
		t.Errorf("a session that did not change has %d records", len(made.Items))
	}
	failsWith(t, `no record or session "nobody"`, in(c, "compare", id, "nobody")...)
}

func TestJSONChangesNoExitStatus(t *testing.T) {
	t.Parallel()
	c := stack.Shared(t).Client(t)
	c.Send(parsertest.Named(t, "adk/transfer").Requests(t)...)
	c.AwaitIdle()
	receiver := httptest.NewServer(http.NotFoundHandler())
	defer receiver.Close()
	var alert struct{ ID string }
	c.Call(http.MethodPost, "/api/v1/alerts", map[string]any{"name": "a", "url": receiver.URL, "tokens": 1_000_000}, &alert)
	for _, flag := range []string{"--json=false", "--json"} {
		failsWith(t, "no such sessions", in(c, "inbox", "set", "session-helpdesk-001", "nobody", "--flag", flag)...)
		failsWith(t, "not delivered", in(c, "alerts", "test", alert.ID, flag)...)
	}
}

func TestASessionWhoseIdIsDotsOpensByIt(t *testing.T) {
	t.Parallel()
	c := stack.Shared(t).Client(t)
	for i, id := range []string{".", ".."} {
		c.Do(http.MethodPost, c.OTLPHTTP+"/v1/traces", "application/json", fmt.Appendf(nil, `{"resourceSpans": [{"scopeSpans": [{"spans": [
			{"traceId": "%032x", "spanId": "0000000000000001", "name": "run", "attributes": [
				{"key": "gen_ai.operation.name", "value": {"stringValue": "invoke_agent"}},
				{"key": "gen_ai.conversation.id", "value": {"stringValue": %q}}]}]}]}]}`, i+1, id))
		c.AwaitIdle()
		if output := succeeds(t, in(c, "sessions", id, "--json")...); !strings.HasPrefix(output, fmt.Sprintf(`{"id":%q`, id)) {
			t.Errorf("the session %s is %s", id, output)
		}
	}
}

func TestACommandSaysThatTheGatewayIsNotTheAPI(t *testing.T) {
	t.Parallel()
	failsWith(t, "set --server to the dashboard's address", "sessions", "--server", stack.Shared(t).OTLPHTTP)
}

func TestFindingsTellARetriedExceptionAsItWas(t *testing.T) {
	t.Parallel()
	output := succeeds(t, "analyze", "../../internal/app/demo/false-success")
	if !strings.Contains(output, "does not match format") || strings.Contains(output, "Traceback") || strings.Contains(output, "neither tried again") {
		t.Errorf("of three attempts that raised an exception it says:\n%s", output)
	}
}
