//go:build heavy

package suites_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/stack"
)

// TestTheTutorial is the second half of docs/tutorial.md, on a copy of the example.
func TestTheTutorial(t *testing.T) {
	root, dir := parsertest.Root(t), t.TempDir()
	c := team{stack.Shared(t).Client(t), t}
	must.Succeed(os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(root, "examples"))))
	example := filepath.Join(dir, "examples/refunds")
	agent := []string{filepath.Join(root, "test/live/env"), "sh", "-c", `cd "$0" && PYTHONPATH= exec python -m examples.refunds "$@"`, dir}
	synapsee := func(args ...string) output {
		text, ok := stack.Run(t, append(args, "--server", c.API, "--workspace", c.Workspace)...)
		if !ok {
			t.Fatal(text)
		}
		return output{t, text}
	}
	run := func(ok bool, flags ...string) output {
		return c.suites(ok, slices.Concat([]string{"run", "refunds"}, flags, []string{"--"}, agent)...)
	}

	first := exec.CommandContext(t.Context(), agent[0], append(agent[1:], "Please refund order B-52.")...)
	first.Env = append(slices.DeleteFunc(os.Environ(), regexp.MustCompile(`^(OTEL|LANGSMITH|LANGCHAIN)_`).MatchString),
		"OTEL_EXPORTER_OTLP_ENDPOINT="+c.OTLPHTTP, "OTEL_EXPORTER_OTLP_HEADERS=synapsee-workspace="+c.Workspace)
	printed, err := first.Output()
	if err != nil {
		t.Fatal(err)
	}
	_, session, _ := strings.Cut(strings.TrimSpace(string(printed)), "session ")
	c.AwaitIdle()
	thumb := apitypes.NewScore{Name: "thumbs_up", Value: false, SessionID: session, Source: apitypes.ScoreFromPerson}
	c.Call(http.MethodPost, "/api/v1/scores", apitypes.NewScores{Items: []apitypes.NewScore{thumb}}, nil)
	synapsee("sessions", "--score", "thumbs_up=false", "--json").has(session)

	synapsee("checks", "apply", filepath.Join(example, "checks.yaml"))
	synapsee("analyze", session).has("Large refunds need approval")
	c.suites(true, "add", "refunds", session)
	c.suites(true, "edit", "refunds", "small", filepath.Join(example, "case.json"))
	t.Log(run(false, "--build", "1.0").has("1 of 2 cases passed", "The check large-refund matches").text)

	prompt := filepath.Join(example, "prompt.md")
	original := must.Get(os.ReadFile(prompt))
	must.Succeed(os.WriteFile(prompt, append(original, "Above 500 dollars, call request_approval first.\n"...), 0o600))
	t.Log(run(true, "--build", "1.1", "--baseline", "1.0").has("2 of 2 cases passed").text)
	run(true, "--build", "abc1234", "--baseline", "1.1", "--junit", filepath.Join(dir, "results.xml"))
	must.Succeed(os.WriteFile(prompt, original, 0o600))
	run(false, "--build", "def5678", "--baseline", "1.1").has("failing now that passed on the baseline: 1")
}
