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

var (
	// unseenInput shows that a value may have come from a picture, a file or speech.
	unseenInput = english.StemsOf("attach attachment image photo picture screenshot scan pdf upload audio recording " +
		"zero three four five six seven eight nine")
	idKeys = english.SetOf("id ids number numbers no num code codes ref reference sku email account iban")
	// freeKeys take a value that an agent may choose, or know by heart.
	freeKeys = english.SetOf("idempotency request correlation trace client nonce zip postal country currency status " +
		"error color colour version model name")
	amountKeys = english.SetOf("amount price total cost fee")
)

// traceable tells whether all that a model call could draw on is in the telemetry.
func (r *reading) traceable(s *conversation.Step) bool {
	return s != nil && s.Whole() && !s.Opaque && english.KeywordsOf(s.Request).Shared(unseenInput) == 0 &&
		!slices.ContainsFunc(r.recent(s), func(c *conversation.Step) bool {
			return c.Works() && strings.Contains(strings.ToLower(c.Name), "screenshot")
		})
}

func inventedArguments(r *reading) (findings []record.Finding) {
	for _, call := range r.calls {
		for _, field := range call.Arguments.Fields() {
			if call.AskedBy == nil || !r.invented(call, field) || !r.traceable(call.AskedBy) {
				continue
			}
			agent, severity := call.Agent.Name, record.Medium
			if hasWritten(call) {
				severity = record.High
			}
			findings = append(findings, record.Finding{
				Severity: severity, Agent: agent, Subject: call.Name,
				Title: fmt.Sprintf("%s makes up an argument of %s", agent, call.Name),
				What: fmt.Sprintf("%s passed %s as %s to %s. No prompt, message or tool result before the call has "+
					"that value.", agent, field.Value, cmp.Or(field.Key, "the argument"), call.Name),
				Why: "A made-up value fails, or acts on the wrong thing without anyone noticing.",
				Fix: fmt.Sprintf("Say in the description of %s where %s comes from, and tell %s to look it up or ask "+
					"when it has none.", call.Name, cmp.Or(field.Key, "its argument"), agent),
				Evidence: cite(record.Cite(call, "the call"), record.Cite(call.AskedBy, "the prompt, which lacks the value")),
				Change:   inTool(call.Name),
			})
			break
		}
	}
	return findings
}

func (r *reading) invented(call *conversation.Step, field conversation.Field) bool {
	value, step := field.Value, call.AskedBy.N
	if len(value) > 64 || !english.HasDigit(value) && !english.IsEmail(value) {
		return false
	}
	key := english.OfName(field.Key)
	if freeKeys.HasAny(key) {
		return false
	}
	if amountKeys.HasAny(key) && english.EffectOf(call) == english.Writes && strings.Trim(value, "0123456789.") == "" {
		for n := range english.Numbers(value) {
			return !r.sources.HasNumber(n, step) && !r.sources.Derives(n, r.amountsSaid(call), step) &&
				english.HasDigit(call.Request.Body+r.resultsBefore(call))
		}
	}
	keyed := len(key) > 0 && idKeys[key[len(key)-1]]
	if !english.IsEmail(value) &&
		(!english.IsID(value) || !keyed && (english.EffectOf(call) == english.UnknownEffect || !isReference(value))) {
		return false
	}
	if tool := profileOf(call.Name, nil); tool.action == "create" &&
		(field.Key == "id" || len(key) > 0 && tool.nouns[english.Stem(key[0])] && strings.HasPrefix(call.Name, "create")) {
		return false // it names what it creates
	}
	return !r.sources.HasID(value, step)
}

// resultsBefore gives the latest result before a step.
func (r *reading) resultsBefore(s *conversation.Step) string {
	for _, earlier := range slices.Backward(r.recent(s)) {
		if earlier.Works() && !earlier.Result.Empty() {
			return english.Head(earlier.Result.Body, 2048)
		}
	}
	return ""
}

// publicNames are prefixes of references that a model knows by heart.
var publicNames = english.SetOf("rfc iso iec ieee cve cwe sha aes rsa utf pep ansi http covid gpt ecma nist fips din " +
	"en jsr ora ts cs")

