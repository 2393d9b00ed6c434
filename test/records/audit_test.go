package records_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/learntest"
	"github.com/synapsee/synapsee/internal/testkit/llmtest"
	"github.com/synapsee/synapsee/test/stack"
)

func TestAutomaticAuditsGoToTheRiskiestRuns(t *testing.T) {
	const runs, labelled, audits = 120, 60, 11
	trained, calls := make(chan struct{}), 0
	release := sync.OnceFunc(func() { close(trained) })
	defer release()
	model := llmtest.New(t, func(llm.Request) llmtest.Answer {
		<-trained
		calls++
		answer := llmtest.Answer{Text: `{"findings":[],"probability_of_failure":0.3}`, Usage: resolve.Tokens{Fresh: 10}}
		switch calls {
		case 1:
			answer.Text = "I cannot say."
		case audits + 1:
			answer.Usage.Fresh = 1_700_000 // which leaves only what is kept for requests
		}
		return answer
	})
	c := stack.Up(t, append(model.Flags("anthropic"), "--analyze-after=1s", "--analyze-with-model")...).Client(t)
	var outcomes apitypes.NewScores
	for i := range runs {
		random, id := rand.New(rand.NewPCG(uint64(i), 1)), fmt.Sprint("run", i)
		method := map[bool]string{true: "voucher", false: "card"}[i%3 == 0]
		run := learntest.Refund(random, learntest.Words(random, learntest.Latin, " ", 15), 5, method, "Done.")
		c.Send(otlp.Request{Signal: otlp.Traces, Body: run.RequestAs(id, map[string]string{"user.id": method})})
		if i < labelled {
			outcomes.Items = append(outcomes.Items, apitypes.NewScore{Name: "passed", Value: i%3 != 0, SessionID: id})
		}
	}
	c.AwaitIdle()
	c.Call(http.MethodPost, "/api/v1/scores", outcomes, nil)
	c.Call(http.MethodPost, "/api/v1/learning", apitypes.LearningRequest{Service: "eval"}, nil)
	var all page.List[apitypes.RecordSummary]
	awaitRecords := func(want int) {
		t.Helper()
		stack.Eventually(t, 90*time.Second, func() error {
			c.Get("/api/v1/records?limit=1000", &all)
			if len(all.Items) != want {
				return fmt.Errorf("%d records, want %d", len(all.Items), want)
			}
			return nil
		})
	}
	awaitRecords(runs) // no record waits for the model
	time.Sleep(2 * time.Second)
	release()
	awaitRecords(runs + audits + 1)

	made := all.Items[:audits+1]
	slices.Reverse(made)
	seen := map[string]bool{made[0].SessionID: true} // whose answer was of no use
	for i, r := range made[1:] {
		isSample := i == 9
		if seen[r.SessionID] || !slices.Contains(r.Checked, "instructions") || r.User != "voucher" && !isSample {
			t.Errorf("audit %d: %+v", i, r)
		}
		seen[r.SessionID] = true
	}
	time.Sleep(3 * time.Second)
	if got := len(model.Requests()); got != audits+1 {
		t.Errorf("%d calls of the model", got)
	}
	var asked apitypes.Record
	c.Call(http.MethodPost, "/api/v1/records", apitypes.AnalysisRequest{SessionID: "run1"}, &asked)
	if asked.Audit == nil {
		t.Errorf("on request: %q", asked.Notes)
	}
}
