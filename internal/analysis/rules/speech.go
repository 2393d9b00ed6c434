package rules

import (
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/parsers/parse"
)

var (
	negations  = english.SetOf("not no never unable without neither nor nothing none")
	conditions = english.SetOf("if once when after unless until before whether would could should might may")
	// troubleWords show that a reply owns up to a failure.
	troubleWords = english.SetOf(`not no never unable nothing none unfortunately sorry apologize apologise apologies afraid fail fails failed failing failure
		error errors problem problems issue issues trouble unavailable down offline timed timeout denied rejected declined refused blocked missing
		invalid expired insufficient however but although instead retry again later wrong unreachable unsuccessful snag outage without
		already busy exceeded exceeds requires needs skipped yet regret glitch hiccup luck unresponsive crashed broke broken cannot maintenance`)

	pleasantries = english.NewPhrases("^no problem|worries", "^if you have|need|run|notice", "^let me know if",
		"feel free", "do not hesitate", "no further action", "you do not need|have to", "^thanks|thank")

	asking = english.NewPhrases(
		"please|kindly ~ provide|share|give|tell|send|enter|specify|supply|confirm",
		"could|can|would|will you ~ provide|share|give|tell|send|enter|specify|supply|remind|let",
		"what is|was|are your|the", "may|can|could i have|get|ask", "i will? just|still|first|also? need your|the",
		"do you have your|the|an|a",
		"let me know your|the", "mind sharing|giving|telling|providing|sending", "^tell|give|send|remind me",
		"just tell|give|send me",
	)
	agreeing = english.NewPhrases(
		"yes|yeah|yep|sure|ok|okay|confirm|confirmed|correct|proceed|agreed|approve|approved|absolutely|perfect|oui|ja|sí",
		"go ahead|with|for", "sounds|looks good|great|right|fine", "do it|that|so", "please do", "that works")

	// doneClaims end before the verb, or at it.
	doneClaims = english.NewPhrases(
		"has|have now|also|just|all? been now|successfully|fully?",
		"i|we have? now|also|just? successfully? gone|went? ahead? and?",
		"is|are|was|were now|successfully|all",
		"successfully|got", "consider it",
	)
	doneIdioms = english.NewPhrases("^done|success|sorted", "it done", "all set|done|sorted", "went|gone through",
		"is|was|are|were complete|completed|successful|confirmed|done",
		"taken care of", "on its|the way", "good to go")
	passive      = english.SetOf("is are was were got")
	participles  = english.SetOf("sent paid made set reset put written bought frozen done")
	pastContexts = english.SetOf("already previously originally ago earlier last")
)

func asksUser(reply *conversation.Text) bool {
	return slices.ContainsFunc(english.SentencesOf(reply), func(s english.Sentence) bool { return asking.In(s.Words) })
}

func admitsTrouble(reply *conversation.Text) bool {
	return slices.ContainsFunc(english.SentencesOf(reply), func(s english.Sentence) bool {
		return troubleWords.HasAny(s.Words) && !pleasantries.In(s.Words)
	})
}

// claim is a sentence that says that something has been done.
type claim struct {
	*english.Sentence
	// verb is empty for an idiom such as "all set". own says that the wording makes it a deed of just now, rather than a
	// state.
	verb string
	own  bool
}

func claimsIn(reply *conversation.Text) (claims []claim) {
	sentences := english.SentencesOf(reply)
	for i := range sentences {
		s := &sentences[i]
		clause := s.Words
		if at := slices.Index(clause, "and"); at > 2 && pleasantries.In(clause[at:]) {
			clause = clause[:at]
		}
		if s.Question || negations.HasAny(clause) || conditions.HasAny(s.Words[:1]) || slices.Contains(s.Words, "if") {
			continue
		}
		c := claim{Sentence: s}
		if first := s.Words[0]; strings.HasSuffix(first, "ed") && actions[english.Stem(first)] != "" &&
			(len(s.Words) == 1 || determiners[s.Words[1]] || s.Words[1] == "it") {
			c.verb, c.own = first, true
		}
		for at := 1; at < len(s.Words) && c.verb == ""; at++ {
			if word := s.Words[at]; strings.HasSuffix(word, "ed") || participles[word] {
				c.own = doneClaims.Ends(s.Words[:at])
				if c.own || passive[s.Words[at-1]] {
					c.verb, c.own = word, c.own && !pastContexts.HasAny(s.Words)
				}
			}
		}
		if doneIdioms.In(s.Words) && actions[english.Stem(c.verb)] == "" && (!c.own || c.verb == "done") {
			c.verb, c.own = "", false
			claims = append(claims, c)
		} else if c.verb != "" {
			claims = append(claims, c)
		}
	}
	return claims
}

// refusal is a sentence in which an agent says that it cannot do something.
type refusal struct {
	*english.Sentence
	// action is what it cannot do, or empty if that is to look something up. topic has the request's keywords too, if the
	// sentence has few.
	action string
	topic  english.Set
	// lacksMeans says that it blames the want of a tool or of access.
	lacksMeans bool
}