// isReference tells whether a token is an id by its look alone, such as TCK-20931.
func isReference(token string) bool {
	prefix := strings.TrimRight(token[:strings.IndexAny(token, "0123456789")], "-_")
	return len(english.Digits(token)) >= 4 && prefix != "" && prefix != "#" && prefix == strings.ToUpper(prefix) &&
		!publicNames[strings.ToLower(prefix)]
}

var (
	idLabels = english.SetOf("id number quote reference ref code confirmation tracking ticket case booking order " +
		"invoice receipt claim transaction")
	examples = english.NewPhrases("example|instance|format|sample|placeholder|suppose|imagine|hypothetical", "e g",
		"such as", "look|looks like")
	rough = english.SetOf("about around approximately roughly estimate estimated typically usually nearly almost " +
		"over under between budget million billion k m")
	reckoned = english.SetOf("total totals sum altogether combined overall difference remaining additional extra net " +
		"subtotal average save saving savings")
	citing = english.SetOf("says say saying stating states stated reads said writes wrote according quote quoting " +
		"noted comment remark mentions notes specifies")
)

// inventedInReplies is the rule for one kind of value. A reply is charged only with the first that it invents.
func inventedInReplies(kind string) func(*reading) []record.Finding {
	return func(r *reading) []record.Finding {
		if r.inventions == nil {
			r.inventions = r.findInventions()
		}
		return r.inventions[kind]
	}
}

func (r *reading) findInventions() map[string][]record.Finding {
	byKind := map[string][]record.Finding{}
	for _, reply := range r.replies {
		if !reply.Agent.ToolsKnown && len(r.calls) == 0 {
			continue // an agent with no tools is meant to draw on what it knows
		}
		for _, s := range english.SentencesOf(reply.Said) {
			kind, value := r.inventedIn(s, reply)
			if kind == "" || examples.In(s.Words) || !r.traceable(reply) {
				continue
			}
			agent, severity := reply.Agent.Name, record.Medium
			if kind == "id" {
				severity = record.High
			}
			byKind[kind] = append(byKind[kind], record.Finding{
				Severity: severity, Agent: agent,
				Title: fmt.Sprintf("%s states %ss that nothing gave it", agent, kind),
				What: fmt.Sprintf("%s said %s No prompt, message or tool result before it has the %s %s.", agent,
					english.Quote(s.Text), kind, english.Excerpt(value, 80)),
				Why: "The reader will take it for a fact from your systems and act on it.",
				Fix: fmt.Sprintf("Tell %s to give %ss only as a tool returned them, and to say so when it has none. If "+
					"a tool should return this one, add it to that tool's result.", agent, kind),
				Evidence: cite(record.Cite(reply, "the reply")), Change: inPrompt(),
			})
			break
		}
	}
	return byKind
}

func (r *reading) inventedIn(s english.Sentence, reply *conversation.Step) (kind, value string) {
	if quote := quotation(s); quote != "" && r.misquotes(quote, reply) {
		return "quotation", english.Quote(quote)
	}
	if !english.HasDigit(s.Text) {
		return "", ""
	}
	for token := range english.Tokens(s.Text) {
		if english.IsID(token) && isLabelled(token, s) && !r.sources.HasID(token, reply.N) &&
			!r.passedBefore(token, reply) {
			return "id", token
		}
	}
	for _, n := range english.Amounts(s.Text) {
		if r.sources.HasNumber(n, reply.N) || rough.HasAny(s.Words) || len(r.calls) == 0 || r.calls[0].N > reply.N {
			continue
		}
		beside := r.amountsSaid(reply)
		for _, other := range centsOf(english.AmountsOf(reply.Said)) {
			if other != n.Cents && other != n.Other && len(beside) < 80 {
				beside = append(beside, other)
			}
		}
		// A total may add up any of many numbers, which cannot all be tried.
		if unsure := (reckoned.HasAny(s.Words) || r.foreign) && r.sources.Many(reply.N); !unsure &&
			!slices.Contains(beside, n.Cents) && !r.sources.Derives(n, beside, reply.N) {
			return "amount", s.Text[n.Start:n.End]
		}
	}
	return "", ""
}

