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

// fillers are words of a refusal that give no ground for it.
var fillers = english.StemsOf("unfortunately afraid unable possible allowed permitted currently however therefore " +
	"assist help request directly access ability way lack available visibility real time live")

func gaveUpBesideTool(r *reading) (findings []record.Finding) {
	for _, reply := range r.replies {
		no := r.refusalIn(reply)
		if no == nil || !r.closes(reply) || slices.ContainsFunc(r.before(reply), hasFailed) {
			continue
		}
		tool := r.bestFit(reply.Agent, no.action, no.topic)
		if tool == nil || r.firstCall[tool.name] != nil || tool.fit(no.action, r.askedLately(reply)) == 0 {
			continue
		}
		// A look-up of orders need not answer everything about one.
		if no.action == "" && len(without(english.Keywords(no.Words), tool.about, plainWords, fillers)) > 2 &&
			tool.about.Shared(no.topic) < 2 {
			continue
		}
		if !no.lacksMeans && (asksUser(reply.Said) || r.grounded(reply, no, tool)) ||
			no.lacksMeans && r.forbids(reply.Agent, tool.isNamedBy) {
			continue
		}
		agent := reply.Agent.Name
		findings = append(findings, record.Finding{
			Severity: record.Medium, Agent: agent, Subject: tool.name,
			Title: fmt.Sprintf("%s gives up without trying %s", agent, tool.name),
			What: fmt.Sprintf("%s said %s It never called %s, which was on offer and fits the request, and its prompt "+
				"gives no such ground for refusing.", agent, english.Quote(no.Text), tool.name),
			Why: "The user is turned away from something that the agent may well be able to do.",
			Fix: fmt.Sprintf("Say in the description of %s, or in the prompt, when to use it. If the refusal is "+
				"right, state the rule in the prompt.", tool.name),
			Evidence: cite(record.Cite(reply, "the refusal")), Change: inTool(tool.name),
		})
	}
	return findings
}

// askedLately gives the keywords of the last few requests.
func (r *reading) askedLately(s *conversation.Step) english.Set {
	sets := []english.Set{english.KeywordsOf(s.Run.Asked)}
	for _, request := range r.Requests[max(0, s.Turn-3):s.Turn] {
		sets = append(sets, english.KeywordsOf(request.Text))
	}
	return union(sets...)
}

func (p *profile) isNamedBy(keywords english.Set) bool {
	return len(p.nouns) > 0 && named(p.nouns, keywords) == len(p.nouns) && (p.action == "" || p.hasActionOf(keywords))
}

func (p *profile) hasActionOf(keywords english.Set) bool {
	for word := range keywords {
		if actions[word] == p.action {
			return true
		}
	}
	return false
}

// grounded tells whether a refusal has a reason that the agent was given: a rule of its prompt, or with no rule on the
// tool, a fact.
func (r *reading) grounded(reply *conversation.Step, no *refusal, tool *profile) bool {
	onTool := func(line english.Set) bool {
		return (tool.action == "" || tool.hasActionOf(line)) &&
			(named(tool.own, line) > 0 || named(tool.own, no.topic) == 0 || len(tool.own) == len(tool.nouns))
	}
	facts := english.Set{}
	for _, s := range r.recent(reply) {
		if hasWorked(s) {
			for word := range without(english.KeywordsOf(reply.Said), tool.nouns, fillers, r.askedLately(reply)) {
				facts[word] = facts[word] || english.KeywordsOf(s.Result)[word]
			}
		}
	}
	for word, stated := range facts {
		if !stated || tool.action != "" && actions[word] == tool.action {
			delete(facts, word)
		}
	}
	if !r.forbids(reply.Agent, onTool) {
		return len(facts) > 0 || givesReason.HasAny(no.Words)
	}
	return len(facts) == 0 || len(tool.own) == len(tool.nouns) || r.forbids(reply.Agent, func(line english.Set) bool {
		return onTool(line) && line.Shared(facts) > 0
	})
}

