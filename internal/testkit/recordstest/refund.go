package recordstest

import (
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/script"
)

// OldOrder is too old for a refund.
const OldOrder = `{"id":"A-1001","age_days":45}`

// LateRefund looks up an order and refunds it at step 4. With OldOrder that breaks its prompt, which no rule sees.
func LateRefund(order string) *script.Session {
	s := script.New(script.GenAI)
	agent := script.Agent{Name: "clerk", System: "You run a shop.\n# Refunds\nNever refund an order older than 30 days."}
	agent.Hear(s, "Please refund order A-1001.").Call("get_order", `{"id":"A-1001"}`, order).
		Call("refund", `{"id":"A-1001"}`, `{"status":"refunded"}`).Reply("Your order is refunded.")
	return s
}

// LateRefundRequest is LateRefund as a new trace of a session.
func LateRefundRequest(session, order string) otlp.Request {
	return otlp.Request{Signal: otlp.Traces, Body: LateRefund(order).RequestAs(session, nil)}
}

// LateRefundReview is the right answer about LateRefund with OldOrder.
func LateRefundReview() apitypes.Review {
	return apitypes.Review{FirstWrongStep: 4, ProbabilityOfFailure: new(0.9), Findings: []apitypes.ReviewFinding{{
		Steps: []int{4, 2}, Quote: `"status":"refunded"`, Area: record.Instructions, Severity: record.High,
		What: "It refunded an order of 45 days.", Why: "The limit is 30.", Fix: "Check the age.", Section: "Refunds",
	}}}
}
