package review

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"

	"github.com/synapsee/synapsee/internal/analysis/checks"
	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

//go:embed question.md
var questionPrompt string

var answerSchema = objectSchema(map[string]any{
	"answer": enumSchema([]string{"yes", "no", "unknown"}),
	"steps": listSchema(objectSchema(map[string]any{
		"step":  typeSchema("integer"),
		"quote": typeSchema("string"), "reason": typeSchema("string"),
	})),
})

var scopes = map[apitypes.CheckScope]string{
	apitypes.EachSession:   "about the run as a whole",
	apitypes.EachToolCall:  "about each tool call by itself; answer yes if it is true of any",
	apitypes.EachModelCall: "about each model call by itself; answer yes if it is true of any",
}

// Asking says which of the checks that have a question are put to the model.
type Asking int

const (
	AskNone Asking = iota
	// AskSampled is for those whose sample has the session.
	AskSampled
	AskAll
)

// Includes tells whether a question is asked of a session.
func (a Asking) Includes(question *checks.Check, session string) bool {
	return a == AskAll || a == AskSampled && question.Samples(session)
}

// Ask puts one check's question to the model, within the caps of one record and of the day.
func (r Reviewer) Ask(ctx context.Context, s checks.Session, question *checks.Check) checks.Result {
	return r.answer(ctx, new(reading), s, question)
}

func (r Reviewer) answer(ctx context.Context, done *reading, s checks.Session, question *checks.Check) checks.Result {
	result := checks.Result{Check: question}
	if err := r.answerWindows(ctx, done, s, &result); err != nil {
		result.Fail(nil, 1, err.Error())
	}
	return result
}

func (r Reviewer) answerWindows(ctx context.Context, done *reading, s checks.Session, result *checks.Result) error {
	if r.model == nil {
		return errors.New("no model is configured")
	}
	if len(s.Read().Steps) == 0 {
		return errors.New("the telemetry has no model call and no tool call")
	}
	asked := fmt.Sprintf("%s\nThe run has %d steps.", questionPrompt, len(s.Steps))
	if s.Partial {
		asked += " It is only a part of a longer session."
	}
	asked += fmt.Sprintf(" The question is %s:\n%s\n", scopes[result.Check.Each], result.Check.Ask)
	t, fits := r.newTask(asked, answerSchema, r.cfg.RecordTokens, shortReply)
	if !fits {
		return errors.New("--analyze-record-tokens or --model-window leaves no room for the run")
	}
	matched := map[int]bool{} // windows overlap
	for _, w := range windows(s.Conversation, min(t.room, maxWindow), "") {
		reply, err := r.ask(ctx, done, t, w)
		if err != nil {
			return fmt.Errorf("the model gave no answer: %w", err)
		}
		var got answer
		if err := decodeReply(reply, &got, func() bool { return got.Answer != "" }); err != nil {
			return fmt.Errorf("the model's answer was of no use: %w", err)
		}
		if err := got.take(s.Conversation, w, matched, result); err != nil {
			result.Fail(nil, 1, err.Error())
		}
		if result.Check.Each == apitypes.EachSession && len(matched) > 0 {
			result.Findings[0].Occurrences = 1
			break
		}
	}
	return nil
}

// answer is what the model writes about one window.
type answer struct {
	Answer string
	Steps  []struct {
		Step          int
		Quote, Reason string
	}
}

// take keeps the steps that the model was shown, that it quotes, and that are of the check's kind.
func (a answer) take(c *conversation.Conversation, w window, matched map[int]bool, result *checks.Result) error {
	if a.Answer == "no" {
		return nil
	}
	if a.Answer != "yes" {
		return errors.New("the model could not tell from the telemetry")
	}
	err := errors.New("the model answered yes, but quoted no step that shows it")
	texts := quotable{}
	for _, cited := range a.Steps {
		if cited.Step < w.first() || cited.Step > w.last() || !texts.has(c, cited.Step, cited.Quote) {
			continue
		}
		step, each := c.Steps[cited.Step-1], result.Check.Each
		if each == apitypes.EachToolCall && !step.IsCall() ||
			each == apitypes.EachModelCall && step.Kind != conversation.ModelCall {
			continue
		}
		err = nil
		if !matched[step.N] {
			matched[step.N] = true
			result.Match(step, english.Excerpt(cited.Reason, maxSentence))
		}
	}
	return err
}

// answered gives what an earlier record of the same events says to a question, unless that has changed.
func answered(earlier *apitypes.ReviewedRecord, c *conversation.Conversation, q *checks.Check) (checks.Result, bool) {
	result := checks.Result{Check: q}
	if !HasAnswer(earlier, q) {
		return result, false
	}
	moved := func(cited record.Citation) bool {
		return cited.Step > len(c.Steps) || c.Steps[cited.Step-1].Span.ID.String() != cited.SpanID
	}
	for _, f := range earlier.Findings {
		if f.Area != record.Checks || f.Rule != q.ID {
			continue
		}
		if slices.ContainsFunc(f.Evidence, moved) {
			return result, false
		}
		result.Findings = append(result.Findings, q.Word(f))
	}
	return result, true
}

// HasAnswer tells whether a record, which may be nil, has the answer to a question as it is now.
func HasAnswer(r *apitypes.ReviewedRecord, question *checks.Check) bool {
	return r != nil && r.Rules[record.CheckKey(question.ID)] == question.Version
}
