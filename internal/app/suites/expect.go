package suites

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/app/scores"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/text"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/pricing"
)

// observed is what an attempt's sessions have shown so far.
type observed struct {
	problems []knownProblem
	tools    map[string]bool
	// answer is the last session's.
	answer string
	// outcomes has each session's.
	outcomes []record.Outcome
}

// add takes a session. scored is the outcome that its scores give, if any.
func (o *observed) add(v *verdict, r *findings.Record, c *conversation.Conversation, scored string) {
	for _, step := range c.Steps {
		if step.IsCall() {
			o.tools[step.Name] = true
		}
	}
	o.answer = strings.Clone(c.Answer().Body)
	outcome := r.Reconstruction.Outcome
	if scored != "" {
		outcome.Status, outcome.Reason = record.Status(scored), "Its score says so."
	}
	told := false // that the outcome is a check's doing
	all := slices.Clone(r.Findings)
	for _, f := range r.Findings {
		all = append(all, f.Consequences...)
	}
	for _, f := range all {
		if f.Area == record.Checks {
			v.fail("The check %s matches: %s.", f.Rule, strings.TrimSuffix(f.Title, "."))
			told = told || outcome.Reason == f.Title+"."
		}
	}
	if !told {
		o.outcomes = append(o.outcomes, outcome)
	}
	for _, failure := range r.CheckErrors {
		v.fail("The check %s could not be decided: %s", failure.Check, failure.Message)
	}
	for _, p := range o.problems {
		switch {
		case slices.ContainsFunc(all, func(f record.Finding) bool { return f.Fingerprint == p.fingerprint }):
			v.fail("The problem %s occurs: %s.", p.fingerprint, cmp.Or(p.title, "see the run's record"))
		case p.rule != "" && !r.LookedFor(p.rule, p.area):
			v.fail("Whether the problem %s occurs is not known: its rule could not be applied.", p.fingerprint)
		}
	}
}

// conclude applies what is expected of the sessions together.
func (o *observed) conclude(v *verdict, expected apitypes.Expected) {
	o.concludeOutcome(v, expected.Outcome)
	for _, tool := range expected.ToolsCalled {
		if !o.tools[tool] {
			v.fail("%s was not called.", tool)
		}
	}
	for _, tool := range expected.ToolsNotCalled {
		if o.tools[tool] {
			v.fail("%s was called.", tool)
		}
	}
	if o.answer == "" && len(expected.AnswerContains)+len(expected.AnswerLacks) > 0 {
		v.fail("The telemetry has no answer to look in.")
		return
	}
	answer := text.Folded(o.answer)
	has := func(part string) bool { return strings.Contains(answer, text.Folded(part)) }
	for _, text := range expected.AnswerContains {
		if !has(text) {
			v.fail("The answer lacks %s.", english.Quote(text))
		}
	}
	for _, text := range expected.AnswerLacks {
		if has(text) {
			v.fail("The answer has %s.", english.Quote(text))
		}
	}
}

func (o *observed) concludeOutcome(v *verdict, expected string) {
	if expected == apitypes.AnyOutcome {
		return
	}
	failed := slices.ContainsFunc(o.outcomes, func(o record.Outcome) bool { return o.Status == record.Failed })
	for _, outcome := range o.outcomes {
		switch {
		case expected == string(record.Failed) && failed:
		case outcome.Status == record.Unknown:
			v.await("How the run ended is not known. %s", outcome.Reason)
		case string(outcome.Status) != expected:
			v.fail("The run %s. %s", outcome.Status, outcome.Reason)
		}
	}
}

// holdLimits gives the time from the run's first span to its last, and its cost if all of that is known.
func (s Suites) holdLimits(
	v *verdict, expected apitypes.Expected, found []*sessions.Whole,
) (milliseconds float64, usd *float64) {
	var bill pricing.Bill
	var end int64
	for _, w := range found {
		end = max(end, w.End)
		for _, unit := range w.Units {
			bill.AddAll(s.Records.Prices, &unit.Summary)
		}
	}
	milliseconds = apitypes.Milliseconds(end - found[0].Start)
	if expected.MaxDurationMS > 0 && milliseconds > expected.MaxDurationMS {
		v.fail("It took %.0f ms, over the limit of %g.", milliseconds, expected.MaxDurationMS)
	}
	if cost := bill.Cost(); cost.Unpriced == 0 {
		usd = cost.USD
	}
	switch {
	case expected.MaxCostUSD == 0:
	case usd == nil:
		v.fail("Its cost is not known, and there is a limit of $%g.", expected.MaxCostUSD)
	case *usd > expected.MaxCostUSD:
		v.fail("It cost $%.4g, over the limit of $%g.", *usd, expected.MaxCostUSD)
	}
	return milliseconds, usd
}

// holdScores applies the expected scores, and gives the real outcome of each session that has one.
func (s Suites) holdScores(
	ctx context.Context, v *verdict, expected apitypes.Expected, found []*sessions.Whole,
) (scored map[string]string, err error) {
	for _, text := range expected.Scores {
		condition, err := scores.ParseCondition(text)
		if err != nil {
			return nil, err
		}
		met, err := s.scores().Verdicts(ctx, found, condition, v.since)
		if err != nil {
			return nil, err
		}
		if len(met) == 0 {
			v.await("No score came that says whether %s.", condition)
		}
		for _, passed := range met {
			if !passed {
				v.fail("The score does not meet %s.", condition)
			}
		}
	}
	return s.realOutcomes(ctx, found, v.since)
}

func (s Suites) realOutcomes(
	ctx context.Context, found []*sessions.Whole, since time.Time,
) (map[string]string, error) {
	condition, err := s.scores().Outcome(ctx)
	if err != nil {
		return nil, err
	}
	met, err := s.scores().Verdicts(ctx, found, condition, since)
	scored := map[string]string{}
	for session, passed := range met {
		scored[session] = map[bool]string{true: string(record.Completed), false: string(record.Failed)}[passed]
	}
	return scored, err
}
