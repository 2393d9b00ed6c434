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
	last := conversation.LastOf(s.Steps)
	root := last.Run.Root()
	answer := s.Answer()
	o := record.Outcome{Status: record.Failed, Answer: english.Excerpt(answer.Body, 600)}
	deciding := decidingFrom(s.Steps)
	var severe, fatal *record.Finding
	for i, f := range findings {
		decides := func(c record.Citation) bool { return c.Step >= deciding }
		if f.Severity != record.High || f.Area.IsWaste() || !slices.ContainsFunc(f.Evidence, decides) {
			continue
		}
		severe = cmp.Or(severe, &findings[i])
		if endsRun(f) || slices.ContainsFunc(f.Consequences, endsRun) {
			fatal = &findings[i]
		}
	}
	o.Crashed = fatal != nil || root.Crashed()
	switch message := english.Quote(cmp.Or(english.Headline(last.Error), "no message")); {
	case o.Crashed && last.Kind == conversation.Crash:
		o.Reason, o.Answer = "The run crashed in "+last.Name+": "+message, ""
	case o.Crashed && last.Failed:
		o.Reason = "The last step, a call of " + cmp.Or(last.Name, "the model") + ", failed: " + message
	case root.Crashed():
		o.Reason = "The run of " + root.Agent.Name + " ended with an error."
	case severe != nil:
		o.Reason = cmp.Or(fatal, severe).Title + "."
	case last.Kind == conversation.Guardrail && last.Denied:
		o.Status, o.Reason, o.Answer = record.Unknown, "The guardrail "+last.Name+" stopped the run.", ""
	case s.Ending().CutOff && !last.Failed:
		o.Status, o.Reason = record.Unknown, "The last reply was cut off by its length limit."
	case last.Span.Unfinished():
		o.Status, o.Reason, o.Answer = record.Unknown, "The run was cancelled or cut off before its end.", ""
	case last.Failed && last.Kind == conversation.ModelCall && answer == last.Said, root.Failed:
		o.Status, o.Answer = record.Unknown, ""
		o.Reason = "An error was caught, and what came of it is not in the telemetry."
	case !answer.Empty():
		o.Status, o.Reason = record.Completed, "The run ended with an answer. Whether the answer is right is not checked."
	case last.Verbatim.Reasoning != "" && len(last.Calls) == 0:
		o.Status, o.Reason = record.Unknown, "The last model call has reasoning, but no answer."
	case last.Kind == conversation.ModelCall && len(last.Calls) == 0 && last.Tokens.Generated() > 0 && !last.Failed:
		o.Status, o.Reason = record.Completed,
			"The run ended with a model call that asked for no tool. "+whyNoText(last)
	default:
		o.Status, o.Reason = record.Unknown, "The run ends without an answer: it may still be going."
	}
	return o
}

// whyNoText says that a reply is missing only if nothing in its events looks like one.
func whyNoText(call *conversation.Step) string {
	if call.Redacted {
		return "Its text was left out, by a setting of the runtime or of Synapsee."
	}
	if place := call.Span.PlaceOfReply(); place != "" {
		return "Synapsee could not read its text, which may be in " + place + "."
	}
	return "Its text is not in the telemetry."
}

// decidingFrom gives the first step of the last turn that called a tool, or else of the last turn: talk alone, such as
// a closing thanks, mends nothing. Where the telemetry has no requests, each trace is a turn.
func decidingFrom(steps []*conversation.Step) int {
	at := len(steps) - 1
	for i, s := range steps {
		if s.Works() {
			at = i
		}
	}
	for ; at > 0; at-- {
		s, before := steps[at], steps[at-1]
		if s.Turn != before.Turn || s.Turn == 0 && s.Span.TraceID != before.Span.TraceID {
			break
		}
	}
	return at + 1
}

func endsRun(f record.Finding) bool { return f.Rule == "crash" || f.Rule == "ended_on_error" }