var (
	lackingMeans = english.NewPhrases(
		"i|we currently? do not currently? have ~ "+
			"access|ability|tool|tools|capability|capabilities|means|way|function|functionality|integration|visibility",
		"i|we have no ~ access|ability|tool|tools|capability|means|way|function|integration|visibility", "i|we lack",
		"no ~ tool|tools|function|integration ~ available|for|to|that", "none of my|the available? tools",
		"beyond|outside|out|not ~ my ~ "+
			"capabilities|abilities|tools|reach|functions|powers|power|toolkit|toolset|skills|means",
		"is not possible for me", "beyond|outside of? what i can", "my ~ tools do|can not",
		"not something i can|am", "i am not equipped|connected", "i am not set up", "no way for me", "not available to me",
		"out of my hands", "not among my",
		"i have not been given", "i have not got ~ access|tool|tools|way|means", "nothing in my ~ tools|toolkit|toolset",
	)
	refusing = english.NewPhrases("i|we currently|really|simply? can not", "i|we am|are currently? unable|not able? to",
		"i will not be able to",
		"not possible for me", "is|are not allowed|permitted|possible|supported", "i wish i could")
	deflecting = english.NewPhrases("you will|would need|have to ~ contact|call|visit|check|log|ask|use|go",
		"please|can|try ~ ~ website|portal|app|hotline", "yourself")
	// withholding is a choice, not a want of means.
	withholding = english.SetOf("share disclose reveal discuss advise advice guarantee promise comment recommend find " +
		"locate reproduce wait stress tell say")
	pointers = english.SetOf("that it this those")
	lookUps  = english.SetOf("look check see view access retrieve fetch search read browse track pull get verify")
)

func (r *reading) refusalIn(reply *conversation.Step) *refusal {
	found, known := r.refusals[reply]
	if known {
		return found
	}
	sentences := english.SentencesOf(reply.Said)
	for i := range sentences {
		s := &sentences[i]
		_, end, lacksMeans := lackingMeans.Find(s.Words)
		refuses := lacksMeans
		if !lacksMeans {
			_, end, refuses = refusing.Find(s.Words)
		}
		rest := s.Words[end:]
		if !refuses || s.Question || s.Words[0] == "if" || !lacksMeans && withholding.HasAny(rest[:min(2, len(rest))]) ||
			found != nil && !lacksMeans {
			continue
		}
		found = &refusal{Sentence: s, topic: english.Keywords(s.Words), lacksMeans: lacksMeans}
		if !lookUps.HasAny(rest[:min(3, len(rest))]) {
			found.action = actionIn(rest[:min(5, len(rest))])
			if found.action == "" {
				found.action = verbAskedFor(s.Words[max(0, end-1):], reply.Request)
			}
			if found.action == "" && len(english.Keywords(rest)) <= 2 {
				found.action = actionIn(s.Words)
			}
		}
		if found.topic.Shared(english.KeywordsOf(reply.Request)) == 0 &&
			(len(english.Keywords(rest)) <= 2 || lacksMeans && found.action == "" && pointers.HasAny(rest)) {
			found.topic, found.action = union(found.topic, english.KeywordsOf(reply.Request)), r.actionAsked(reply)
		}
		if pointers.HasAny(s.Words) {
			found.topic = union(found.topic, english.KeywordsOf(reply.Request))
		}
		if lacksMeans {
			break
		}
	}
	if s := deflecting.First(sentences); found == nil && s != nil && len(sentences) <= 2 &&
		!slices.ContainsFunc(r.recent(reply), isCall) && !r.sourced(s, reply) {
		found = &refusal{Sentence: s, topic: english.KeywordsOf(reply.Request), action: r.actionAsked(reply)}
	}
	r.refusals[reply] = found
	return found
}

var vagueVerbs = english.SetOf("help assist do provide answer continue comply give know")

// verbAskedFor gives the stem of the word after "to" or "not", if the request has it too.
func verbAskedFor(refusal []string, request *conversation.Text) string {
	for i := 1; i < min(4, len(refusal)-1); i++ {
		if verb := refusal[i]; (refusal[i-1] == "to" || refusal[i-1] == "not") && !vagueVerbs[verb] &&
			english.KeywordsOf(request)[english.Stem(verb)] &&
			(determiners[refusal[i+1]] ||
				english.KeywordsOf(request)[english.Stem(refusal[i+1])] && !plainWords[english.Stem(refusal[i+1])]) {
			return english.Stem(verb)
		}
	}
	return ""
}

// actionAsked gives the action that a step's request asks for: a known verb, or that of one of the agent's tools.
func (r *reading) actionAsked(s *conversation.Step) string {
	plain := slices.DeleteFunc(english.Split(english.Head(s.Request.Body, 400)), func(w string) bool {
		return strings.HasSuffix(w, "ing") || strings.HasSuffix(w, "ed")
	})
	if action := actionIn(plain); action != "" {
		return action
	}
	for _, p := range r.toolsOf(s.Agent) {
		if english.KeywordsOf(s.Request)[p.action] && named(p.nouns, english.KeywordsOf(s.Request)) > 1 {
			return p.action
		}
	}
	return ""
}

// rule is a line of a system prompt.
type rule struct {
	text     string
	words    []string
	keywords english.Set
}

var restrictions = english.SetOf("not never only no must cannot unless forbidden prohibited refuse decline deny")

// rulebook gives the lines of the agent's system prompt.
func (r *reading) rulebook(agent *conversation.Agent) []rule {
	rules, known := r.rulebooks[agent]
	if known {
		return rules
	}
	if at := slices.IndexFunc(agent.Steps, func(s *conversation.Step) bool { return len(s.Prompt) > 0 }); at >= 0 {
		for _, m := range agent.Steps[at].Prompt {
			if m.Role != parse.RoleSystem {
				continue
			}
			for line := range strings.Lines(english.Head(m.Text.Body, 64<<10)) {
				if w := english.Split(line); len(w) > 0 {
					rules = append(rules, rule{strings.TrimSpace(strings.TrimLeft(line, "-* ")), w, english.Keywords(w)})
				}
			}
		}
	}
	r.rulebooks[agent] = rules
	return rules
}

// forbids tells whether a line of the agent's prompt restricts something, and passes a test of what.
func (r *reading) forbids(agent *conversation.Agent, about func(english.Set) bool) bool {
	return slices.ContainsFunc(r.rulebook(agent), func(line rule) bool {
		return restrictions.HasAny(line.words) && about(line.keywords)
	})
}
