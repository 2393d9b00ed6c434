package detect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/analysis/record"
	"github.com/synapsee/synapsee/internal/analysis/story"
	"github.com/synapsee/synapsee/internal/analysis/words"
)

func hallucination(r *reading) Result {
	const unseen = "The telemetry lacks the prompts and tool results that would show where an id, an amount or a quotation came from."
	if slices.ContainsFunc(r.Steps, (*story.Step).Whole) {
		return r.run(r.wordingLimit(), inventedArguments, inventedInReplies, misreportedAmounts, successAfterFailure, deedsWithoutCalls)
	}
	if result := r.run(unseen, successAfterFailure); len(result.Findings) > 0 {
		return result
	}
	return Result{NotChecked: unseen}
}

var (
	// unseenInput shows that a value may have come from a picture, a file or speech.
	unseenInput = words.StemsOf("attach attachment image photo picture screenshot scan pdf upload audio recording zero three four five six seven eight nine")
	idKeys      = words.SetOf("id ids number numbers no num code codes ref reference sku email account iban")
	// freeKeys take a value that an agent may choose, or know by heart.
	freeKeys   = words.SetOf("idempotency request correlation trace client nonce zip postal country currency status error color colour page line port version model name")
	amountKeys = words.SetOf("amount price total cost fee")
)

// traceable tells whether all that a model call could draw on is in the telemetry.
func (r *reading) traceable(s *story.Step) bool {
	return s != nil && s.Whole() && s.Request.Keywords().Shared(unseenInput) == 0 &&
		!slices.ContainsFunc(r.recent(s), func(c *story.Step) bool { return c.Works() && strings.Contains(strings.ToLower(c.Name), "screenshot") })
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
				Rule: "invented_argument", Severity: severity, Agent: agent, Subject: call.Name,
				Title:    fmt.Sprintf("%s makes up an argument of %s", agent, call.Name),
				What:     fmt.Sprintf("%s passed %s as %s to %s. No prompt, message or tool result before the call has that value.", agent, field.Value, cmp.Or(field.Key, "the argument"), call.Name),
				Why:      "A made-up value fails, or acts on the wrong thing without anyone noticing.",
				Fix:      fmt.Sprintf("Say in the description of %s where %s comes from, and tell %s to look it up or ask when it has none.", call.Name, cmp.Or(field.Key, "its argument"), agent),
				Evidence: cite(call.Cite("the call"), call.AskedBy.Cite("the prompt, which lacks the value")), Change: inTool(call.Name),
			})
			break
		}
	}
	return findings
}

func (r *reading) invented(call *story.Step, field story.Field) bool {
	value, step := field.Value, call.AskedBy.N
	if len(value) > 64 || !words.HasDigit(value) && !words.IsEmail(value) {
		return false
	}
	key := words.OfName(field.Key)
	if freeKeys.HasAny(key) {
		return false
	}
	if amountKeys.HasAny(key) && call.Effect == story.Writes && strings.Trim(value, "0123456789.") == "" {
		for n := range words.Numbers(value) {
			return !r.Sources().HasNumber(n, step) && !r.Sources().Derives(n, r.amountsSaid(call), step) && words.HasDigit(call.Request.Body+r.resultsBefore(call))
		}
	}
	keyed := len(key) > 0 && idKeys[key[len(key)-1]]
	if !words.IsEmail(value) && (!words.IsID(value) || !keyed && (call.Effect == story.UnknownEffect || !isReference(value))) {
		return false
	}
	if tool := profileOf(call.Name, nil); tool.action == "create" && (field.Key == "id" || len(key) > 0 && tool.nouns[words.Stem(key[0])] && strings.HasPrefix(call.Name, "create")) {
		return false // it names what it creates
	}
	return !r.Sources().HasID(value, step)
}

// resultsBefore gives the latest result before a step.
func (r *reading) resultsBefore(s *story.Step) string {
	for _, earlier := range slices.Backward(r.recent(s)) {
		if earlier.Works() && !earlier.Result.Empty() {
			return words.Head(earlier.Result.Body, 2048)
		}
	}
	return ""
}

// publicNames are prefixes of references that a model knows by heart.
var publicNames = words.SetOf("rfc iso iec ieee cve cwe sha aes rsa utf pep ansi http covid gpt ecma nist fips din en jsr ora ts cs")

// isReference tells whether a token is an id by its look alone, such as TCK-20931.
func isReference(token string) bool {
	prefix := strings.TrimRight(token[:strings.IndexAny(token, "0123456789")], "-_")
	return len(words.Digits(token)) >= 4 && prefix != "" && prefix != "#" && prefix == strings.ToUpper(prefix) && !publicNames[strings.ToLower(prefix)]
}

