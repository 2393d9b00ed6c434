package rules

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// crashes finds an error that ended a run, and came from neither a tool nor a model.
func crashes(r *reading) (findings []record.Finding) {
	for _, s := range r.Steps {
		if s.Kind != conversation.Crash {
			continue
		}
		agent, place, kind := s.Agent.Name, s.Name, strings.Clone(s.Span.Reported().ErrorType)
		title := fmt.Sprintf("%s crashes", agent)
		if place != agent {
			title += " in " + place
		}
		if kind != "" {
			title += " with " + kind
		}
		findings = append(findings, record.Finding{
			Severity: record.High, Agent: agent, Subject: strings.TrimSpace(place + " " + kind), Title: title,
			What: fmt.Sprintf("%s failed (%s). Nothing caught the error, and the run ended there.",
				place, typedErrorOf(s)),
			Why: "The user gets no result, and the work so far is lost.",
			Fix: fmt.Sprintf("Open the span of %s, which has the error in full, and mend its cause. "+
				"If that can happen again, catch the error there and give the user an answer.", place),
			Evidence: cite(record.Cite(s, "where it failed")),
			Change:   record.Change{Kind: record.ChangeCapability, Name: place},
			Stake:    r.stakeOfTurn(s),
		})
	}
	return findings
}

// typedErrorOf adds the type to a message that says little without it, such as a KeyError's.
func typedErrorOf(s *conversation.Step) string {
	kind := s.Span.Reported().ErrorType
	if kind == "" || strings.Contains(english.Headline(s.Error), kind) {
		return errorOf(s)
	}
	return kind + ", " + errorOf(s)
}

// fatalErrors finds a call whose error ended a turn before any answer.
func fatalErrors(r *reading) (findings []record.Finding) {
	for _, s := range r.Steps {
		if s.Kind == conversation.Crash || !s.Fatal && !r.endsTurn(s) {
			continue
		}
		agent, subject, change := s.Agent.Name, cmp.Or(s.Name, "a handoff"), inTool(s.Name)
		fix := fmt.Sprintf("Catch the errors of %s and return them to the model as a result, "+
			"so that %s can try another way or explain.", subject, agent)
		if s.Kind == conversation.ModelCall {
			subject, change = "the model", record.Change{Kind: record.ChangeCapability, Name: "model fallback"}
			fix = fmt.Sprintf("Give %s retries with a longer backoff or a fallback model, and a reply for when both fail.",
				agent)
		}
		findings = append(findings, record.Finding{
			Severity: record.High, Agent: agent, Subject: subject,
			Title: fmt.Sprintf("An error of %s ends the run of %s", subject, agent),
			What: fmt.Sprintf("A call of %s failed (%s), and the turn ended there without an answer.",
				subject, typedErrorOf(s)),
			Why: "The user gets no result, and the work so far is lost.",
			Fix: fix, Evidence: cite(record.Cite(s, "the last step")), Change: change, Stake: r.stakeOfTurn(s),
		})
	}
	return findings
}

// endsTurn is for a failed call in a run that its runtime does not mark as failed.
func (r *reading) endsTurn(s *conversation.Step) bool {
	root := s.Run.Root()
	if !s.Failed || s.Denied || len(r.after(s)) > 0 {
		return false
	}
	if root.Failed && !root.Crashed() || s.Span.Unfinished() || s.Span.Reported().NeverFatal {
		return false
	}
	if s.Kind == conversation.ModelCall {
		// A runtime may take what the model had written so far for the answer.
		return (root.Answer.Empty() || root.Answer == s.Said) && !s.Span.Caught()
	}
	// Until the run's own span has come, its model may still be at work on the error.
	ended := root.Span != nil && !root.Span.Derived && root.Span != s.Span
	return root.Answer.Empty() && (root.Failed || ended && s.N == len(r.Steps))
}
