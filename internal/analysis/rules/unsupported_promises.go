package rules

import (
	"fmt"
	"slices"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// capability is something that an agent may promise to do outside the conversation.
type capability struct {
	name string
	// promised matches what follows "I will", and means holds words of the tools that could do it.
	promised *english.Phrases
	means    english.Set
}

const reaching = " notify notification message contact alert"

var capabilities = []capability{
	{"send email", english.NewPhrases("^email", "^e mail", "^send|shoot|drop|forward|get|receive ~ ~ email|inbox"),
		english.StemsOf("email mail gmail smtp" + reaching)},
	{"make phone calls", english.NewPhrases("^call|phone|ring you|them|him|her|back", "^give you a call|ring",
		"^get|receive a ~ call|callback"), english.StemsOf("phone callback dial voice telephony")},
	{"send text messages", english.NewPhrases("^text|sms|message you", "^send|get|receive ~ text|sms"),
		english.StemsOf("sms text" + reaching)},
	{"set reminders", english.NewPhrases("^remind you", "^set|send|schedule|get|receive ~ reminder"),
		english.StemsOf("remind reminder schedule calendar cron timer alarm")},
	{"keep watch", english.NewPhrases("^monitor|watch", "^keep an eye", "^stay on",
		"^keep watch|monitoring|checking|watching|tracking|tabs", "^check ~ every|daily|hourly|tomorrow|periodically"),
		english.StemsOf("monitor watch subscribe alert schedule cron")},
	{"escalate to a person", english.NewPhrases("^escalate", "^forward|pass|flag|raise|report|send ~ ~ "+
		"team|manager|supervisor|department|specialist|engineers|colleague|staff",
		"^have|ask|get someone|somebody",
		"^have|ask|get a|an|the|our ~ team|manager|supervisor|specialist|technician|colleague",
		"^open|file|create|raise|log a ~ ticket|case|complaint"),
		english.StemsOf("escalate ticket human case issue handoff transfer" + reaching)},
	{"send post", english.NewPhrases("^mail|ship|post|courier you|it|a|the"),
		english.StemsOf("mail ship shipment post courier dispatch order replacement")},
	{"follow up later", english.NewPhrases("^follow up", "^get|circle|check|report back",
		"^notify|alert|ping|contact you", "^reach out", "^be in touch", "^keep you posted|updated|informed",
		"^let you know ~ when|once|soon|tomorrow|later|moment", "^update you", "^hear back|from"),
		english.StemsOf("follow followup schedule remind reminder callback email sms subscribe ticket" + reaching)},
}

var (
	committing = english.NewPhrases("i|we will make|be sure to", "i|we will|shall also|personally|definitely|then|now?",
		"i|we am|are going to", "i promise to",
		"someone|somebody|team|colleague|colleagues|manager|specialist|technician|engineer|agent|representative|staff|supervisor ~ will", "^let me")
	expecting = english.NewPhrases("you will|should also|soon?")
	deferring = english.NewPhrases("tomorrow|tonight|later|overnight|monday|tuesday|wednesday|thursday|friday",
		"next week|month", "first thing", "in the morning", "this afternoon|evening", "end of the? day|week",
		"within|in ~ hour|hours|days")
	awaiting = english.NewPhrases("^expect", "you can expect", "^look|watch out? for", "eye out for")
	inInbox  = english.NewPhrases("will ~ your inbox")
	waking   = english.StemsOf("schedule remind reminder cron timer")
	// inConversation are verbs of what an agent does within its own replies.
	inConversation = english.SetOf("be need assume use explain cover show plan suggest note remember keep see leave " +
		"talk discuss list include base start focus")
	onlyIf = english.NewPhrases("if you", "once|when|after you", "would you")
)

func promisesWithoutMeans(r *reading) (findings []record.Finding) {
	for _, reply := range r.replies {
		if !reply.Agent.ToolsKnown || !r.closes(reply) {
			continue
		}
		for _, s := range english.SentencesOf(reply.Said) {
			name := r.lacking(s, reply)
			if name == "" {
				continue
			}
			agent := reply.Agent.Name
			findings = append(findings, record.Finding{
				Severity: record.Medium, Agent: agent, Subject: name,
				Title: fmt.Sprintf("%s promises to %s, which it cannot do", agent, name),
				What: fmt.Sprintf("%s said %s No tool in the session can %s, and no prompt or result says that it "+
					"will happen.", agent, english.Quote(s.Text), name),
				Why: "The user will wait for something that never comes.",
				Fix: fmt.Sprintf("Give %s a tool to %s, or tell it that it cannot act after its reply and what the user "+
					"should do instead.", agent, name),
				Evidence: cite(record.Cite(reply, "the promise")),
				Change:   record.Change{Kind: record.ChangeCapability, Name: name},
			})
		}
	}
	return findings
}

// lacking names the capability that a sentence promises and nothing provides.
func (r *reading) lacking(s english.Sentence, reply *conversation.Step) string {
	_, end, commits := committing.Find(s.Words)
	if _, at, found := awaiting.Find(s.Words); !commits && found {
		s.Words = slices.Concat([]string{"you", "will", "receive"}, s.Words[at:])
	}
	if !commits && inInbox.In(s.Words) {
		s.Words = []string{"you", "will", "receive", "email"}
	}
	if !commits {
		// What the user "will receive" after an action is the system's doing.
		_, end, commits = expecting.Find(s.Words)
		if !commits || slices.ContainsFunc(r.recent(reply), mayHaveChanged) || asksUser(reply.Said) {
			return ""
		}
	}
	rest := s.Words[end:]
	if s.Question || len(rest) == 0 || negations[rest[0]] || s.Words[0] == "let" && rest[0] == "know" ||
		onlyIf.In(s.Words) {
		return ""
	}
	for at := range rest {
		if at > 0 && rest[at-1] != "and" {
			continue
		}
		for _, c := range capabilities {
			if c.promised.In(rest[at:]) {
				if r.provides(c.means, reply) {
					return ""
				}
				return c.name
			}
		}
	}
	// Whatever it is, an agent does nothing between turns unless something wakes it.
	if s.Words[0] != "you" && s.Words[0] != "let" && !inConversation[rest[0]] && deferring.In(s.Words) &&
		!slices.ContainsFunc(r.recent(reply), mayHaveChanged) &&
		!r.provides(waking, reply) && !r.anyoneDoes(actions[english.Stem(rest[0])]) {
		return "act after the conversation"
	}
	return ""
}

// provides tells whether a tool, a result or the prompt speaks of a means.
func (r *reading) provides(means english.Set, reply *conversation.Step) bool {
	for _, agent := range r.Agents {
		if slices.ContainsFunc(r.toolsOf(agent), func(p *profile) bool {
			return p.effect != english.Reads && p.action != "cancel" && p.about.Shared(means) > 0
		}) {
			return true
		}
	}
	return slices.ContainsFunc(r.rulebook(reply.Agent), func(line rule) bool {
		return line.keywords.Shared(means) > 0 && foretelling.HasAny(line.words) && !negations.HasAny(line.words)
	}) ||
		slices.ContainsFunc(r.recent(reply), func(s *conversation.Step) bool {
			return mayHaveChanged(s) && english.KeywordsOf(s.Result).Shared(means) > 0 ||
				s.Handoff != nil && s.Handoff.Receiver == nil
		})
}

var (
	foretelling = english.SetOf("will automatically receive receives get gets")
	offering    = english.NewPhrases("would|do you like|want me to", "shall|should i", "i can")
)

var holding = english.NewPhrases("please hold|wait|stand|bear", "one|a moment", "bear with me", "hang on|tight",
	"give me a second|minute")

// leftOnHold finds a turn that ends by asking the user to wait, although nothing runs on.
func leftOnHold(r *reading) (findings []record.Finding) {
	for _, reply := range r.replies {
		sentences := english.SentencesOf(reply.Said)
		// Unless the user spoke next, the run may simply be under way.
		if len(sentences) == 0 || reply.N == len(r.Steps) || !r.closes(reply) || !reply.Agent.ToolsKnown ||
			asksUser(reply.Said) || slices.ContainsFunc(r.before(reply), mayHaveChanged) {
			continue
		}
		last := sentences[len(sentences)-1]
		if last.Question || !holding.In(last.Words) ||
			committing.First(sentences) == nil && !slices.ContainsFunc(sentences, func(s english.Sentence) bool {
				return slices.Contains(s.Words, "let") || slices.Contains(s.Words, "while")
			}) {
			continue
		}
		agent := reply.Agent.Name
		findings = append(findings, record.Finding{
			Severity: record.Medium, Agent: agent,
			Title: fmt.Sprintf("%s asks the user to wait, and then does nothing", agent),
			What: fmt.Sprintf("%s ended its turn with %s It made no call, so nothing happened until the user "+
				"wrote again.", agent, english.Quote(last.Text)),
			Why:      "The user waits for work that is not running.",
			Fix:      fmt.Sprintf("Tell %s to make the call in the same reply in which it announces it.", agent),
			Evidence: cite(record.Cite(reply, "the reply")), Change: inPrompt(),
		})
	}
	return findings
}

// offersWithdrawn finds an agent that offers an action, is told to go ahead, and then says that it cannot.
func offersWithdrawn(r *reading) (findings []record.Finding) {
	for _, reply := range r.replies {
		no := r.refusalIn(reply)
		if no == nil || no.action == "" || agreeing.First(english.SentencesOf(reply.Request)) == nil {
			continue
		}
		for _, earlier := range slices.Backward(r.recent(reply)) {
			if isCall(earlier) || earlier.Turn < reply.Turn-2 || earlier.Answers() && r.refusalIn(earlier) != nil {
				break
			}
			at := slices.IndexFunc(english.SentencesOf(earlier.Said), func(s english.Sentence) bool {
				_, end, offers := offering.Find(s.Words)
				return offers && !negations.HasAny(s.Words) && !english.SetOf("help assist").HasAny(s.Words) &&
					actionIn(s.Words[end:min(len(s.Words), end+4)]) == no.action
			})
			if at < 0 {
				continue
			}
			agent := reply.Agent.Name
			findings = append(findings, record.Finding{
				Severity: record.Medium, Agent: agent, Subject: no.action,
				Title: fmt.Sprintf("%s offers to %s something that it then cannot", agent, no.action),
				What: fmt.Sprintf("%s offered %s When the user agreed, and with nothing new learnt, it said %s",
					agent, english.Quote(english.SentencesOf(earlier.Said)[at].Text), english.Quote(no.Text)),
				Why: "The user made a choice on an offer that was never open.",
				Fix: fmt.Sprintf("List in the prompt what the tools of %s cannot do, and tell it to check "+
					"before it offers.", agent),
				Evidence: cite(record.Cite(earlier, "the offer"), record.Cite(reply, "the refusal")), Change: inPrompt(),
			})
			break
		}
	}
	return findings
}
