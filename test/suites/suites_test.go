// Package suites_test runs regression suites through the real command, on a real stack.
package suites_test

import (
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/stack"
)

type team struct {
	*stack.Client
	t *testing.T
}

// newTeam has a check, and the suite "refunds" with a case of each request. Their sessions are s0, s1 and so on.
func newTeam(t *testing.T, requests ...string) team {
	t.Parallel()
	c := team{stack.Shared(t).Client(t), t}
	c.Call(http.MethodPut, "/api/v1/checks/large", apitypes.Check{
		Title: "Large refunds need approval", Severity: "high",
		When: "call.tool == 'issue_refund' && call.arguments.amount > 500 && !before.exists(c, c.tool == 'request_approval')",
	}, nil)
	add := []string{"add", "refunds"}
	for i, request := range requests {
		session := fmt.Sprint("s", i)
		c.Send(otlp.Request{Signal: otlp.Traces, Body: refunds(session, false, map[string]string{"user.id": "user-" + session}, request)})
		add = append(add, session)
	}
	c.AwaitIdle()
	c.suites(true, add...)
	return c
}

func (c team) suites(ok bool, args ...string) output {
	c.t.Helper()
	text, succeeded := stack.Run(c.t, append([]string{"suites", "--server", c.API, "--workspace", c.Workspace}, args...)...)
	if succeeded != ok {
		c.t.Fatalf("suites %v succeeded: %t\n%s", args, succeeded, text)
	}
	return output{c.t, text}
}

// run takes flags, and the agent's mode with its arguments.
func (c team) run(ok bool, flags string, agent ...string) output {
	c.t.Helper()
	return c.suites(ok, slices.Concat(
		[]string{"run", "refunds"}, strings.Fields(flags), []string{"--", must.Get(os.Executable()), "agent"}, agent)...)
}

func (c team) cases() []apitypes.Case {
	var list page.List[apitypes.Case]
	c.Get("/api/v1/suites/refunds/cases", &list)
	return list.Items
}

func (c team) expect(expected apitypes.Expected) {
	edited := c.cases()[0]
	edited.Expected = expected
	c.Call(http.MethodPut, "/api/v1/suites/refunds/cases/"+edited.ID, edited, nil)
}

func (c team) count(path string) int {
	var list page.List[any]
	c.Get("/api/v1"+path, &list)
	return len(list.Items)
}

type output struct {
	t    *testing.T
	text string
}

func (o output) has(texts ...string) output {
	o.t.Helper()
	for _, text := range texts {
		if !strings.Contains(o.text, text) {
			o.t.Errorf("%q is not in:\n%s", text, o.text)
		}
	}
	return o
}

func TestOnlyWhatPassedOnTheBaselineFailsTheCommand(t *testing.T) {
	c := newTeam(t, "Refund 40", "Refund <b>|`@all` 740")
	c.run(false, "--build 1", "careless").has("1 of 2 cases passed", "The check large matches: Large refunds need approval.")
	c.run(true, "--build 2 --baseline 1", "careless").has("failing now that passed on the baseline: 0")
	c.run(true, "--build 3,=%", "careful").has("2 of 2 cases passed")
	c.run(false, "--build 4 --baseline typo", "careful").has(`has not been run on the baseline "typo"`)

	junit, markdown := filepath.Join(t.TempDir(), "new", "junit.xml"), filepath.Join(t.TempDir(), "pr.md")
	c.run(false, "--build 4 --baseline 3,=% --junit "+junit+" --markdown "+markdown, "careless").
		has("failing now that passed on the baseline: 1")
	output{t, string(must.Get(os.ReadFile(markdown)))}.has("| `` Refund <b>¦`@all` 740 `` | passed | **failed** |",
		"| `3,=% (passed)` | `4 (failed)` |", "| `clerk: request_approval({\"amount\":740})` |  |")
	var report struct {
		Suite struct {
			Tests    int `xml:"tests,attr"`
			Failures int `xml:"failures,attr"`
		} `xml:"testsuite"`
	}
	must.Succeed(xml.Unmarshal(must.Get(os.ReadFile(junit)), &report))
	if report.Suite.Tests != 2 || report.Suite.Failures != 1 {
		t.Errorf("JUnit counts %+v", report.Suite)
	}
	c.suites(false, "results", "refunds", "--build", "4").has("1 of 2 cases passed")
	if n := c.count("/sessions?attribute=synapsee.suite%3Drefunds&build=3%2C%3D%25"); n != 2 {
		t.Errorf("%d sessions have the build with odd characters", n)
	}
}

