// Package learning_test has a real stack learn from a service's outcomes.
package learning_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/learntest"
	"github.com/synapsee/synapsee/test/stack"
)

func TestMain(m *testing.M) { stack.Main(m) }

// send sends runs of ten requests that recur. Every third refunds by voucher, and fails.
func send(c *stack.Client, from, to int) (outcomes []apitypes.NewScore) {
	for i := from; i < to; i++ {
		random, task := rand.New(rand.NewPCG(uint64(i), 1)), i%10
		request := learntest.Words(rand.New(rand.NewPCG(uint64(task), 2)), learntest.Latin, " ", 15)
		method := map[bool]string{true: "voucher", false: "card"}[i%3 == 0]
		run := learntest.Refund(random, request, task, method, learntest.Words(random, learntest.Latin, " ", 8))
		id := fmt.Sprint("run", i)
		c.Send(otlp.Request{Signal: otlp.Traces, Body: run.RequestAs(id, map[string]string{"user.id": method})})
		outcomes = append(outcomes, apitypes.NewScore{Name: "passed", Value: i%3 != 0, SessionID: id})
	}
	c.AwaitIdle()
	return outcomes
}

func label(c *stack.Client, outcomes []apitypes.NewScore) {
	c.Call(http.MethodPost, "/api/v1/scores", apitypes.NewScores{Items: outcomes}, nil)
}

func riskOf(c *stack.Client, id string) *apitypes.Risk {
	var s apitypes.SessionDetail
	c.Get("/api/v1/sessions/"+id, &s)
	return s.Risk
}

func TestAServiceLearnsByItselfAndForgets(t *testing.T) {
	s := stack.Up(t, "--analyze-after", "1s")
	c := s.Client(t)
	command := func(wanted string, args ...string) {
		t.Helper()
		text, ok := stack.Run(t, append(args, "--server", c.API, "--workspace", c.Workspace)...)
		if !ok || !strings.Contains(text, wanted) {
			t.Errorf("%v lacks %q:\n%s", args, wanted, text)
		}
	}
	outcomes := send(c, 0, 70)
	label(c, outcomes[:10])
	command("It has 6 that passed and 4 that failed.", "learning", "eval", "--train")
	if risk := riskOf(c, "run66"); risk != nil {
		t.Fatalf("with no model, a run has the risk %v", risk)
	}

	label(c, outcomes[10:60])
	send(c, 70, 73)
	stack.Eventually(t, 2*time.Minute, func() error {
		if riskOf(c, "run72") == nil {
			return errors.New("no risk yet")
		}
		return nil
	})
	var riskiest page.List[apitypes.Session]
	c.Get("/api/v1/sessions?sort=-risk&limit=25", &riskiest)
	for _, session := range riskiest.Items {
		if session.User != "voucher" || !session.Risk.Flagged {
			t.Errorf("%s is among the riskiest, with %v", session.ID, session.Risk)
		}
	}
	var made apitypes.Record
	c.Call(http.MethodPost, "/api/v1/records", apitypes.AnalysisRequest{SessionID: "run72"}, &made)
	if len(riskiest.Items) != 25 || made.Risk == nil || *made.Risk != *riskOf(c, "run72") {
		t.Errorf("%d sessions have a risk, and a record has %v", len(riskiest.Items), made.Risk)
	}
	command("refund.method=voucher  20 of 20   0 of 40", "learning", "eval")
	command(`+ clerk: refund({"amount":2,"method":"voucher"})`, "learning", "--session", "run72")
	other := s.Client(t)
	send(other, 72, 73)
	if risk := riskOf(other, "run72"); risk != nil {
		t.Errorf("another workspace's run has the risk %v", risk)
	}

	c.Call(http.MethodDelete, "/api/v1/users/voucher/sessions", nil, nil)
	_, detail := c.Do(http.MethodGet, c.API+"/api/v1/learning/service?name=eval", "", nil)
	if strings.Contains(string(detail), "voucher") || !strings.Contains(string(detail), `"ready":false`) {
		t.Errorf("after the deletion: %s", detail)
	}
	stack.Eventually(t, 2*time.Minute, func() error {
		if riskOf(c, "run71") != nil {
			return errors.New("the model that knew the deleted runs still counts")
		}
		return nil
	})
}

func TestRandomOutcomesFlagNothing(t *testing.T) {
	c := stack.Shared(t).Client(t)
	outcomes, random := send(c, 0, 60), rand.New(rand.NewPCG(1, 1))
	for i := range outcomes {
		outcomes[i].Value = random.IntN(2) == 0
	}
	label(c, outcomes)
	var learned apitypes.Learning
	c.Call(http.MethodPost, "/api/v1/learning", apitypes.LearningRequest{Service: "eval"}, &learned)
	if learned.Ready || learned.AUROC == nil || !strings.Contains(learned.Explanation, "flags nothing") || riskOf(c, "run0") != nil {
		t.Errorf("got %+v", learned)
	}
	if status, _ := c.Do(http.MethodPost, c.API+"/api/v1/learning", "application/json", []byte(`{"service":"typo"}`)); status != 404 {
		t.Errorf("an unknown service gets %d", status)
	}
}
