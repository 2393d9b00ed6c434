package review

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/analysis/prompts"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// PromptVersion changes with the prompt, and with how a run is shown to the model.
const PromptVersion = "2"

//go:embed prompt.md
var prompt string

const (
	// auditReply leaves room to reason, and is within what nearly every model can write.
	auditReply = 16_000
	// droppedUnquoted is a key of Record.Dropped.
	droppedUnquoted = "quote_not_in_step"
	// maxSentence bounds, in bytes, each text that a record keeps of a reviewer's.
	maxSentence = 600
	// maxCited is as many steps as a record keeps for one finding, so the quote is in one of those.
	maxCited = 8
)

// schema is that of apitypes.Review. A model writes the fields in the order of their names, so it reasons first.
var schema = func() map[string]any {
	finding := map[string]any{
		"steps": listSchema(typeSchema("integer")), "area": enumSchema(record.ReviewedAreas),
		"severity": enumSchema([]record.Severity{record.Low, record.Medium, record.High}),
	}
	for name := range strings.FieldsSeq("quote what why fix tool section remove") {
		finding[name] = typeSchema("string")
	}
	return objectSchema(map[string]any{
		"analysis": typeSchema("string"), "findings": listSchema(objectSchema(finding)),
		"first_wrong_step": typeSchema("integer"), "probability_of_failure": typeSchema("number"),
	})
}()

// audit is what a reviewer said of a run, be it the model or one from outside.
type audit struct {
	apitypes.Audit
	run        *conversation.Conversation
	candidates []record.Finding
	unquoted   int
	firstWrong int
	// accused says that a finding of the area instructions was offered, whether or not it stands.
	accused bool
	// partial is for a part of a session, unread for a part with no usable answer, inParts for a run that was judged a
	// window at a time, and cut for shortened texts.
	partial, unread, inParts, cut bool
}

// audit has the model read the run. It gives nil if no answer was of use.
func (r Reviewer) audit(ctx context.Context, done *reading, c *conversation.Conversation, partial bool) *audit {
	limit := r.cfg.RecordTokens - done.spent // the checks' questions come first
	if r.ledger != nil {
		limit = min(limit, r.cfg.DailyTokens)
	}
	t, fits := r.newTask(prompt, schema, limit, auditReply)
	if !fits {
		done.notes = append(done.notes,
			"The model was not asked: a cap on tokens or --model-window leaves no room for the run.")
		return nil
	}
	all := layOut(c, t.room, partial)
	a := &audit{Audit: apitypes.Audit{Reviewer: r.model.Name()}, run: c, partial: partial, inParts: len(all) > 1}
	done.Windows = len(all)
	for _, w := range all {
		reply, err := r.ask(ctx, done, t, w)
		refusal, refused := errors.AsType[*llm.Error](err)
		if refused && refusal.Status == http.StatusBadRequest && t.reply > shortReply {
			t.reply = shortReply // some models refuse to be offered more than they can write
			reply, err = r.ask(ctx, done, t, w)
		}
		if err != nil {
			done.notes = append(done.notes, fmt.Sprintf(
				"The model did not read steps %d to %d: %v. The rules' findings stand.", w.first(), len(c.Steps), err))
			break
		}
		var answer apitypes.Review
		if err := decodeReply(reply, &answer, func() bool { return answer.Findings != nil }); err != nil {
			done.notes = append(done.notes, fmt.Sprintf(
				"The model's answer on steps %d to %d was of no use: %v. The rules' findings stand.",
				w.first(), w.last(), err))
			continue
		}
		done.WindowsRead++
		a.cut = a.cut || w.cut()
		a.take(answer, w.first(), w.last())
	}
	if done.WindowsRead == 0 {
		return nil
	}
	a.unread = done.WindowsRead < done.Windows
	return a
}

// take keeps the findings that quote one of the steps from first to last, which are those that the reviewer was shown.
func (a *audit) take(answer apitypes.Review, first, last int) {
	a.firstWrong = cmp.Or(a.firstWrong, answer.FirstWrongStep)
	p := answer.ProbabilityOfFailure
	if p != nil && *p >= 0 && *p <= 1 {
		a.ProbabilityOfFailure = p
	}
	texts := quotable{}
	for _, c := range answer.Findings {
		a.accused = a.accused || c.Area == record.Instructions
		steps := slices.DeleteFunc(slices.Clone(c.Steps), func(n int) bool { return n < first || n > last })
		steps = steps[:min(len(steps), maxCited)]
		quoted := func(n int) bool { return texts.has(a.run, n, c.Quote) }
		// A trim quotes the prompt instead, and the deterministic pass checks that.
		if c.Area != record.PromptRedundancy && !slices.ContainsFunc(steps, quoted) {
			a.unquoted++
			continue
		}
		f := record.Finding{
			Area: c.Area, Severity: c.Severity, Subject: c.Tool, What: english.Excerpt(c.What, maxSentence),
			Why: english.Excerpt(c.Why, maxSentence), Fix: english.Excerpt(c.Fix, maxSentence),
			Trim: &record.Trim{Section: c.Section, Remove: c.Remove},
		}
		for _, n := range steps {
			f.Evidence = append(f.Evidence, record.Citation{Step: n})
		}
		if c.Area == record.Instructions && slices.Contains(sectionsOf(a.run.Steps[steps[0]-1].Agent), c.Section) {
			f.Change = record.Change{Kind: record.ChangePrompt, Name: c.Section}
		}
		a.candidates = append(a.candidates, f)
	}
}

