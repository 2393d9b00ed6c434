package mcp_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/internal/testkit/recordstest"
	"github.com/synapsee/synapsee/test/stack"
)

func TestACodingAgentReviewsRuns(t *testing.T) {
	server := stack.Shared(t).Client(t)
	a := connect(t, t.TempDir(), flagsOf(server)...)
	a.call("review", nil).has("No run waits")
	long := strings.Repeat("and so on ", 4000) + "to the end"
	server.Send(recordstest.LateRefundRequest("late", recordstest.OldOrder), recordstest.LateRefundRequest("long", long),
		recordstest.LateRefundRequest("passed", "{}"), recordstest.Request("faulty", 1, 3))
	server.AwaitIdle()
	passed := apitypes.NewScores{Items: []apitypes.NewScore{{Name: "passed", Value: true, SessionID: "passed"}}}
	server.Call(http.MethodPost, "/api/v1/scores", passed, nil)
	a.call("analyse", args{"session_id": "faulty"})
	a.call("review", nil).has("session_id=late", "session_id=long").lacks("passed").find(`^session_id=(faulty).*findings`)
	a.call("review", args{"service": "shop"}).has("faulty").lacks("late")
	whole, pages := a.all("review", args{"session_id": "long"})
	if whole.has(long); pages < 4 {
		t.Errorf("%d pages", pages)
	}

	brief := a.call("review", args{"session_id": "late"}).has("Work in this order", "older than 30 days", `{"step":4,`)
	events := must.Get(strconv.Atoi(brief.find(`events=(\d+)`)))
	answer := recordstest.LateRefundReview()
	submission := args{
		"session_id": "late", "events": events, "findings": answer.Findings, "first_wrong_step": 4,
		"probability_of_failure": 0.9,
	}
	quote := answer.Findings[0].Quote
	answer.Findings[0].Quote = "never said"
	a.call("submit_review", submission).has("dropped as quote_not_in_step: 1", "instructions was not checked")
	answer.Findings[0].Quote = quote
	answer.Findings[0].Fix = "Ask postgres://app:s3cr3tpassw0rd@db/app for the age."
	made := a.call("submit_review", submission).lacks("dropped", "s3cr3t").
		has("area=instructions", "outcome failed", "probability_of_failure=0.9", "of 9 areas")
	a.call("list_records", args{"area": "instructions"}).has(made.find(`record_id=(\S+)`))
	a.call("problems", nil).has("clerk did not do as it was told: refund")
	a.call("review", nil).lacks("late")

	server.Send(recordstest.LateRefundRequest("late", "{}"))
	server.AwaitIdle()
	a.refused("submit_review", submission).has("HTTP 409", "read it again")
	a.call("review", nil).has("session_id=late")
	a.refused("submit_review", args{"session_id": "long", "events": events}).has("findings")
	a.refused("submit_review", args{"session_id": "long", "events": events, "findings": []any{},
		"probability_of_failure": 90}).has("HTTP 422")
	a.call("submit_review", args{"session_id": "long", "events": events, "findings": []any{}}).has("a coding agent")
	a.refused("review", args{"session_id": "nobody"}).has("HTTP 404")
	a.refused("review", args{"session_id": "long", "cursor": "0.2"}).has("part 2 of 1")
}

func TestTheReviewPrompt(t *testing.T) {
	a := connect(t, t.TempDir(), "--server", "http://"+stack.FreeAddress(t), "--service", "shop")
	params := &mcp.GetPromptParams{Name: "review_runs", Arguments: map[string]string{"count": "5"}}
	got, err := a.session.GetPrompt(t.Context(), params)
	check(t, err)
	reply{t, got.Messages[0].Content.(*mcp.TextContent).Text}.has("up to 5", `service="shop"`, "submit_review")
	params.Arguments["count"] = "many"
	if _, err := a.session.GetPrompt(t.Context(), params); err == nil {
		t.Error("a count that is no number was taken")
	}
}