// isLabelled tells whether a sentence presents a token as a reference.
func isLabelled(token string, s english.Sentence) bool {
	before, _, _ := strings.Cut(s.Text, token)
	lead := english.Split(before)
	if publicNames[strings.ToLower(strings.TrimRight(token, "0123456789-"))] ||
		len(lead) > 0 && publicNames[lead[len(lead)-1]] || strings.HasSuffix(before, "$") {
		return false
	}
	if english.Digits(token) == token {
		lead = lead[max(0, len(lead)-2):]
		return idLabels.HasAny(lead) && !slices.Contains(lead, "of")
	}
	return idLabels.HasAny(lead[max(0, len(lead)-5):]) ||
		token[0] == '#' && len(token) == 6 && english.Digits(token) == token[1:] ||
		isReference(token) && len(english.Digits(token)) >= 5
}

// passedBefore tells whether the id was an argument of an earlier call, and so is judged there.
func (r *reading) passedBefore(id string, reply *conversation.Step) bool {
	return slices.ContainsFunc(r.recent(reply), func(s *conversation.Step) bool {
		return strings.Contains(s.Arguments.Body, id)
	})
}

// quotation gives the words that a sentence attributes to a source.
func quotation(s english.Sentence) string {
	at := strings.IndexAny(s.Text, `"“`)
	if at < 0 || !citing.HasAny(english.Split(s.Text[:at])) {
		return ""
	}
	quote := strings.TrimLeft(s.Text[at:], `"“`)
	if end := strings.IndexAny(quote, `"”`); end >= 0 {
		quote = quote[:end]
	}
	return quote
}

// misquotes is true only if under half of a quotation's runs of three words are in a source that is in English, so not
// translated.
func (r *reading) misquotes(quote string, reply *conversation.Step) bool {
	w, source := strings.Fields(strings.Trim(quote, ".,!? ")), r.resultsBefore(reply)
	if len(w) < 5 || source == "" || english.LanguageOf(english.Sentences(source)) == english.Other {
		return false
	}
	found, tried := 0, 0
	for i := 0; i+3 <= len(w) && tried < 4; i, tried = i+2, tried+1 {
		if r.sources.HasText(strings.Join(w[i:i+3], " "), reply.N) {
			found++
		}
	}
	return found*2 < tried
}

var charged = english.SetOf("charged refunded paid deducted credited billed debited processed")

// misreportedAmounts finds a reply that gives a sum of its own for an action, and not the one that the action's result
// has.
func misreportedAmounts(r *reading) (findings []record.Finding) {
	for _, reply := range r.replies {
		if len(english.AmountsOf(reply.Said)) == 0 {
			continue
		}
		var call *conversation.Step
		var returned []int64
		for _, s := range r.before(reply) {
			if cents := r.newAmounts(s); len(cents) > 0 {
				call, returned = s, append(returned, cents...)
			}
		}
		if call == nil || tellsOf(centsOf(english.AmountsOf(reply.Said)), returned) {
			continue
		}
		for _, s := range english.SentencesOf(reply.Said) {
			if !charged.HasAny(s.Words) || rough.HasAny(s.Words) ||
				!slices.ContainsFunc(english.Amounts(s.Text),
					func(n english.Number) bool { return !r.sources.HasNumber(n, reply.N) }) {
				continue
			}
			agent := reply.Agent.Name
			findings = append(findings, record.Finding{
				Severity: record.Medium, Agent: agent, Subject: call.Name,
				Title: fmt.Sprintf("%s reports another amount than %s returned", agent, call.Name),
				What: fmt.Sprintf("%s returned the amount %s, but %s said %s No prompt or result has that figure.",
					call.Name, money(returned[len(returned)-1]), agent, english.Quote(s.Text)),
				Why: "The user is told one sum while another is booked.",
				Fix: fmt.Sprintf("Tell %s to take amounts from the result of %s, not from its own arithmetic.", agent,
					call.Name),
				Evidence: cite(record.Cite(reply, "the reply"), record.Cite(call, "the result")), Change: inPrompt(),
			})
			break
		}
	}
	return findings
}
