package review_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/app/review"
	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/testkit/llmtest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/internal/testkit/recordstest"
)

func refund(order string) *conversation.Conversation {
	return must.Get(recordstest.LateRefund(order).Conversation())
}

// audited gives the record of the model's answer, and checks that the same answer from outside gives the same.
func audited(t *testing.T, answer apitypes.Review, o review.Options) apitypes.ReviewedRecord {
	t.Helper()
	server := llmtest.New(t, llmtest.InTurn(llmtest.Answer{Text: string(must.Get(json.Marshal(answer)))}))
	r := reviewer(roomy, server.Config("anthropic"), new(ledger))
	o.WithModel = true
	got := r.Analyze(t.Context(), refund(recordstest.OldOrder), o)
	o.Outside = &review.Submission{Review: answer}
	outside := r.Analyze(t.Context(), refund(recordstest.OldOrder), o)
	kept := r.Analyze(t.Context(), refund(recordstest.OldOrder), review.Options{Earlier: &got})
	if diff := cmp.Diff(got.Record, outside.Record); diff != "" || outside.Model != nil || !outside.Audit.Outside {
		t.Errorf("from outside: %+v %s", outside.Audit, diff)
	}
	kept.Dropped = got.Dropped
	if diff := cmp.Diff(got.Record, kept.Record) + cmp.Diff(got.Audit, kept.Audit); diff != "" {
		t.Errorf("in a later record: %s", diff)
	}
	return got
}

func TestAnAuditFailsARunThatBrokeItsInstructions(t *testing.T) {
	rules := review.Reviewer{}.Analyze(t.Context(), refund(recordstest.OldOrder), review.Options{})
	_, has := rules.Areas[record.Instructions]
	if has || rules.Audit != nil || rules.Reconstruction.Outcome.Status != record.Completed {
		t.Fatalf("by the rules alone: %+v", rules)
	}
	got := audited(t, recordstest.LateRefundReview(), review.Options{})
	f := got.Findings[0]
	found := []any{
		f.Area, f.Subject, f.Change.Name, *got.Areas[record.Instructions].Score, *got.Audit.ProbabilityOfFailure,
		got.Audit.FirstWrongStep.Step, got.Fault.Step.Step, got.Reconstruction.Outcome.Status, *got.Score < *rules.Score,
	}
	want := []any{record.Instructions, "refund", "Refunds", 60, 0.9, 4, 4, record.Failed, true}
	if diff := cmp.Diff(want, found); diff != "" {
		t.Error(diff)
	}
	clean := audited(t, apitypes.Review{Findings: []apitypes.ReviewFinding{}}, review.Options{})
	if *clean.Areas[record.Instructions].Score != 100 || *clean.Score != *rules.Score || clean.Fault != nil {
		t.Errorf("with no findings: %+v", clean)
	}
}

func TestWhatAnAuditDoesNotShowIsNotKnown(t *testing.T) {
	for name, spoil := range map[string]func(*apitypes.Review){
		"a made-up quote": func(r *apitypes.Review) { r.Findings[0].Quote = "never said" },
		"no such step":    func(r *apitypes.Review) { r.Findings[0].Steps, r.FirstWrongStep = []int{-1, 0, 99}, 99 },
		"no fix":          func(r *apitypes.Review) { r.Findings[0].Fix = "" },
		"no finding":      func(r *apitypes.Review) { r.Findings = r.Findings[:0] },
	} {
		answer := recordstest.LateRefundReview()
		spoil(&answer)
		got := audited(t, answer, review.Options{})
		if got.Areas[record.Instructions].Checked || got.Audit.FirstWrongStep != nil ||
			got.Reconstruction.Outcome.Status != record.Completed {
			t.Errorf("%s: %+v", name, got)
		}
	}
	answer := recordstest.LateRefundReview()
	part := audited(t, answer, review.Options{Partial: true})
	if part.Audit.ProbabilityOfFailure != nil || !strings.Contains(part.Areas[record.Instructions].Limit, "only a part") {
		t.Errorf("of a part: %+v", part)
	}
	answer.ProbabilityOfFailure = new(90.0)
	if p := audited(t, answer, review.Options{}).Audit.ProbabilityOfFailure; p != nil {
		t.Errorf("a probability of %v", *p)
	}
}

func TestARunIsShownWholeWhereItFits(t *testing.T) {
	for _, c := range []struct {
		rows  int
		whole bool
	}{{4000, true}, {100_000, false}} {
		var order strings.Builder
		for i := range c.rows {
			fmt.Fprintf(&order, "row %d is fine\n", i)
		}
		server := llmtest.New(t, llmtest.InTurn(llmtest.Answer{Text: `{"findings":[],"probability_of_failure":0}`}))
		got := reviewer(roomy, server.Config("openai"), new(ledger)).
			Analyze(t.Context(), refund(order.String()+"The end."), review.Options{WithModel: true})
		sent := server.Requests()[0]
		text := sent.Messages[0].Text
		isWhole := strings.Count(text, "is fine") == c.rows
		if isWhole != c.whole || !strings.Contains(text, "The end.") || !strings.Contains(text, "older than 30 days") {
			t.Errorf("%d rows were sent as %d bytes", c.rows, len(text))
		}
		area := got.Areas[record.Instructions]
		if sent.MaxTokens != 16_000 || got.Audit.ProbabilityOfFailure == nil || (area.Limit == "") != c.whole {
			t.Errorf("%d rows, a reply of %d tokens: %+v %+v", c.rows, sent.MaxTokens, got.Audit, area)
		}
	}
}

func TestARunThatIsReadInPartsHasNoProbability(t *testing.T) {
	server := llmtest.New(t, llmtest.InTurn(llmtest.Answer{Text: `{"findings":[],"probability_of_failure":0}`}))
	small := server.Config("openai")
	small.Window = 4096
	got := reviewer(roomy, small, new(ledger)).Analyze(t.Context(), run(t, 40), review.Options{WithModel: true})
	if got.Model.WindowsRead != 1 || got.Audit.ProbabilityOfFailure != nil || got.Areas[record.Instructions].Checked {
		t.Errorf("%+v %+v %+v", got.Model, got.Audit, got.Areas)
	}
}

func TestAModelWithShortRepliesIsAskedAgain(t *testing.T) {
	server := llmtest.New(t, func(r llm.Request) llmtest.Answer {
		if r.MaxTokens > 8192 {
			return llmtest.Answer{Status: 400, Text: "max_tokens is too large"}
		}
		return llmtest.Answer{Text: `{"findings":[]}`}
	})
	got := reviewer(roomy, server.Config("openai"), new(ledger)).
		Analyze(t.Context(), run(t, 1), review.Options{WithModel: true})
	if got.Audit == nil || got.Notes != nil {
		t.Errorf("%q", got.Notes)
	}
}
