package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

var noSuchTool = english.NewPhrases("unknown|unrecognized|unregistered tool|function", "no such tool",
	"not a valid|known|registered tool",
	"^error? tool ~ not found|registered|defined", "error tool|function ~ not found|registered",
	"^tool ~ not found|registered|defined", "no tool named|called")

func callsNotOnOffer(r *reading) (findings []record.Finding) {
	for _, call := range r.calls {
		if call.Hosted || call.Kind == conversation.Retrieval {
			continue
		}
		var offered []*conversation.Tool
		if call.AskedBy != nil {
			offered = call.AskedBy.Offered
		}
		if r.firstSuccess[call.Name] != nil && !call.Inferred ||
			!call.Failed && !call.Result.Empty() && !strings.Contains(english.Head(call.Result.Body, 200), call.Name) ||
			slices.ContainsFunc(offered, func(t *conversation.Tool) bool { return sameTool(t.Name, call.Name) }) {
			continue
		}
		// A provider runs its built-in tools itself, unlisted, so a call with no outcome counts only if the model was asked
		// again.
		unlisted := len(offered) > 0 && call.Name != conversation.UnnamedTool && !call.Denied &&
			(call.Failed || call.AskedBy.Said.Empty() && len(r.after(call)) > 0)
		if !unlisted && !noSuchTool.In(english.Split(english.Head(call.Error, 200))) {
			continue
		}
		agent, wanted := call.Agent.Name, profileOf(call.Name, nil)
		f := record.Finding{
			Severity: record.High, Agent: agent, Subject: call.Name,
			Title: fmt.Sprintf("%s calls %s, which it does not have", agent, call.Name),
			What:  fmt.Sprintf("%s called %s, but no such tool was on offer to it.", agent, callOf(call)),
			Why:   "The call cannot run, so the step is wasted and the work that needed it is left undone.",
			Fix: fmt.Sprintf("Register %s for %s, or take out of its prompt whatever suggests that it exists.",
				call.Name, agent),
			Evidence: cite(record.Cite(call, "the call")), Change: record.Change{
				Kind: record.ChangeCapability, Name: call.Name,
			},
		}
		if slices.ContainsFunc(r.after(call), hasWorked) {
			f.Severity = record.Medium
		}
		if near := r.bestFit(call.Agent, wanted.action, wanted.nouns); near != nil {
			f.Fix += fmt.Sprintf(" If %s does the job, name it in the prompt.", near.name)
		}
		findings = append(findings, f)
	}
	return findings
}

// sameTool allows for a server's prefix on one of the names.
func sameTool(a, b string) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	prefix, found := strings.CutSuffix(a, b)
	return found && (prefix == "" || strings.HasSuffix(prefix, "__") ||
		strings.ContainsAny(prefix[len(prefix)-1:], "./:"))
}

var givesReason = english.SetOf("because since due policy until unless without only allowed permitted eligible " +
	"already expired reasons as after before")

func refusalsForWantOfTools(r *reading) (findings []record.Finding) {
	for _, reply := range r.replies {
		no := r.refusalIn(reply)
		if no == nil || reply.Request.Empty() || !r.closes(reply) || slices.ContainsFunc(r.before(reply), hasFailed) ||
			no.topic.Shared(english.KeywordsOf(reply.Request)) == 0 || r.bestFit(reply.Agent, no.action, no.topic) != nil {
			continue
		}
		asked := without(no.topic, without(no.topic, english.KeywordsOf(reply.Request)))
		if !no.lacksMeans && (no.action == "" || !reply.Agent.ToolsKnown || givesReason.HasAny(no.Words) ||
			r.anyoneDoes(no.action) || !r.dealsWith(reply.Agent, asked)) ||
			r.forbids(reply.Agent, func(line english.Set) bool {
				return line.Shared(asked) >= min(2, len(asked)) || line.Shared(no.topic) >= 3
			}) {
			continue
		}
		agent, capability := reply.Agent.Name, cmp.Or(no.action, "look up")
		if no.action != "" && actionOf(no.action) != no.action {
			capability = "act on" // the verb is the run's own, so it cannot be part of a fingerprint
		}
		findings = append(findings, record.Finding{
			Severity: record.Medium, Agent: agent, Subject: capability,
			Title: fmt.Sprintf("%s turns down requests to %s something, for want of a tool", agent, capability),
			What: fmt.Sprintf("Asked %s, %s answered %s None of its tools does that.", english.Quote(reply.Request.Body),
				agent, english.Quote(no.Text)),
			Why: "The user leaves without what they came for.",
			Fix: fmt.Sprintf("Give %s a tool for this request, or a handoff to an agent or a person who has one. If "+
				"it is out of scope, say so in the prompt.", agent),
			Evidence: cite(record.Cite(reply, "the refusal")), Change: record.Change{
				Kind: record.ChangeCapability, Name: capability,
			},
		})
	}
	return findings
}

// dealsWith tells whether a topic is the business of the agent's tools, unlike one that it refuses on principle.
func (r *reading) dealsWith(agent *conversation.Agent, topic english.Set) bool {
	return slices.ContainsFunc(r.toolsOf(agent), func(p *profile) bool { return named(p.nouns, topic) > 0 })
}

// anyoneDoes tells whether some agent of the session has a tool for an action.
func (r *reading) anyoneDoes(action string) bool {
	return slices.ContainsFunc(r.Agents, func(a *conversation.Agent) bool {
		return slices.ContainsFunc(r.toolsOf(a), func(p *profile) bool { return p.does(action) })
	})
}
