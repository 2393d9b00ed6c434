//go:build heavy

// Package live runs real agent runtimes on a scripted model, each with its own exporter, against a real stack.
package live

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/stack"
)

func TestMain(m *testing.M) { stack.Main(m) }

// runtimes gives each program's arguments for Python, its stories of how runs end, and its instrumentations.
var runtimes = []struct {
	name, program, endings string
	instrumentations       []string
}{
	{"claude-code", "test/live/runtimes/claude_code.py", "claude_endings.py", []string{"built-in"}},
	{"langgraph", "-m examples.langgraph", "langgraph_endings.py", []string{"openinference", "langsmith", "traceloop"}},
	{"adk", "-m examples.adk", "adk_endings.py", []string{"built-in", "no-content", "schema-1", "openinference"}},
	{
		"openai-agents", "test/live/runtimes/openai_agents.py", "openai_endings.py",
		[]string{"openinference", "opentelemetry", "doubled"},
	},
	{"pydantic-ai", "test/live/runtimes/pydantic_agents.py", "pydantic_endings.py", []string{"built-in", "doubled"}},
	{"vercel-ai", "test/live/runtimes/vercel_ai.py", "vercel_endings.py", []string{"built-in", "legacy"}},
}

func TestRuntimes(t *testing.T) {
	run(t, nil, "true") // installs the packages, once
	s := stack.Shared(t)
	for _, r := range runtimes {
		for _, instrumentation := range r.instrumentations {
			for protocol, endpoint := range map[string]string{"http/protobuf": s.OTLPHTTP, "grpc": "http://" + s.OTLPGRPC} {
				t.Run(r.name+"/"+instrumentation+"/"+protocol[:4], func(t *testing.T) {
					t.Parallel()
					client := s.Client(t)
					compare(t, client, play(t, client, protocol, endpoint, r.program+" --instrumentation "+instrumentation))
				})
			}
		}
	}
}

// play runs a Python program's stories, waits for their telemetry, and gives the path of each one's truth.
func play(t *testing.T, client *stack.Client, protocol, endpoint, program string) (truths []string) {
	folder := t.TempDir()
	run(t, []string{
		"OTEL_EXPORTER_OTLP_PROTOCOL=" + protocol,
		"OTEL_EXPORTER_OTLP_ENDPOINT=" + endpoint,
		"OTEL_EXPORTER_OTLP_HEADERS=" + strings.ToLower(workspace.Header) + "=" + client.Workspace,
	}, slices.Concat([]string{"python"}, strings.Fields(program), []string{"--truth", folder})...)
	client.AwaitIdle()
	truths, _ = filepath.Glob(filepath.Join(folder, "*", "truth.json"))
	if sessions := len(client.Sessions()); len(truths) == 0 || sessions != len(truths) {
		t.Errorf("%d stories made %d sessions", len(truths), sessions)
	}
	return truths
}

// compare checks that each story's session has the story's figures and one composition.
func compare(t *testing.T, client *stack.Client, paths []string) {
	sessions := client.Sessions()
	members := client.Cypher("MATCH (s:Session)-[:FORMS]->(:Composition)<-[:MEMBER_OF]-(a:Agent) RETURN s.id, a.name")
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			truth := parsertest.ReadTruth(t, path)
			id := truth.Sessions[0]
			truth.Check(t, map[string]apitypes.Figures{id: sessions[id]})

			var got, want []string
			for _, row := range members {
				if name, ofSession := strings.CutPrefix(row, id+" "); ofSession {
					got = append(got, name)
				}
			}
			if len(truth.Agents) > 1 {
				want = slices.Sorted(slices.Values(truth.Agents))
			}
			if slices.Sort(got); !slices.Equal(got, want) {
				t.Errorf("the graph's composition has %q, want %q", got, want)
			}
		})
	}
}

// run keeps the user's own telemetry settings from the command, so that nothing is sent anywhere but to the stack.
func run(t *testing.T, env []string, args ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, "./env", args...)
	command.WaitDelay = 5 * time.Second
	command.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "OTEL_") || strings.HasPrefix(variable, "LANGSMITH_") || strings.HasPrefix(variable, "LANGCHAIN_")
	}), env...)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", args, err, output)
	}
}
