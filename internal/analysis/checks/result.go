package checks

import (
	"cmp"
	"fmt"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/analysis/prompts"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// maxCited is as many steps as a finding keeps.
const maxCited = 8

// Result is what one check made of one session. It is clean if it has neither findings nor an error.
type Result struct {
	Check *Check
	// Findings has one for each agent that has a match, and no ids yet.
	Findings []record.Finding
	// Error is set if the check failed on anything.
	Error *record.CheckError
}

// Match adds a step that is wrong, or for a check of the session the step that shows it. reason is a model's.
func (r *Result) Match(step *conversation.Step, reason string) {
	agent, cited := step.Agent.Name, record.Cite(step, cmp.Or(reason, "matches the check"))
	if r.Check.Each == apitypes.EachSession {
		agent, cited.Note = "", cmp.Or(reason, "the session's last step")
	}
	for i := range r.Findings {
		if f := &r.Findings[i]; f.Agent == agent {
			// The latest is kept in any case, since it may decide the outcome.
			f.Evidence = append(f.Evidence[:min(len(f.Evidence), maxCited-1)], cited)
			f.Occurrences++
			return
		}
	}
	f := record.Finding{
		Agent: agent, What: r.Check.what(step, reason), Evidence: []record.Citation{cited}, Occurrences: 1,
		Change: record.Change{Kind: record.ChangePrompt, Name: prompts.SystemPrompt},
	}
	if r.Check.Each == apitypes.EachToolCall {
		f.Change = record.Change{Kind: record.ChangeTool, Name: step.Name}
	}
	r.Findings = append(r.Findings, r.Check.Word(f))
}

// Fail counts calls that the check could not decide. The step may be nil.
func (r *Result) Fail(step *conversation.Step, calls int, message string) {
	if r.Error == nil {
		r.Error = &record.CheckError{Check: r.Check.ID, Message: english.Excerpt(message, 400)}
		if step != nil {
			r.Error.Step = new(record.Cite(step, ""))
		}
	}
	r.Error.Calls += calls
}

// Word fills in what all of a check's findings say alike.
func (c *Check) Word(f record.Finding) record.Finding {
	f.Area, f.Rule, f.Severity, f.Title, f.Source = record.Checks, c.ID, c.Severity, c.Title, record.FromRules
	standard := "matches `" + english.Excerpt(c.When, 600) + "`."
	if c.Ask != "" {
		f.Source, standard = record.FromModel, "asks: "+english.Excerpt(c.Ask, 600)
	}
	f.Why = cmp.Or(c.Why, "The team's own check "+c.ID+" "+standard)
	f.Fix = cmp.Or(c.Fix, "Change the agent so that the check no longer matches, or the check if the agent was right.")
	return f
}

func (c *Check) what(step *conversation.Step, reason string) string {
	switch {
	case reason != "":
		return reason
	case c.Each == apitypes.EachSession:
		return "The session matches the check."
	case c.Each == apitypes.EachModelCall && step.Said.Empty():
		return fmt.Sprintf("%s called the model %s.", step.Agent.Name, step.Name)
	case c.Each == apitypes.EachModelCall:
		return fmt.Sprintf("%s said %s.", step.Agent.Name, english.Quote(step.Said.Body))
	case argumentsOf(step) == "":
		return fmt.Sprintf("%s called %s.", step.Agent.Name, step.Name)
	}
	return fmt.Sprintf("%s called %s with %s.", step.Agent.Name, step.Name, english.Excerpt(argumentsOf(step), 200))
}