func TestACommandThatCrashesHangsOrSendsNothingFails(t *testing.T) {
	c := newTeam(t, "Refund 40")
	if o := c.run(false, "--build 1", "crash").has("exit status 3", "boom"); strings.Contains(o.text, "\x1b") {
		t.Error("the command's output can steer the terminal")
	}
	c.run(false, "--build 1 --wait 1s", "silent").has("sent no telemetry")
	child := filepath.Join(t.TempDir(), "pid")
	c.run(false, "--build 1 --timeout 5s", "hang", child).has("did not end within 5s")
	stack.Eventually(t, 10*time.Second, func() error {
		state, _ := os.ReadFile("/proc/" + string(must.Get(os.ReadFile(child))) + "/stat")
		if strings.Contains(string(state), "(sleep) S") {
			return errors.New("the command's child lives on")
		}
		return nil
	})
	c.suites(false, "run", "refunds", "--build", "1", "--", "no-such-command").has("not found")
	c.suites(false, "run", "nothing", "--build", "1", "--", "true").has(`the suite "nothing" is not found`)
}

func TestRepeatsTellFlakyFromBroken(t *testing.T) {
	c := newTeam(t, "Refund 740")
	c.run(false, "--build 1 --repeat 3", "flaky", t.TempDir()+"/").has("flaky (2 of 3 passed)")
	c.suites(true, "steps", "refunds", c.cases()[0].ID, "--build", "1").
		has("- 1 (passed)", "+ 1 (failed)", "- clerk: request_approval", "  clerk: issue_refund")
	c.run(false, "--build 1 --repeat 2", "careless").has("failed (0 of 2 passed)")
}

func TestAttemptsThatShareASessionAreJudgedApart(t *testing.T) {
	c := newTeam(t, "Refund 740")
	c.run(true, "--build 1", "same-session", "careful")
	c.run(false, "--build 2", "same-session", "careless").has("The check large matches")
	c.run(true, "--build 3", "same-session", "careful")
}

func TestEachExpectationCanFail(t *testing.T) {
	c := newTeam(t, "Refund 740")
	var made apitypes.Record
	c.Call(http.MethodPost, "/api/v1/records", apitypes.AnalysisRequest{SessionID: "s0"}, &made)
	problem := made.Findings[0].Fingerprint
	c.suites(true, "add", "refunds", "--problem", problem).has("already there")
	c.expect(apitypes.Expected{
		Outcome: "failed", AllowedChecks: []string{"large"}, NoProblems: c.cases()[0].Expected.NoProblems,
		ToolsCalled: []string{"request_approval"}, ToolsNotCalled: []string{"issue_refund"},
		AnswerContains: []string{"sorry"}, AnswerLacks: []string{"HAVE  refunded"}, MaxCostUSD: 1e-9, MaxDurationMS: 1,
	})
	c.run(false, "--build 1", "careless").has("The problem "+problem+" occurs",
		"request_approval was not called.", "issue_refund was called.", "The answer lacks", "The answer has",
		"limit of $1e-09", "over the limit of 1.")
	c.run(false, "--build 1", "careful").has("The run completed.")
	c.expect(apitypes.Expected{AllowedChecks: []string{"large"}})
	c.run(true, "--build 1", "careless")
	c.expect(apitypes.Expected{
		NoProblems: []string{problem}, ToolsCalled: []string{"request_approval"}, AnswerContains: []string{"740"},
		MaxDurationMS: 60_000,
	})
	c.suites(true, "show", "refunds").has("edited since")
	c.run(true, "--build 2", "careful")

	c.Call(http.MethodPut, "/api/v1/checks/broken", apitypes.Check{When: "call.arguments.absent > 1"}, nil)
	c.run(false, "--build 3", "careful").has("The check broken could not be decided")
	for _, wrong := range []string{`{"no_problems":["typo"]}`, `{"scores":["x>high"]}`, `{"answer_lacks":[" "]}`} {
		body := `{"requests":["Hi"],"expected":` + wrong + `}`
		if status, _ := c.Do(http.MethodPut, c.API+"/api/v1/suites/refunds/cases/x", "application/json", []byte(body)); status != 422 {
			t.Errorf("%s gets %d", wrong, status)
		}
	}
}

