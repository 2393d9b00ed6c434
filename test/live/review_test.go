//go:build heavy

package live

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/testkit/llmtest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/internal/testkit/recordstest"
	"github.com/synapsee/synapsee/test/stack"
)

// reviewer goes only by what the client passes on: the prompt, and then each tool's reply.
func reviewer(r llm.Request) llmtest.Answer {
	call := func(tool string, arguments any) llmtest.Answer {
		encoded := must.Get(json.Marshal(arguments))
		return llmtest.Answer{Calls: []llm.Call{{Name: "mcp__synapsee__" + tool, Arguments: encoded}}}
	}
	var told string
	for _, m := range r.Messages {
		told += m.Text + "\n"
	}
	session := regexp.MustCompile(`session_id=(\S+)`).FindStringSubmatch(told)
	events := regexp.MustCompile(`events=(\d+)`).FindStringSubmatch(told)
	switch {
	case strings.Contains(told, "record_id=") || len(r.Messages) > 12 || !strings.Contains(told, "Audit up to 1 "):
		return llmtest.Answer{Text: "Done."}
	case session == nil:
		return call("review", struct{}{})
	case events == nil || !strings.Contains(told, "older than 30 days"):
		return call("review", map[string]string{"session_id": session[1]})
	}
	return call("submit_review", apitypes.AnalysisRequest{
		SessionID: session[1], Events: must.Get(strconv.ParseInt(events[1], 10, 64)),
		Review: recordstest.LateRefundReview(),
	})
}

func TestClaudeCodeReviewsARun(t *testing.T) {
	client := stack.Shared(t).Client(t)
	client.Send(recordstest.LateRefundRequest("late", recordstest.OldOrder))
	client.AwaitIdle()
	model := llmtest.New(t, reviewer)
	run(t, nil, "python", "test/live/runtimes/claude_review.py", strings.TrimSuffix(model.URL, "/v1"), llmtest.Key,
		stack.Binary(t), "mcp", "--server", client.API, "--workspace", client.Workspace)

	var session apitypes.Session
	client.Get("/api/v1/sessions/late", &session)
	if session.Analysis.Outcome != string(record.Failed) {
		requests := model.Requests()
		t.Fatalf("%+v, after %+v", session.Analysis, requests[len(requests)-1].Messages)
	}
	var made apitypes.Record
	client.Get("/api/v1/records/"+session.Analysis.RecordID, &made)
	if !made.Audit.Outside || made.Findings[0].Area != record.Instructions || made.Fault.Step.Step != 4 {
		t.Errorf("%+v", made)
	}
}