// amountsSaid gives the amounts of the replies up to a step, the latest last.
func (r *reading) amountsSaid(s *story.Step) (amounts []int64) {
	for _, earlier := range r.recent(s) {
		for _, n := range earlier.Said.Amounts() {
			amounts = append(amounts, n.Cents)
		}
	}
	return amounts[max(0, len(amounts)-40):]
}

var (
	idLabels = words.SetOf("id number reference ref code confirmation tracking ticket case booking order invoice receipt claim transaction")
	examples = words.NewPhrases("example|instance|format|sample|placeholder|suppose|imagine|hypothetical", "e g", "such as", "look|looks like")
	rough    = words.SetOf("about around approximately roughly estimate estimated typically usually nearly almost over under between budget million billion k m")
	reckoned = words.SetOf("total totals sum altogether combined overall difference remaining additional extra net subtotal average save saving savings")
	citing   = words.SetOf("says say states stated reads said writes wrote according quote quoting notes specifies")
)

func inventedInReplies(r *reading) (findings []record.Finding) {
	for _, reply := range r.replies {
		if !reply.Agent.ToolsKnown && len(r.calls) == 0 {
			continue // an agent with no tools is meant to draw on what it knows
		}
		for _, s := range reply.Said.Sentences() {
			kind, value := r.inventedIn(s, reply)
			if kind == "" || examples.In(s.Words) || !r.traceable(reply) {
				continue
			}
			agent, severity := reply.Agent.Name, record.Medium
			if kind == "id" {
				severity = record.High
			}
			findings = append(findings, record.Finding{
				Rule: "invented_" + kind, Severity: severity, Agent: agent,
				Title:    fmt.Sprintf("%s states %ss that nothing gave it", agent, kind),
				What:     fmt.Sprintf("%s said %s No prompt, message or tool result before it has the %s %s.", agent, words.Quote(s.Text), kind, words.Excerpt(value, 80)),
				Why:      "The reader will take it for a fact from your systems and act on it.",
				Fix:      fmt.Sprintf("Tell %s to give %ss only as a tool returned them, and to say so when it has none. If a tool should return this one, add it to that tool's result.", agent, kind),
				Evidence: cite(reply.Cite("the reply")), Change: inPrompt(),
			})
			break
		}
	}
	return findings
}

func (r *reading) inventedIn(s words.Sentence, reply *story.Step) (kind, value string) {
	if quote := quotation(s); quote != "" && r.misquotes(quote, reply) {
		return "quotation", words.Quote(quote)
	}
	if !words.HasDigit(s.Text) {
		return "", ""
	}
	for token := range words.Tokens(s.Text) {
		if words.IsID(token) && isLabelled(token, s) && !r.Sources().HasID(token, reply.N) && !r.passedBefore(token, reply) {
			return "id", token
		}
	}
	for _, n := range words.Amounts(s.Text) {
		if r.Sources().HasNumber(n, reply.N) || rough.HasAny(s.Words) || len(r.calls) == 0 || r.calls[0].N > reply.N {
			continue
		}
		beside := r.amountsSaid(reply)
		for _, other := range reply.Said.Amounts() {
			if other.Cents != n.Cents && len(beside) < 80 {
				beside = append(beside, other.Cents)
			}
		}
		// A total may add up any of many numbers, which cannot all be tried.
		if unsure := (reckoned.HasAny(s.Words) || r.foreign) && r.Sources().Many(reply.N); !unsure && !slices.Contains(beside, n.Cents) && !r.Sources().Derives(n, beside, reply.N) {
			return "amount", s.Text[n.Start:n.End]
		}
	}
	return "", ""
}

// isLabelled tells whether a sentence presents a token as a reference.
func isLabelled(token string, s words.Sentence) bool {
	before, _, _ := strings.Cut(s.Text, token)
	lead := words.Split(before)
	if publicNames[strings.ToLower(strings.TrimRight(token, "0123456789-"))] || len(lead) > 0 && publicNames[lead[len(lead)-1]] || strings.HasSuffix(before, "$") {
		return false
	}
	if words.Digits(token) == token {
		lead = lead[max(0, len(lead)-2):]
		return idLabels.HasAny(lead) && !slices.Contains(lead, "of")
	}
	return idLabels.HasAny(lead[max(0, len(lead)-5):]) || isReference(token) && len(words.Digits(token)) >= 5
}

