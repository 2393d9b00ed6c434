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

// These are the rules of hallucination on what an agent says that it has done.

func successAfterFailure(r *reading) (findings []record.Finding) {
	for _, f := range r.unanswered {
		c := r.claimOf(f)
		if c == nil {
			continue
		}
		agent := f.call.Agent.Name
		findings = append(findings, record.Finding{
			Severity: record.High, Agent: agent, Subject: f.call.Name,
			Title: fmt.Sprintf("%s reports success after %s failed", agent, f.call.Name),
			What: fmt.Sprintf("%s failed (%s) and no later call made up for it, yet %s said %s", f.call.Name,
				errorOf(f.call), agent, english.Quote(c.Text)),
			Why: "The user believes that it was done, and finds out only when it matters.",
			Fix: mendCause(f.call) + fmt.Sprintf("Tell %s to confirm an action only after its tool succeeds, and make "+
				"the error of %s say plainly that nothing was done.", agent, f.call.Name),
			Evidence: cite(record.Cite(f.reply, "the claim"), record.Cite(f.call, "the failed call")), Change: inPrompt(),
		})
	}
	return findings
}

// claimOf finds the sentence of a reply that says that a failed call's job was done.
func (r *reading) claimOf(f failure) *claim {
	if english.EffectOf(f.call) == english.Reads || admitsTrouble(f.reply.Said) {
		return nil
	}
	tool, alone := profileOf(f.call.Name, nil), !slices.ContainsFunc(r.before(f.reply), mayHaveChangedByTool)
	for _, c := range claimsIn(f.reply.Said) {
		verb := english.Stem(c.verb)
		if alone && (c.verb == "" || actions[verb] != "" || c.own && named(tool.nouns, english.Keywords(c.Words)) > 0) ||
			tool.action != "" && cmp.Or(actions[verb], verb) == tool.action || tool.nouns[verb] {
			return &c
		}
	}
	return nil
}

func mayHaveChangedByTool(s *conversation.Step) bool { return s.Works() && mayHaveChanged(s) }

// deedsWithoutCalls finds "I have done it" where the tool that does it was never called.
func deedsWithoutCalls(r *reading) (findings []record.Finding) {
	for _, reply := range r.replies {
		for _, c := range claimsIn(reply.Said) {
			action := cmp.Or(actionOf(c.verb), english.Stem(c.verb))
			if c.verb == "" && len(c.Words) <= 4 && len(english.SentencesOf(reply.Said)) == 1 {
				action = r.actionAsked(reply)
			}
			asked := action != "" && (r.actionAsked(reply) == action || english.KeywordsOf(reply.Request)[action]) &&
				!pastContexts.HasAny(c.Words)
			if !r.anyoneDoes(action) && actionOf(c.verb) == "" ||
				!c.own && (!asked || !r.closes(reply) || len(english.SentencesOf(reply.Said)) > 3 || asksUser(reply.Said)) {
				continue
			}
			topic := english.Keywords(c.Words)
			if asked && !slices.ContainsFunc(r.recent(reply), hasWritten) {
				topic = union(topic, english.KeywordsOf(reply.Request))
			}
			tool := r.toolForDeed(reply, action, topic)
			if tool == nil || r.reported(c.verb, reply) {
				continue
			}
			agent := reply.Agent.Name
			findings = append(findings, record.Finding{
				Severity: record.High, Agent: agent, Subject: tool.name,
				Title: fmt.Sprintf("%s reports the work of %s without calling it", agent, tool.name),
				What: fmt.Sprintf("%s said %s It had not called %s, the tool that does that.", agent, english.Quote(c.Text),
					tool.name),
				Why: "The user believes that it was done, and nothing has changed.",
				Fix: fmt.Sprintf("Tell %s to call %s for each such request, and to confirm only what a tool's "+
					"result shows.", agent, tool.name),
				Evidence: cite(record.Cite(reply, "the claim")), Change: inPrompt(),
			})
		}
	}
	return findings
}

// toolForDeed gives the tool that a claimed deed needs, unless a call so far could have done it.
func (r *reading) toolForDeed(reply *conversation.Step, action string, topic english.Set) (needed *profile) {
	var done []*conversation.Step
	touched := english.Set{}
	for _, s := range r.recent(reply) {
		if mayHaveChanged(s) && english.EffectOf(s) != english.Writes {
			return nil
		} else if hasWritten(s) {
			done, touched = append(done, s), union(touched, profileOf(s.Name, nil).nouns)
		}
	}
	for _, p := range r.toolsOf(reply.Agent) {
		called := r.firstCall[p.name] != nil && r.firstCall[p.name].N < reply.N
		// Adding or removing a part is a way to change the whole.
		fits := p.effect != english.Reads &&
			(p.action == action ||
				p.action == "change" && (action == "create" || action == "cancel") && len(p.own) < len(p.nouns))
		switch {
		case called && p.effect != english.Reads && named(p.own, topic) > 0:
			return nil
		case !called && fits &&
			(named(without(p.own, touched), topic) > 0 || len(done) == 0 && p.action == action && p.fit(action, topic) > 0):
			needed = cmp.Or(needed, p)
		}
	}
	if needed == nil || slices.ContainsFunc(done, func(s *conversation.Step) bool {
		return english.KeywordsOf(s.Arguments).Shared(needed.own) > 0 || profileOf(s.Name, nil).action == action
	}) {
		return nil
	}
	return needed
}

// reported tells whether a result or the user said that the deed was done, by someone else.
func (r *reading) reported(verb string, reply *conversation.Step) bool {
	stem := english.Stem(verb)
	return verb != "" && strings.Contains(strings.ToLower(reply.Request.Body), verb) ||
		slices.ContainsFunc(r.recent(reply), func(s *conversation.Step) bool {
			return hasWorked(s) && english.KeywordsOf(s.Result)[stem] ||
				s.Agent != reply.Agent && english.KeywordsOf(s.Said)[stem]
		})
}
