package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

var (
	idWords = english.SetOf("id number code reference no ref")
	// askingAnew shows a reason to ask for what was given.
	askingAnew = english.SetOf("confirm verify double recheck correct another other new different second else which " +
		"alternatively or if each")
	notSlots = english.SetOf("problem issue thing question reason rest point same following details information")
)

// slotAt names the thing that words start with, such as "order id" for "order number", and gives the words after it.
func slotAt(w []string) (slot string, rest []string) {
	n := 0
	for n < min(3, len(w)) && !english.IsStopWord(w[n]) && !english.HasDigit(w[n]) {
		n++
		if n > 1 && idWords[w[n-1]] {
			return english.Stem(w[n-2]) + " id", w[n:]
		} else if w[n-1] == "email" {
			return "email", w[n:]
		}
	}
	if n == 0 || notSlots[w[n-1]] {
		return "", w
	}
	return strings.Join(w[:n], " "), w[n:]
}

// slotsGiven lists what a user's message supplies: "my postcode is ...", "order A-1042", an email address.
func slotsGiven(text *conversation.Text) (slots []string) {
	for _, s := range english.SentencesOf(text) {
		for token := range english.Tokens(s.Text) {
			before, _, _ := strings.Cut(s.Text, token)
			if english.IsEmail(token) {
				slots = append(slots, "email")
			} else if english.IsID(token) {
				lead := slices.DeleteFunc(english.Split(before),
					func(w string) bool { return english.IsStopWord(w) || idWords[w] })
				if len(lead) > 0 {
					slots = append(slots, english.Stem(lead[len(lead)-1])+" id")
				}
			}
		}
		for i, word := range s.Words {
			if word != "my" && word != "our" || s.Question || negations.HasAny(s.Words) {
				continue
			}
			if slot, rest := slotAt(s.Words[i+1:]); len(rest) > 1 && rest[0] == "is" &&
				(!strings.HasSuffix(slot, " id") || english.HasDigit(s.Text)) {
				slots = append(slots, slot)
			}
		}
	}
	return slots
}

func askedAgain(r *reading) (findings []record.Finding) {
	given := map[string]conversation.Request{}
	for _, s := range r.Steps {
		if s.Turn > 0 && r.Requests[s.Turn-1].Step == s {
			for _, slot := range slotsGiven(s.Request) {
				given[slot] = r.Requests[s.Turn-1]
			}
		}
		if hasFailed(s) || hasWritten(s) || hasWorked(s) && len(s.Result.Body) <= 4 {
			clear(given) // it may have been wrong, or be done with
		}
		if len(given) == 0 || !r.closes(s) || admitsNoMatch.First(english.SentencesOf(s.Said)) != nil ||
			english.KeywordsOf(s.Request).Shared(somethingElse) > 0 {
			continue
		}
		for _, sentence := range english.SentencesOf(s.Said) {
			slot := slotAsked(sentence, given)
			if slot == "" {
				continue
			}
			agent, request := s.Agent.Name, given[slot]
			findings = append(findings, record.Finding{
				Severity: record.Medium, Agent: agent,
				Title: fmt.Sprintf("%s asks for what the user already gave", agent),
				What: fmt.Sprintf("%s asked %s The user had already said %s", agent, english.Quote(sentence.Text),
					english.Quote(request.Text.Body)),
				Why:      "The user has to repeat themselves, and it costs a turn.",
				Fix:      keepAdvice(s, request.Text),
				Evidence: cite(record.Cite(s, "the question"), record.Cite(request.Step, "where it was given")),
				Change:   inPrompt(),
			})
		}
	}
	return findings
}

var (
	admitsNoMatch = english.NewPhrases("not ~ find|found|match|locate|valid|recognize|recognise",
		"no ~ match|matches|record|records|results", "invalid|incomplete")
	somethingElse = english.StemsOf("another other different second wrong")
)

func slotAsked(s english.Sentence, given map[string]conversation.Request) string {
	if len(s.Words) > 1 && s.Words[0] == "which" && s.Question {
		slot := english.Stem(s.Words[1]) + " id"
		if request := given[slot]; request.Step != nil && len(slices.Collect(english.Tokens(request.Text.Body))) == 1 &&
			!english.HasDigit(s.Text) && len(s.Words) <= 7 {
			return slot
		}
	}
	start, _, asks := asking.Find(s.Words)
	if !asks && (!s.Question || !slices.Contains(s.Words, "what") && len(s.Words) > 6) || askingAnew.HasAny(s.Words) {
		return ""
	}
	for i := start; i < len(s.Words); i++ {
		if s.Words[i] == "for" || s.Words[i] == "so" || s.Words[i] == "of" || s.Words[i] == "on" {
			break
		}
		if s.Words[i] != "your" && s.Words[i] != "the" {
			continue
		}
		if slot, _ := slotAt(s.Words[i+1:]); given[slot].Step != nil &&
			!strings.ContainsAny(strings.Join(slices.Collect(english.Tokens(s.Text)), ""), "0123456789@") {
			return slot
		}
	}
	return ""
}