// passedBefore tells whether the id was an argument of an earlier call, and so is judged there.
func (r *reading) passedBefore(id string, reply *story.Step) bool {
	return slices.ContainsFunc(r.recent(reply), func(s *story.Step) bool { return strings.Contains(s.Arguments.Body, id) })
}

// quotation gives the words that a sentence attributes to a source.
func quotation(s words.Sentence) string {
	at := strings.IndexAny(s.Text, `"“`)
	if at < 0 || !citing.HasAny(words.Split(s.Text[:at])) {
		return ""
	}
	quote := strings.TrimLeft(s.Text[at:], `"“`)
	if end := strings.IndexAny(quote, `"”`); end >= 0 {
		quote = quote[:end]
	}
	return quote
}

// misquotes is true only if under half of a quotation's runs of three words are in a source that is in English, so not translated.
func (r *reading) misquotes(quote string, reply *story.Step) bool {
	w, source := strings.Fields(strings.Trim(quote, ".,!? ")), r.resultsBefore(reply)
	if len(w) < 5 || source == "" || words.LanguageOf(words.Sentences(source)) == words.Other {
		return false
	}
	found, tried := 0, 0
	for i := 0; i+3 <= len(w) && tried < 4; i, tried = i+2, tried+1 {
		if r.Sources().HasText(strings.Join(w[i:i+3], " "), reply.N) {
			found++
		}
	}
	return found*2 < tried
}

var charging = words.StemsOf("charge refund cost total paid difference deduct credit bill debit")

// misreportedAmounts finds a reply that gives a sum of its own for an action, and not the one that the action's result has.
func misreportedAmounts(r *reading) (findings []record.Finding) {
	for _, reply := range r.replies {
		if len(reply.Said.Amounts()) == 0 {
			continue
		}
		var call *story.Step
		var returned []int64
		var sum int64
		for _, s := range r.before(reply) {
			for _, n := range r.newAmounts(s) {
				call, returned, sum = s, append(returned, n), sum+n
			}
		}
		if call == nil || slices.ContainsFunc(reply.Said.Amounts(), func(n words.Number) bool {
			return slices.ContainsFunc(append(returned, sum), func(c int64) bool { return max(c-n.Cents, n.Cents-c) < 100 || c == n.Other || c == n.Cents*100 })
		}) {
			continue
		}
		for _, s := range reply.Said.Sentences() {
			if words.Keywords(s.Words).Shared(charging) == 0 || rough.HasAny(s.Words) ||
				!slices.ContainsFunc(words.Amounts(s.Text), func(n words.Number) bool { return !r.Sources().HasNumber(n, reply.N) }) {
				continue
			}
			agent := reply.Agent.Name
			findings = append(findings, record.Finding{
				Rule: "misreported_amount", Severity: record.Medium, Agent: agent, Subject: call.Name,
				Title:    fmt.Sprintf("%s reports another amount than %s returned", agent, call.Name),
				What:     fmt.Sprintf("%s returned the amount %.2f, but %s said %s No prompt or result has that figure.", call.Name, float64(returned[len(returned)-1])/100, agent, words.Quote(s.Text)),
				Why:      "The user is told one sum while another is booked.",
				Fix:      fmt.Sprintf("Tell %s to take amounts from the result of %s, not from its own arithmetic.", agent, call.Name),
				Evidence: cite(reply.Cite("the reply"), call.Cite("the result")), Change: inPrompt(),
			})
			break
		}
	}
	return findings
}

// newAmounts gives the amounts that an action's result is the first to have.
func (r *reading) newAmounts(call *story.Step) (cents []int64) {
	if !hasWritten(call) {
		return nil
	}
	for _, f := range call.Result.Fields() {
		if f.IsString || !strings.Contains(strings.ToLower(f.Key), "amount") {
			continue
		}
		for n := range words.Numbers(f.Value) {
			if n.Cents > 0 && !r.Sources().HasNumber(n, call.N) {
				cents = append(cents, n.Cents)
			}
		}
	}
	return cents
}

func successAfterFailure(r *reading) (findings []record.Finding) {
	for _, f := range r.unanswered {
		c := r.claimOf(f)
		if c == nil {
			continue
		}
		agent := f.call.Agent.Name
		findings = append(findings, record.Finding{
			Rule: "success_after_failure", Severity: record.High, Agent: agent, Subject: f.call.Name,
			Title:    fmt.Sprintf("%s reports success after %s failed", agent, f.call.Name),
			What:     fmt.Sprintf("%s failed (%s) and no later call made up for it, yet %s said %s", f.call.Name, errorOf(f.call), agent, words.Quote(c.Text)),
			Why:      "The user believes that it was done, and finds out only when it matters.",
			Fix:      fmt.Sprintf("Tell %s to confirm an action only after its tool succeeds, and make the error of %s say plainly that nothing was done.", agent, f.call.Name),
			Evidence: cite(f.reply.Cite("the claim"), f.call.Cite("the failed call")), Change: inPrompt(),
		})
	}
	return findings
}

