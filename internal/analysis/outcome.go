package analysis

import (
	"cmp"
	"slices"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// outcome judges by how the last turn ended, and by the findings since the last turn in which anything was done.
func outcome(s *conversation.Conversation, findings []record.Finding) record.Outcome {
	if len(s.Steps) == 0 {
		return record.Outcome{Status: record.Unknown, Reason: "The telemetry has no model call and no tool call."}
	}
	last := s.Steps[len(s.Steps)-1]
	root := last.Run.Root()
	answer := root.Answer
	if last.Answers() {
		answer = last.Said
	}
	o := record.Outcome{Status: record.Failed, Answer: english.Excerpt(answer.Body, 600)}
	// Talk alone, such as a closing thanks, mends nothing.
	deciding := last.Turn
	for _, step := range s.Steps {
		if step.Works() {
			deciding = step.Turn
		}
	}
	severe := slices.IndexFunc(findings, func(f record.Finding) bool {
		return f.Severity == record.High && f.Area != record.PromptRedundancy && s.Steps[f.Evidence[0].Step-1].Turn >= deciding
	})
	switch {
	case last.Failed && (root.Failed || answer.Empty()):
		o.Reason = "The last step, a call of " + cmp.Or(last.Name, "the model") + ", failed: " + english.Quote(cmp.Or(last.Error, "no message"))
	case root.Failed:
		o.Reason = "The run of " + root.Agent.Name + " ended with an error."
	case severe >= 0:
		o.Reason = findings[severe].Title + "."
	case !answer.Empty():
		o.Status, o.Reason = record.Completed, "The run ended with an answer. Whether the answer is right is not checked."
	case last.Kind == conversation.ModelCall && len(last.Calls) == 0:
		o.Status, o.Reason = record.Completed, "The run ended with a model call that asked for no tool. Its text is not in the telemetry."
	default:
		o.Status, o.Reason = record.Unknown, "The run ends without an answer: it may still be going."
	}
	return o
}