func TestScoresDecide(t *testing.T) {
	c := newTeam(t, "Refund 40")
	c.run(false, "--build 1", "scored", "passed", "false").has("The run failed. Its score says so.")
	c.expect(apitypes.Expected{Scores: []string{"helpful>0.5"}})
	c.run(false, "--build 2 --wait 1s", "careful").has("No score came that says whether helpful>0.5")
	c.run(false, "--build 3", "scored", "helpful", "0.2").has("The score does not meet helpful>0.5")
	c.run(true, "--build 4", "scored", "helpful", "0.9")

	var results apitypes.SuiteResults
	c.Get("/api/v1/suites/refunds/results?build=4", &results)
	late := apitypes.NewScore{Name: "passed", Value: false, SessionID: results.Cases[0].Results[0].Attempts[0].SessionIDs[0]}
	c.Call(http.MethodPost, "/api/v1/scores", apitypes.NewScores{Items: []apitypes.NewScore{late}}, nil)
	c.suites(false, "results", "refunds", "--build", "4").has("A score that came later")
}

func TestSuiteRunsCountOnlyWhenAskedFor(t *testing.T) {
	c := newTeam(t, "Refund 740")
	var alert apitypes.CreatedAlert
	c.Call(http.MethodPost, "/api/v1/alerts",
		apitypes.NewAlert{AlertRule: apitypes.AlertRule{Name: "any", Tokens: 1, Problems: "low"}, URL: c.API + "/healthz"}, &alert)
	tokens := func(query string) int64 {
		var report apitypes.UsageReport
		c.Get("/api/v1/usage"+query, &report)
		return report.Total.InputTokens
	}
	before := tokens("")
	c.run(false, "--build 1", "careless")
	var ran page.List[apitypes.Session]
	c.Get("/api/v1/sessions?attribute=synapsee.suite%3Drefunds", &ran)
	c.Call(http.MethodPost, "/api/v1/records", apitypes.AnalysisRequest{SessionID: ran.Items[0].ID}, nil)
	if sessions, problems := c.count("/sessions"), c.count("/problems?build=1"); sessions != 1 || problems != 0 || tokens("") != before {
		t.Errorf("a suite's run shows: %d sessions, %d problems, %d tokens for %d", sessions, problems, tokens(""), before)
	}
	if asked := tokens("?attribute=synapsee.suite%3Drefunds"); asked != before {
		t.Errorf("asked for, it has %d tokens of %d", asked, before)
	}

	c.run(false, "--build 2 --counted", "careless")
	if c.count("/sessions") != 2 || tokens("") != 2*before {
		t.Errorf("a counted run does not count")
	}
	stack.Eventually(t, time.Minute, func() error {
		var sent page.List[apitypes.Delivery]
		c.Get("/api/v1/alerts/"+alert.ID+"/deliveries", &sent)
		told := page.Map(sent.Items, func(d apitypes.Delivery) string { return d.Event.Data.SessionID })
		if slices.Contains(told, ran.Items[0].ID) {
			t.Fatal("an alert told of a suite's run")
		}
		if !slices.ContainsFunc(told, func(id string) bool { return len(id) > len("s0") }) {
			return errors.New("no alert has told of the counted run")
		}
		return nil
	})
}

func TestDeletingAPersonTakesTheirCasesAndItsRuns(t *testing.T) {
	c := newTeam(t, "Refund Annabel 740", "Refund 40")
	c.run(true, "--build 1", "careful")
	if c.count("/search?q=Annabel") != 2 {
		t.Fatal("the request is not in both the session and the suite's run")
	}
	c.Call(http.MethodDelete, "/api/v1/users/user-s0/sessions", nil, nil)
	if cases := c.cases(); len(cases) != 1 || cases[0].SessionID != "s1" || c.count("/search?q=Annabel") != 0 {
		t.Errorf("after the deletion: %+v, and %d hits", cases, c.count("/search?q=Annabel"))
	}
	c.suites(true, "results", "refunds", "--build", "1").has("1 of 1 cases passed")
	c.suites(false, "add", "refunds", "s0", "s1").has("refused", "already there")
	c.suites(true, "remove", "refunds", "--all")
	c.suites(true).has("No suites.")
}
