// Package blame names the step most likely to have made a run fail.
//
// Later steps build on earlier ones, so it looks for the earliest sign of trouble that was never put right.
package blame

import (
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// sign is a reason to suspect a step.
type sign struct {
	step   *conversation.Step
	reason string
}

// Find takes it as given that the run failed. It gives nil for a Conversation with no steps.
func Find(s *conversation.Conversation, findings []record.Finding) *record.Fault {
	if len(s.Steps) == 0 {
		return nil
	}
	// The first rank that has a sign decides.
	for _, rank := range [][]func() *sign{
		{func() *sign { return found(s, findings, record.High) }},
		{
			func() *sign { return found(s, findings, record.Medium) },
			func() *sign { return assumption(s) },
			func() *sign { return unsourcedFacts(s) },
			func() *sign { return lastingFailure(s) },
		},
		{func() *sign { return brokenOff(s) }},
		{func() *sign { return firstWork(s) }},
	} {
		var earliest *sign
		for _, look := range rank {
			if next := look(); next != nil && (earliest == nil || next.step.N < earliest.step.N) {
				earliest = next
			}
		}
		if earliest != nil {
			return &record.Fault{
				Agent: earliest.step.Agent.Name, Step: record.Cite(earliest.step, ""), Reason: earliest.reason,
			}
		}
	}
	return nil
}

// found gives the earliest finding of a severity, other than of waste.
func found(s *conversation.Conversation, findings []record.Finding, severity record.Severity) (earliest *sign) {
	for _, f := range findings {
		step := s.Steps[f.Evidence[0].Step-1]
		// A run that merely stops after a failed tool call has often gone wrong before, and lastingFailure has that call.
		stopsHere := f.Rule == "ended_on_error" && step.IsCall() && !step.Fatal
		if f.Severity == severity && !wasteOnly(f) && !stopsHere && (earliest == nil || step.N < earliest.step.N) {
			earliest = &sign{step, f.What}
		}
	}
	return earliest
}

// wasteOnly tells whether a finding is of cost alone, which does not make a run fail.
func wasteOnly(f record.Finding) bool {
	return f.Area.IsWaste() || f.Rule == "work_given_twice" || f.Rule == "fetched_again"
}

// firstWork is the last resort: what all later steps stand on.
func firstWork(s *conversation.Conversation) *sign {
	const reason = "No step shows a clear fault. This is the first that the rest of the run builds on."
	for _, fits := range []func(*conversation.Step) bool{
		func(step *conversation.Step) bool { return step.Run.Via != nil },
		func(step *conversation.Step) bool { return !restates(step) },
		func(*conversation.Step) bool { return true },
	} {
		if at := slices.IndexFunc(s.Steps, fits); at >= 0 {
			return &sign{s.Steps[at], reason}
		}
	}
	return nil
}