// sectionsOf names the sections of an agent's system prompt.
func sectionsOf(agent *conversation.Agent) (names []string) {
	prompt := prompts.Largest(agent)
	if prompt == nil {
		return nil
	}
	for _, section := range prompt.Sections {
		if section.Kind == record.SystemSection {
			names = append(names, section.Name)
		}
	}
	return names
}

// support says why the run cannot be held to its instructions, or else what the audit could not see.
func (a *audit) support() (notChecked, limit string) {
	hasPrompt := slices.ContainsFunc(a.run.Agents, func(agent *conversation.Agent) bool {
		return len(sectionsOf(agent)) > 0
	})
	hasRequest := slices.ContainsFunc(a.run.Requests, func(r conversation.Request) bool { return !r.Text.Empty() })
	if !hasPrompt && !hasRequest {
		return "The telemetry has neither a system prompt nor the user's request.", ""
	}
	var limits []string
	note := func(holds bool, text string) {
		if holds {
			limits = append(limits, text)
		}
	}
	note(!hasPrompt, "The telemetry has no system prompt, so the run was held to the request alone.")
	note(!hasRequest, "The telemetry has no request, so the run was held to the system prompt alone.")
	note(a.partial, "This is only a part of its session.")
	note(a.inParts, "The run was read in parts, each by itself.")
	note(a.unread, "Some steps were not read.")
	note(a.cut, "Long texts were cut to fit.")
	return "", strings.Join(limits, " ")
}

// conclude adds the reviewer's verdict to a record that has its findings.
func (a *audit) conclude(r *apitypes.ReviewedRecord) {
	r.Audit, r.Provenance.PromptVersion = &a.Audit, PromptVersion
	if a.unquoted > 0 {
		r.Dropped[droppedUnquoted] = a.unquoted
	}
	area := r.Areas[record.Instructions]
	if !area.Checked || a.partial || a.inParts {
		a.ProbabilityOfFailure = nil
	}
	a.FirstWrongStep = a.firstWrongIn(r.Findings)
	// A score of 100 would say that the run kept to its instructions.
	if area.Checked && *area.Score == 100 {
		switch {
		case a.unread:
			area = record.AreaResult{Reason: "Some steps were not read."}
		case a.accused:
			area = record.AreaResult{Reason: "The reviewer reported a fault here, but did not show it in the steps."}
		case likelyFailed(r.Audit) && a.FirstWrongStep == nil:
			area = record.AreaResult{Reason: "The reviewer thinks that the run failed, but showed no step at fault."}
		}
		r.Areas[record.Instructions] = area
	}
	applyVerdict(r, a.run)
}

// firstWrongIn gives the step that the reviewer named, if a finding of some weight cites it.
func (a *audit) firstWrongIn(findings []record.Finding) (step *record.Citation) {
	for _, f := range withConsequences(findings) {
		cites := slices.ContainsFunc(f.Evidence, func(c record.Citation) bool { return c.Step == a.firstWrong })
		if !cites || f.Severity == record.Low || f.Area == record.PromptRedundancy || f.Area == record.Checks {
			continue
		}
		cited := new(record.Cite(a.run.Steps[a.firstWrong-1], f.What))
		if f.Source == record.FromModel {
			return cited
		}
		step = cmp.Or(step, cited) // a rule's finding may have taken the place of the reviewer's
	}
	return step
}

func likelyFailed(a *apitypes.Audit) bool {
	return a.ProbabilityOfFailure != nil && *a.ProbabilityOfFailure >= 0.5
}

// applyVerdict lets an audit that shows its step fail a run which ended with an answer, and name the step at fault.
func applyVerdict(r *apitypes.ReviewedRecord, c *conversation.Conversation) {
	wrong, outcome := r.Audit.FirstWrongStep, &r.Reconstruction.Outcome
	if wrong == nil || wrong.Step > len(c.Steps) {
		return
	}
	if outcome.Status == record.Completed && likelyFailed(r.Audit) {
		outcome.Status = record.Failed
		outcome.Reason = fmt.Sprintf("The run ended with an answer, but its audit found it wrong from step %d.", wrong.Step)
	}
	if outcome.Status == record.Failed {
		step := c.Steps[wrong.Step-1]
		r.Fault = &record.Fault{Agent: step.Agent.Name, Step: record.Cite(step, ""), Reason: wrong.Note}
	}
}

// withConsequences lists each finding, followed by its consequences.
func withConsequences(findings []record.Finding) (all []record.Finding) {
	for _, f := range findings {
		all = append(append(all, f), withConsequences(f.Consequences)...)
	}
	return all
}