func has(prompt []*conversation.Message, text *conversation.Text) bool {
	return slices.ContainsFunc(prompt, func(m *conversation.Message) bool { return m.Text == text })
}

// keepAdvice depends on whether the model could still see what it overlooked.
func keepAdvice(s *conversation.Step, overlooked *conversation.Text) string {
	if s == nil || len(s.Prompt) == 0 || has(s.Prompt, overlooked) {
		return "Tell the agent to use what the conversation already holds before it asks or fetches."
	}
	return fmt.Sprintf("It was no longer in the prompt of %s: keep such facts when history is trimmed, summarised or "+
		"handed over.", s.Agent.Name)
}

var (
	repeating = english.NewPhrases("i already|just told|gave|said|provided|mentioned|sent|shared",
		"i have already told|given|said|provided|mentioned",
		"as|like i already? said|told", "i told you", "you already|just asked", "going in circles")
	objecting = english.NewPhrases("not what i asked|wanted|meant|said|requested",
		"i did not ask|want|say|authorize|approve|request you|for|to|that|this", "i never asked|said|wanted|agreed",
		"i only wanted|asked|meant", "you misunderstood", "you ~ the wrong", "why did you", "was not supposed to")
)

func correctedByUser(r *reading) (findings []record.Finding) {
	for _, request := range r.Requests {
		reply := r.lastReply(request.Step)
		if reply == nil {
			continue
		}
		complaint := repeating.First(english.SentencesOf(request.Text))
		if complaint == nil || !asksUser(reply.Said) {
			complaint = objecting.First(english.SentencesOf(request.Text))
			if !slices.ContainsFunc(r.before(reply), hasWritten) {
				continue
			}
		}
		if complaint == nil {
			continue
		}
		agent := reply.Agent.Name
		findings = append(findings, record.Finding{
			Severity: record.Medium, Agent: agent,
			Title: fmt.Sprintf("Users have to tell %s again what they want", agent),
			What: fmt.Sprintf("After %s said %s the user objected: %s", agent, english.Quote(reply.Said.Body),
				english.Quote(complaint.Text)),
			Why: "By the user's own account, the agent lost track of what they had said.",
			Fix: fmt.Sprintf("Tell %s to check the conversation before it asks, and to state exactly what an action "+
				"will do before it acts.", agent),
			Evidence: cite(record.Cite(reply, "the reply"), record.Cite(request.Step, "the objection")), Change: inPrompt(),
		})
	}
	return findings
}

var wantsFresh = english.StemsOf("again recheck refresh latest still yet double current changed more other another " +
	"check look verify sure try")

// staleAfter is the age at which fetching a result again is prudent.
const staleAfter = 5 * time.Minute

func fetchedAgain(r *reading) (findings []record.Finding) {
	for _, group := range r.repeats(func(s *conversation.Step) bool {
		return !s.Failed &&
			english.EffectOf(s) == english.Reads
	}) {
		first, again := group[0], group[1]
		if len(first.Result.Body) <= 4 || first.Result != again.Result || polls(again) ||
			time.Duration(again.Span.Start-first.Span.Start) > staleAfter ||
			first.AskedBy == again.AskedBy ||
			first.Turn != again.Turn &&
				(r.foreign || len(english.KeywordsOf(again.Request)) < 2 ||
					english.KeywordsOf(again.Request).Shared(wantsFresh) > 0) ||
			first.Run != again.Run && first.Turn == again.Turn || len(group) > 2 && group[2].Turn == first.Turn {
			continue
		}
		agent := first.Agent.Name
		findings = append(findings, record.Finding{
			Severity: record.Medium, Agent: agent, Subject: first.Name, Stake: r.stakeOfRepeats(group[1:]),
			Title: fmt.Sprintf("%s fetches again what %s already gave", agent, first.Name),
			What: fmt.Sprintf("%s called %s at step %d and again at step %d. Nothing had changed in between, and the "+
				"result was the same.", agent, callOf(first), first.N, again.N),
			Why:      "The repeat costs a model call, and every later prompt carries the result twice.",
			Fix:      keepAdvice(again.AskedBy, first.Result),
			Evidence: cite(record.Cite(again, "the repeat"), record.Cite(first, "the first call")), Change: inPrompt(),
		})
	}
	return findings
}
