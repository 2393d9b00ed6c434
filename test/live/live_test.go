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
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/stack"
)

func TestMain(m *testing.M) { stack.Main(m) }

// runtimes gives each program's arguments for Python, any stories of how runs end, and its instrumentations.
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
	{"codex", "test/live/runtimes/codex_cli.py", "", []string{"logs", "traces"}},
	{"gemini-cli", "test/live/runtimes/gemini_cli.py", "", []string{"default", "traces", "no-content"}},
	{"openai-agents-js", "test/live/runtimes/openai_agents_js.py", "", []string{"openinference"}},
}

// frameworks gives the instrumentations of each script that has packages of its own.
var frameworks = map[string][]string{
	"autogen":        {"built-in"},
	"claude_sdk":     {"built-in", "openinference"},
	"crews":          {"openinference"},
	"lite_llm":       {"built-in openai", "request-spans", "openinference"}, // built-in loses a stream's tokens
	"llama":          {"openinference"},
	"microsoft":      {"built-in"},
	"openllmetry":    {"traceloop"},
	"smol":           {"openinference"},
	"strands_agents": {"built-in", "latest"},
}

func TestFrameworks(t *testing.T) {
	run(t, nil, "true") // installs the npm packages, once
	s := stack.Shared(t)
	for name, instrumentations := range frameworks {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, instrumentation := range instrumentations {
				t.Run(instrumentation, func(t *testing.T) {
					client := s.Client(t)
					program := "test/live/frameworks/" + name + ".py --instrumentation " + instrumentation
					compare(t, client, play(t, client, "http/protobuf", s.OTLPHTTP, program, "FRAMEWORK="+name))
				})
			}
		})
	}
}

// TestLangfuse gives the SDKs nothing but a host and a key.
func TestLangfuse(t *testing.T) {
	s := stack.Up(t)
	client := s.Client(t)
	key := s.NewKey(t, client.Workspace, access.Ingest).Secret
	client.Key = s.NewKey(t, client.Workspace, access.Admin).Secret
	truths := play(t, client, "http/protobuf", s.OTLPHTTP, "test/live/frameworks/langfuse_sdk.py",
		"FRAMEWORK=langfuse_sdk", "LANGFUSE_SECRET_KEY="+key, "OTEL_EXPORTER_OTLP_HEADERS=")
	compare(t, client, truths)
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
func play(t *testing.T, client *stack.Client, protocol, endpoint, program string, env ...string) (truths []string) {
	folder := t.TempDir()
	run(t, append([]string{
		"OTEL_EXPORTER_OTLP_PROTOCOL=" + protocol,
		"OTEL_EXPORTER_OTLP_ENDPOINT=" + endpoint,
		"OTEL_EXPORTER_OTLP_HEADERS=" + strings.ToLower(workspace.Header) + "=" + client.Workspace,
	}, env...), slices.Concat([]string{"python"}, strings.Fields(program), []string{"--truth", folder})...)
	client.AwaitIdle()
	truths, _ = filepath.Glob(filepath.Join(folder, "*", "truth.json"))
	want := 0
	for _, path := range truths {
		want += len(parsertest.ReadTruth(t, path).Sessions)
	}
	if got := len(client.Sessions()); want == 0 || got != want {
		t.Errorf("%d stories made %d sessions, want %d", len(truths), got, want)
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
			own := map[string]apitypes.Figures{}
			for _, id := range truth.Sessions {
				own[id] = sessions[id]
			}
			truth.Check(t, own)

			id := truth.Sessions[0]
			var got, want []string
			for _, row := range members {
				if name, ofSession := strings.CutPrefix(row, id+" "); ofSession {
					got = append(got, name)
				}
			}
			if agents := sessions[id].Agents; len(agents) > 1 {
				want = slices.Sorted(slices.Values(agents))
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
		prefix, _, _ := strings.Cut(variable, "_")
		return slices.Contains([]string{"OTEL", "LANGSMITH", "LANGCHAIN", "LANGFUSE", "TRACELOOP"}, prefix)
	}), env...)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", args, err, output)
	}
}
