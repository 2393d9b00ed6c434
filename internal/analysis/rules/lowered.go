package rules

import (
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// lowered makes a rule's findings low where a test holds for the cited step. It is for rules that, in the middle of a
// conversation, fire as often on runs that pass as on runs that fail: `make eval` has the counts.
func lowered(
	find func(*reading) []record.Finding, where func(*reading, *conversation.Step) bool,
) func(*reading) []record.Finding {
	return func(r *reading) []record.Finding {
		findings := find(r)
		for i, f := range findings {
			if where(r, r.Steps[f.Evidence[0].Step-1]) {
				findings[i].Severity = record.Low
			}
		}
		return findings
	}
}

// talkFollows holds for a step before the last turn.
func talkFollows(r *reading, s *conversation.Step) bool { return s.Turn < r.Steps[len(r.Steps)-1].Turn }

// workFollows holds for a step that changed nothing, before the last turn that called a tool.
func workFollows(r *reading, s *conversation.Step) bool {
	return len(r.calls) > 0 && s.Turn < r.calls[len(r.calls)-1].Turn && !hasWritten(s)
}