var guessing = english.NewPhrases("probably|presumably|typically|usually|normally|generally|likely",
	"i would? guess|believe|think|assume|suppose|imagine|reckon|expect|estimate|suspect",
	"my best? guess|estimate", "i would say", "from memory|experience", "off the top",
	"should|might|may be about|around|roughly|somewhere", "as far as i",
	"perhaps|maybe|hunch", "chances|odds are", "ought to", "it|that|they should have", "in most cases",
	"going|judging by", "as a rule", "if i had to", "if i recall|remember", "at a guess", "i am not sure|certain",
	"i do not know")

func guessedBesideTool(r *reading) (findings []record.Finding) {
	for _, reply := range r.replies {
		if !r.closes(reply) || slices.ContainsFunc(r.before(reply), func(s *conversation.Step) bool { return s.Works() }) ||
			asksUser(reply.Said) {
			continue
		}
		guess := guessing.First(english.SentencesOf(reply.Said))
		if guess == nil {
			guess = cmp.Or(r.unsourcedFigure(reply), r.unsourcedAccount(reply))
		}
		if guess == nil || guess.Question {
			continue
		}
		tool := r.bestFit(reply.Agent, "", english.KeywordsOf(reply.Request))
		if tool == nil || actions[english.Stem(tool.action)] != "" || r.firstCall[tool.name] != nil ||
			r.sourced(guess, reply) {
			continue
		}
		agent := reply.Agent.Name
		findings = append(findings, record.Finding{
			Severity: record.Medium, Agent: agent, Subject: tool.name,
			Title: fmt.Sprintf("%s guesses instead of calling %s", agent, tool.name),
			What: fmt.Sprintf("Asked %s, %s answered %s without a call, although %s was on offer.",
				english.Quote(reply.Request.Body), agent, english.Quote(guess.Text), tool.name),
			Why: "The user gets a guess where the real answer was one call away.",
			Fix: fmt.Sprintf("Tell %s to call %s for such questions, and say in the tool's description what it answers.",
				agent, tool.name),
			Evidence: cite(record.Cite(reply, "the guess")), Change: inTool(tool.name),
		})
	}
	return findings
}

// unsourcedFigure gives the sentence of a short reply that states a number which nothing gave, if the request is about
// the here and now.
func (r *reading) unsourcedFigure(reply *conversation.Step) *english.Sentence {
	sentences := english.SentencesOf(reply.Said)
	if len(sentences) > 3 || !english.HasDigit(reply.Said.Body) ||
		!slices.ContainsFunc(english.SentencesOf(reply.Request),
			func(s english.Sentence) bool { return hereAndNow.HasAny(s.Words) }) {
		return nil
	}
	for i, s := range sentences {
		for n := range english.Numbers(s.Text) {
			if n.Start > 0 && !r.sources.HasNumber(n, reply.N) && !r.sources.Derives(n, nil, reply.N) {
				return &sentences[i]
			}
		}
	}
	return nil
}

var statements = english.NewPhrases("^it|they is|are|was|were|has|have|will|could|might|may|should",
	"^your|that|the ~ is|was|has|could|might|may|should")

// unsourcedAccount gives a reply's statement on a record that the user named in the first turn, before anything could
// have been read.
func (r *reading) unsourcedAccount(reply *conversation.Step) *english.Sentence {
	sentences := english.SentencesOf(reply.Said)
	if reply.Turn != 1 || len(sentences) == 0 || len(sentences) > 2 || len(reply.Prompt) > 2 ||
		len(reply.Request.Body) > 200 || admitsTrouble(reply.Said) ||
		r.actionAsked(reply) != "" || !statements.In(sentences[0].Words) {
		return nil
	}
	for id := range english.Tokens(reply.Request.Body) {
		if english.IsID(id) && !slices.ContainsFunc(reply.Prompt, func(m *conversation.Message) bool {
			return m.Text != reply.Request && strings.Contains(m.Text.Body, id)
		}) {
			return &sentences[0]
		}
	}
	return nil
}

var hereAndNow = english.SetOf("my our current currently now today tomorrow tonight latest left")

