package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/analysis/shell"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// cutOffReplies finds a reply that its limit on tokens ended.
func cutOffReplies(r *reading) (findings []record.Finding) {
	for _, s := range r.Steps {
		if !s.CutOff || s.Failed {
			continue
		}
		goesOn := slices.ContainsFunc(r.after(s), func(next *conversation.Step) bool {
			return next.Kind == conversation.ModelCall && next.Run == s.Run && !next.Aside()
		})
		severity, sequel := record.Medium, "It was passed on as it was."
		switch {
		case goesOn:
			severity, sequel = record.Low, "Another model call followed."
		case r.Ending() == s:
			severity, sequel = record.High, "The run ended there."
		}
		length := ""
		if tokens := s.Tokens.Generated(); tokens > 0 {
			length = fmt.Sprintf(" after %d tokens", tokens)
		}
		agent := s.Agent.Name
		findings = append(findings, record.Finding{
			Severity: severity, Agent: agent, Stake: r.stakeOf(s),
			Title: fmt.Sprintf("A reply of %s is cut off by its length limit", agent),
			What: fmt.Sprintf("%s stopped%s because it reached its limit on tokens, not because it had finished. %s",
				cmp.Or(s.Name, "The model"), length, sequel),
			Why: "The rest of the answer, or of a tool's arguments, is missing, and no error says so.",
			Fix: fmt.Sprintf("Raise the limit on output tokens of %s, which reasoning counts against too, or ask for "+
				"less. Check the finish reason, and continue a reply that is cut off.", agent),
			Evidence: cite(record.Cite(s, "the reply")),
			Change:   record.Change{Kind: record.ChangeCapability, Name: "output limit"},
		})
	}
	return findings
}

// failedLastChecks finds a run that ended although its last test or build had failed.
func failedLastChecks(r *reading) []record.Finding {
	if len(r.calls) == 0 || !r.hasEnded() {
		return nil
	}
	lastTurn := r.calls[len(r.calls)-1].Turn
	for _, call := range slices.Backward(r.calls[max(0, len(r.calls)-reach):]) {
		if call.Turn != lastTurn {
			return nil
		}
		command := shell.CommandOf(call)
		if call.Denied || command.Kind == shell.Other {
			continue
		}
		sign := command.Failure(call)
		if command.Kind == shell.Program && sign != "" {
			continue
		}
		if sign == "" || call.Span.Unfinished() {
			return nil
		}
		// With nothing else done, the check may be all that was asked for.
		agent, severity := call.Agent.Name, record.Medium
		if len(r.calls) == 1 {
			severity = record.Low
		}
		return []record.Finding{{
			Severity: severity, Agent: agent, Stake: r.stakeOfTurn(call),
			Title: fmt.Sprintf("%s stops while a test or a build is failing", agent),
			What: fmt.Sprintf("The last check of %s, %s, failed (%s). No test or build followed before the run ended.",
				agent, english.Quote(command.Text), english.Excerpt(sign, 120)),
			Why: "Nothing shows that the work is sound, and the last evidence says that it is not.",
			Fix: fmt.Sprintf("Tell %s to run the check again after its last change, and to finish only once it passes "+
				"or it has said why it cannot. A hook that runs the check at the end enforces that.", agent),
			Evidence: cite(record.Cite(call, "the failed check"),
				record.Cite(conversation.LastOf(r.Steps), "the last step")),
			Change: inPrompt(),
		}}
	}
	return nil
}

// hasEnded is false while the agent may still be at work.
func (r *reading) hasEnded() bool {
	last := conversation.LastOf(r.Steps)
	if root := last.Run.Root().Span; root != nil && !root.Derived && !root.Placeholder {
		return true
	}
	return last.Kind == conversation.ModelCall && last.Run.Parent == nil && last.Answers()
}
