package entries

import (
	"cmp"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/parsers/parse"
)

// add copies the entry's text, which would otherwise keep every unpacked prompt in memory.
func (r *reader) add(e apitypes.Entry) {
	for _, text := range []*string{&e.Text, &e.Arguments, &e.Result, &e.Error} {
		*text = strings.Clone(*text)
	}
	r.entries = append(r.entries, e)
}

// said makes a message that was found in the step of another entry.
func said(in apitypes.Entry, role, text string) apitypes.Entry {
	in.Kind, in.Text, in.Status, in.DurationMS, in.Error = role, text, apitypes.StatusOf(false, nil), 0, ""
	return in
}

func (r *reader) readPrompt(in apitypes.Entry, prompt []parse.Message) {
	for _, m := range prompt {
		if at, waits := r.awaited[m.CallID]; waits && m.Role == parse.RoleTool {
			r.entries[at].Result = strings.Clone(m.Text)
			delete(r.awaited, m.CallID)
		}
	}
	for m, earlier := range r.news(in.TraceID, in.Agent, prompt) {
		e := said(in, m.Role, m.Text)
		e.Earlier = earlier
		r.add(e)
	}
}

// readModelCall gives the tool calls that the model asked for.
func (r *reader) readModelCall(call *resolve.ModelCall, depth int) (requests []parse.ToolRequest) {
	e, span := r.begin(parse.RoleAssistant, &call.Step, call.Run, depth)
	if span == nil {
		return nil
	}
	content := span.Content()
	r.readPrompt(e, content.Input)
	var texts []string
	for _, m := range content.Output {
		if requests = append(requests, m.ToolCalls...); m.Text != "" {
			r.noteAnswer(m.Text)
			texts = append(texts, m.Text)
		}
	}
	e.Text, e.Error, e.Redacted = strings.Join(texts, "\n\n"), content.Error, content.Redacted
	r.noteAnswer(e.Text)
	e.Model, e.Tokens, e.ContextTokens, e.CostUSD = call.Model, &call.Tokens, call.Tokens.Input(), r.prices.OfCall(call)
	r.add(e)
	return requests
}

// readToolCall takes what the call's own events lack from the model's request, and gives the requests that remain.
func (r *reader) readToolCall(call *resolve.ToolCall, depth int, requests []parse.ToolRequest) []parse.ToolRequest {
	e, span := r.begin(apitypes.KindToolCall, &call.Step, call.Run, depth)
	if span == nil {
		return requests
	}
	content := span.Content()
	at := slices.IndexFunc(requests, func(q parse.ToolRequest) bool { return q.ID != "" && q.ID == content.CallID })
	sameTool := func(q parse.ToolRequest) bool { return q.Name == call.Tool }
	// Without an id, only the one request for a tool is surely this call's.
	if only := slices.IndexFunc(requests, sameTool); at < 0 && only >= 0 && !slices.ContainsFunc(requests[only+1:], sameTool) {
		at = only
	}
	if at >= 0 {
		content.Arguments, content.CallID = cmp.Or(content.Arguments, requests[at].Arguments), cmp.Or(requests[at].ID, content.CallID)
		requests = slices.Delete(requests, at, at+1)
	}
	if content.Result == "" && content.CallID != "" {
		r.awaited[strings.Clone(content.CallID)] = len(r.entries)
	}
	e.Tool, e.Status = call.Tool, apitypes.StatusOf(call.Failed, call)
	e.Arguments, e.Result, e.Error, e.Redacted = content.Arguments, content.Result, content.Error, content.Redacted && content.Arguments == ""
	r.add(e)
	return requests
}

func (r *reader) readMessage(m *resolve.Message, depth int) {
	e, span := r.begin(string(m.Kind), &m.Step, m.Run, depth)
	if span == nil {
		return
	}
	if e.To = m.To.Name; span.Kind == conversation.MessageKind { // else the span's own entry has its content
		content := span.Content()
		e.Arguments, e.Result, e.Error = content.Arguments, content.Result, content.Error
	}
	r.add(e)
}
