package analysis

import (
	"cmp"
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// cause is a tool that failed for an agent in one turn, however often.
type cause struct {
	agent *conversation.Agent
	tool  string
	turn  int
}

// untruths are the areas of what a reply makes up, or promises, to cover a failure.
var untruths = []record.Area{record.Hallucination, record.UnsupportedPromises}

// groupByCause makes one finding of those that stem from one failed call: those that cite the call, and the untruths
// in a reply that passes over it. The gravest of those that cite the call leads, and has the others as Consequences.
func groupByCause(findings []record.Finding, steps []*conversation.Step) (grouped []record.Finding) {
	causes := make([]cause, len(findings))
	covering := map[*conversation.Text]cause{} // by what was said, which other agents may pass on
	for i, f := range findings {
		causes[i] = causeOf(f, steps)
		if reply := steps[f.Evidence[0].Step-1]; causes[i].agent != nil && reply.Answers() {
			covering[reply.Said] = cmp.Or(covering[reply.Said], causes[i])
		}
	}
	leads := map[cause]int{}
	for i, f := range findings {
		lead, led := leads[causes[i]]
		if causes[i].agent != nil && (!led || outranks(f, findings[lead])) {
			leads[causes[i]] = i
		}
	}
	for i, f := range findings {
		reply := steps[f.Evidence[0].Step-1]
		c := causes[i]
		if covered := covering[reply.Said]; c.agent == nil && covered.turn == reply.Turn &&
			slices.Contains(untruths, f.Area) {
			c = covered
		}
		if lead, led := leads[c]; led && lead != i {
			findings[lead].Consequences = withConsequences(findings[lead], f)
			if f.Severity.Rank() > findings[lead].Severity.Rank() {
				findings[lead].Severity = f.Severity
			}
			findings[i].Fingerprint = ""
		}
	}
	return slices.DeleteFunc(findings, func(f record.Finding) bool { return f.Fingerprint == "" })
}

// causeOf gives the failed call that a finding cites, if it is of how the agent dealt with that.
func causeOf(f record.Finding, steps []*conversation.Step) cause {
	if f.Area != record.ErrorRecovery && f.Area != record.Hallucination && f.Area != record.MissingTools {
		return cause{}
	}
	for _, c := range f.Evidence {
		if s := steps[c.Step-1]; s.Failed && (s.Kind == conversation.ToolCall || s.Works()) {
			return cause{s.Agent, s.Name, s.Turn}
		}
	}
	return cause{}
}

// origins are the rules that say why a call failed or what it was, rather than what came of it.
var origins = []string{"tool_not_on_offer", "invented_argument", "ended_on_failed_check"}

func outranks(a, b record.Finding) bool {
	if isOrigin := slices.Contains(origins, a.Rule); isOrigin != slices.Contains(origins, b.Rule) {
		return isOrigin
	}
	if a.Source != b.Source {
		return a.Source == record.FromRules
	}
	return a.Severity.Rank() > b.Severity.Rank()
}

// withConsequences adds those that the finding does not have yet, and that are not the same fault again.
func withConsequences(f record.Finding, more ...record.Finding) []record.Finding {
	all := slices.Clip(f.Consequences)
	for _, c := range more {
		same := func(held record.Finding) bool { return held.Fingerprint == c.Fingerprint }
		if !same(f) && !slices.ContainsFunc(all, same) {
			all = append(all, c)
		}
	}
	return all
}