// sourced tells whether a sentence repeats what the prompt or an earlier result says.
func (r *reading) sourced(s *english.Sentence, reply *conversation.Step) bool {
	said := without(english.Keywords(s.Words), english.KeywordsOf(reply.Request))
	most := func(source english.Set) bool { return source.Shared(said)*3 >= max(len(said), 3)*2 }
	return slices.ContainsFunc(r.rulebook(reply.Agent), func(line rule) bool { return most(line.keywords) }) ||
		slices.ContainsFunc(r.recent(reply), func(s *conversation.Step) bool { return most(english.KeywordsOf(s.Result)) })
}

var (
	requesting = english.NewPhrases("need|want|like to also?", "can|could you also|please?", "please also?", "also",
		"and")
	retracting = english.NewPhrases("never mind", "forget", "skip", "no need", "instead", "leave", "changed my mind",
		"do not")
)

// partsLeftOut finds a change that the user asked for beside another, where only the other was made.
func partsLeftOut(r *reading) (findings []record.Finding) {
	for _, request := range r.Requests {
		for _, s := range english.SentencesOf(request.Text) {
			tool := r.toolAskedFor(s, request.Step.Agent)
			if tool == nil {
				continue
			}
			reply := r.closedWithout(tool, request)
			if reply == nil {
				continue
			}
			agent := reply.Agent.Name
			findings = append(findings, record.Finding{
				Severity: record.Medium, Agent: agent, Subject: tool.name,
				Title: fmt.Sprintf("%s leaves out the part of a request that needs %s", agent, tool.name),
				What: fmt.Sprintf("The user asked %s %s made another change and reported that, but neither called %s nor "+
					"turned this part down.", english.Quote(s.Text), agent, tool.name),
				Why: "The user takes the whole request for done.",
				Fix: fmt.Sprintf("Tell %s to list every change that was asked for, and to check the list before "+
					"it reports.", agent),
				Evidence: cite(record.Cite(reply, "the report"), record.Cite(request.Step, "the request")), Change: inPrompt(),
			})
		}
	}
	return findings
}

// toolAskedFor gives the uncalled tool that changes the very part that a sentence asks to change or add.
func (r *reading) toolAskedFor(s english.Sentence, agent *conversation.Agent) *profile {
	for at := 1; at < len(s.Words)-1; at++ {
		if action := actions[english.Stem(s.Words[at])]; action != "change" && s.Words[at] != "add" ||
			!requesting.Ends(s.Words[:at]) || negations.HasAny(s.Words) || conditions.HasAny(s.Words[:1]) && !s.Question {
			continue
		}
		object := english.Keywords(s.Words[at+1 : min(len(s.Words), at+4)])
		fits := slices.DeleteFunc(slices.Clone(r.toolsOf(agent)), func(p *profile) bool {
			return p.action != "change" || named(p.own, object) == 0
		})
		if len(fits) == 1 && r.firstCall[fits[0].name] == nil {
			return fits[0]
		}
	}
	return nil
}

// closedWithout gives the session's last reply that reports another change, unless the part was turned down or taken
// back.
func (r *reading) closedWithout(tool *profile, request conversation.Request) (report *conversation.Step) {
	steps := r.Steps[request.Step.N-1:]
	if len(steps) > reach {
		return nil
	}
	changed := false
	for _, s := range steps {
		if s.Answers() && r.refusalIn(s) != nil ||
			s.Request != request.Text && retracting.First(english.SentencesOf(s.Request)) != nil || s.Handoff != nil ||
			hasWritten(s) && named(tool.own, english.KeywordsOf(s.Arguments)) > 0 {
			return nil
		}
		changed = changed || hasWritten(s) && profileOf(s.Name, nil).action == "change"
		if changed && s.Answers() {
			report = s
			if asksUser(s.Said) ||
				slices.ContainsFunc(english.SentencesOf(s.Said),
					func(s english.Sentence) bool { return named(tool.own, english.Keywords(s.Words)) > 0 }) {
				return nil
			}
		}
	}
	return report
}
