package imported

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/parsers/parse"
)

// stepTime is what each step of a chat is said to take. It only puts them in order.
const stepTime = int64(time.Millisecond)

// chatRun writes a chat as spans, with a trace for each turn. Their ids follow from the messages so far, so a run that
// is imported again has the same ones, also if it has grown.
type chatRun struct {
	Thread
	messages     []chatMessage
	model, usage string
	passed       *bool
	// agents has the names on its replies.
	agents map[string]bool

	now int64
	// digest is that of the message at hand.
	digest uint64
	// turn is nil before the first. worked says that it has a step.
	turn   *Request
	worked bool
	// open holds the calls that have no result yet.
	open []*ToolCall
}

// digests gives for each message a hash of the session and its messages up to that one.
func (r *chatRun) digests() []uint64 {
	digests, digest := make([]uint64, len(r.messages)), xxh3.HashString(r.Session)
	for i, m := range r.messages {
		digest = xxh3.HashStringSeed(m.Text, xxh3.HashStringSeed(m.Role, digest))
		for _, call := range m.ToolCalls {
			digest = xxh3.HashStringSeed(call.Arguments, xxh3.HashStringSeed(call.Name, digest))
		}
		digests[i] = digest
	}
	return digests
}

func (r *chatRun) write(digests []uint64) {
	lastReply := -1
	r.agents = map[string]bool{}
	for i, m := range r.messages {
		if m.Role == parse.RoleAssistant {
			lastReply = i
			r.Agent, r.agents[m.Name] = cmp.Or(r.Agent, m.Name), m.Name != ""
		}
	}
	if lastReply >= 0 && !slices.ContainsFunc(r.messages, func(m chatMessage) bool { return m.usage != "" }) {
		r.messages[lastReply].usage = r.usage
	}
	for i, m := range r.messages {
		r.digest = digests[i]
		switch {
		case m.Role == parse.RoleSystem && i == 0:
			r.SetSystem(m.Text)
		case m.Role == parse.RoleSystem:
			r.Add(m.Message)
		case m.Role == parse.RoleUser:
			r.hear(m.Message)
		case m.Role == parse.RoleAssistant:
			r.reply(m)
		default:
			r.answer(m.Message)
		}
	}
	if r.turn == nil { // it has only system prompts
		r.beginTurn()
		r.turn.Messages = append(parse.Said(parse.RoleSystem, r.system), r.added...)
	}
	r.endTurn()
}

func (r *chatRun) id() string { return strconv.FormatUint(r.digest, 16) }

func (r *chatRun) beginTurn() {
	r.endTurn()
	r.TraceID, r.Root = TraceID(r.Session+r.id()), SpanID("turn"+r.id())
	r.turn, r.worked = &Request{Place: r.Place, Start: r.now}, false
}

func (r *chatRun) endTurn() {
	if r.turn == nil {
		return
	}
	const score = "session.evaluations.0.evaluation."
	var attrs []Attr
	if r.passed != nil {
		attrs = []Attr{{score + "name", "passed"}, {score + "score", r.passed}, {score + "identifier", ScoreID}}
	}
	_, r.turn.End = r.step()
	r.WriteRequest(*r.turn, attrs...)
	r.passed = nil
}

func (r *chatRun) step() (start, end int64) {
	r.now += stepTime
	return r.now - stepTime, r.now
}

func (r *chatRun) hear(m parse.Message) {
	// One agent's brief for another opens no turn. With its name, it would pass for a retelling and not show.
	if r.turn != nil && r.agents[m.Name] {
		m.Name = ""
		r.Add(m)
		return
	}
	r.Add(m)
	if r.turn == nil || r.worked {
		r.beginTurn()
	}
	r.turn.Messages = append(r.turn.Messages, m)
}

func (r *chatRun) beginStep() (start, end int64) {
	if r.turn == nil {
		r.beginTurn()
	}
	r.worked = true
	return r.step()
}

func (r *chatRun) reply(m chatMessage) {
	isSystem := func(m parse.Message) bool { return m.Role == parse.RoleSystem }
	if r.turn != nil && !r.worked && (r.Last() == "" && r.system != "" || slices.ContainsFunc(r.added, isSystem)) {
		r.turn.Messages = nil // they would show before the system prompt, and this call's prompt has them in order
	}
	start, end := r.beginStep()
	call := r.Call(r.id(), start)
	call.Agent, call.Model, call.End = cmp.Or(m.Name, r.Agent), cmp.Or(m.model, r.model), end
	call.Reply, call.Usage, call.FinishReason = []parse.Message{m.Message}, m.usage, m.finishReason
	r.WriteCall(call)
	asked := make([]*ToolCall, 0, len(m.ToolCalls))
	for _, request := range m.ToolCalls {
		if !request.Hosted { // it follows this reply, though another may come before its result
			start, end := r.step()
			asked = append(asked, &ToolCall{Place: call.Place, Request: request, Start: start, End: end})
		}
	}
	r.open = append(asked, r.open[:min(len(r.open), nearbyResults)]...)
}

// answer finds a result's call by its id, else by its tool, else takes the first of the latest reply.
func (r *chatRun) answer(result parse.Message) {
	at := slices.IndexFunc(r.open, func(c *ToolCall) bool { return result.CallID != "" && c.Request.ID == result.CallID })
	if at < 0 {
		at = slices.IndexFunc(r.open, func(c *ToolCall) bool {
			return (result.CallID == "" || c.Request.ID == "") && (result.Name == "" || c.Request.Name == result.Name)
		})
	}
	var call *ToolCall
	if at >= 0 {
		call = r.open[at]
		r.open = slices.Delete(r.open, at, at+1)
	} else {
		start, end := r.beginStep()
		request := parse.ToolRequest{ID: result.CallID, Name: result.Name}
		call = &ToolCall{Place: r.Place, Request: request, Start: start, End: end}
	}
	call.ID = r.id()
	r.WriteResult(call, result)
}