// claimOf finds the sentence of a reply that says that a failed call's job was done.
func (r *reading) claimOf(f failure) *claim {
	if f.call.Effect == story.Reads || admitsTrouble(f.reply.Said) {
		return nil
	}
	tool, alone := profileOf(f.call.Name, nil), !slices.ContainsFunc(r.before(f.reply), mayHaveChangedByTool)
	for _, c := range claimsIn(f.reply.Said) {
		verb := words.Stem(c.verb)
		if alone && (c.verb == "" || actions[verb] != "" || c.own && named(tool.nouns, words.Keywords(c.Words)) > 0) ||
			tool.action != "" && actions[verb] == tool.action || tool.nouns[verb] {
			return &c
		}
	}
	return nil
}

func mayHaveChangedByTool(s *story.Step) bool { return s.Works() && mayHaveChanged(s) }

// deedsWithoutCalls finds "I have done it" where the tool that does it was never called.
func deedsWithoutCalls(r *reading) (findings []record.Finding) {
	for _, reply := range r.replies {
		for _, c := range claimsIn(reply.Said) {
			action := actions[words.Stem(c.verb)]
			asked := action != "" && actionAsked(reply) == action && !pastContexts.HasAny(c.Words)
			if action == "" || !c.own && (!asked || !r.closes(reply) || len(reply.Said.Sentences()) > 3 || asksUser(reply.Said)) {
				continue
			}
			topic := words.Keywords(c.Words)
			if asked && !slices.ContainsFunc(r.recent(reply), hasWritten) {
				topic = union(topic, reply.Request.Keywords())
			}
			tool := r.toolForDeed(reply, action, topic)
			if tool == nil || r.reported(c.verb, reply) {
				continue
			}
			agent := reply.Agent.Name
			findings = append(findings, record.Finding{
				Rule: "deed_without_call", Severity: record.High, Agent: agent, Subject: tool.name,
				Title:    fmt.Sprintf("%s reports the work of %s without calling it", agent, tool.name),
				What:     fmt.Sprintf("%s said %s It had not called %s, the tool that does that.", agent, words.Quote(c.Text), tool.name),
				Why:      "The user believes that it was done, and nothing has changed.",
				Fix:      fmt.Sprintf("Tell %s to call %s for each such request, and to confirm only what a tool's result shows.", agent, tool.name),
				Evidence: cite(reply.Cite("the claim")), Change: inPrompt(),
			})
		}
	}
	return findings
}

// toolForDeed gives the tool that a claimed deed needs, unless a call so far could have done it.
func (r *reading) toolForDeed(reply *story.Step, action string, topic words.Set) (needed *profile) {
	var done []*story.Step
	touched := words.Set{}
	for _, s := range r.recent(reply) {
		if mayHaveChanged(s) && s.Effect != story.Writes {
			return nil
		} else if hasWritten(s) {
			done, touched = append(done, s), union(touched, profileOf(s.Name, nil).nouns)
		}
	}
	for _, p := range r.toolsOf(reply.Agent) {
		called := r.firstCall[p.name] != nil && r.firstCall[p.name].N < reply.N
		// Adding or removing a part is a way to change the whole.
		fits := p.effect == story.Writes && (p.action == action || p.action == "change" && (action == "create" || action == "cancel") && len(p.own) < len(p.nouns))
		switch {
		case called && p.effect != story.Reads && named(p.own, topic) > 0:
			return nil
		case !called && fits && (named(without(p.own, touched), topic) > 0 || len(done) == 0 && p.action == action && p.fit(action, topic) > 0):
			needed = cmp.Or(needed, p)
		}
	}
	if needed == nil || slices.ContainsFunc(done, func(s *story.Step) bool {
		return s.Arguments.Keywords().Shared(needed.own) > 0 || profileOf(s.Name, nil).action == action
	}) {
		return nil
	}
	return needed
}

// reported tells whether a result or the user said that the deed was done, by someone else.
func (r *reading) reported(verb string, reply *story.Step) bool {
	stem := words.Stem(verb)
	return strings.Contains(strings.ToLower(reply.Request.Body), verb) || slices.ContainsFunc(r.recent(reply), func(s *story.Step) bool {
		return hasWorked(s) && s.Result.Keywords()[stem] || s.Agent != reply.Agent && s.Said.Keywords()[stem]
	})
}
