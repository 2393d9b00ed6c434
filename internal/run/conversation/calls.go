package conversation

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/parsers/parse"
)

// UnnamedTool is the resolver's name for a tool that the events do not name.
const UnnamedTool = "unknown"

func (r *reader) addModelCall(span *Span) {
	content := span.Reported()
	s := r.newStep(ModelCall, span.Model.Model, span, r.run(span.Run))
	s.Failed, s.Error, s.Redacted = span.Failed, strings.Clone(content.Error), content.Redacted
	s.Tokens = span.Model.Tokens
	s.CutOff = content.CutOff && s.Tokens.Generated() != 1 // a probe or a classifier asks for just one token
	if span.Model.Summed && span.Derived {                 // the run's input is not the prompt that the tokens measure
		content.Input, s.Error = nil, ""
	}
	span.step, s.Embeds = s, content.Embeds
	r.Steps = append(r.Steps, s)
	if s.Embeds {
		s.Verbatim.Arguments = r.verbatim(content.Arguments)
		return
	}
	s.Prompt = make([]*Message, len(content.Input))
	for i, m := range content.Input {
		s.Prompt[i] = r.message(m)
		r.opaque = r.opaque || m.Opaque || slices.ContainsFunc(m.ToolCalls, parse.ToolRequest.Partial)
	}
	r.offer(s, r.declared(content.Tools))
	r.completePrompt(s, content)
	r.readResults(s, content.Input)
	r.readPrompt(s, withoutTemplates(content.Input))
	r.readReply(s, content.Output)
	// Not every instrumentation tells when a provider has searched.
	r.opaque = r.opaque || len(s.HostedCalls) == 0 && slices.ContainsFunc(content.Tools, parse.Tool.IsHostedSearch)
	s.Opaque = r.opaque
	r.asking[s.Agent], r.latest[s.Run] = s, s
}

func (r *reader) readReply(s *Step, reply []parse.Message) {
	var said, thought []string
	for _, m := range reply {
		if m.Role == parse.RoleTool {
			r.answerHosted(s, m)
			continue
		}
		if m.Text != "" {
			said = append(said, m.Text)
		}
		if m.Reasoning != "" {
			thought = append(thought, m.Reasoning)
		}
		s.Images = append(s.Images, imagesIn(s.Span, m.Images)...)
		written := r.message(m)
		written.Text.sayBy(s)
		written.Calls.sayBy(s)
		for _, request := range m.ToolCalls {
			r.addRequest(s, request)
		}
	}
	s.Calls = slices.DeleteFunc(s.Calls, func(call *Step) bool { return call.Hosted })
	s.requested = len(s.Calls)
	whole := strings.Join(said, "\n\n")
	s.Said, s.Verbatim.Said = r.text(whole), r.verbatim(whole)
	s.Said.sayBy(s)
	s.Verbatim.Reasoning = strings.Clone(strings.Join(thought, "\n\n"))
}

func (r *reader) addRequest(s *Step, request parse.ToolRequest) {
	call := r.newStep(ToolCall, request.Name, s.Span, s.Run)
	call.Arguments, call.Verbatim.Arguments = r.text(request.Arguments), r.verbatim(request.Arguments)
	call.Inferred, call.callID = true, strings.Clone(request.ID)
	if !request.Hosted {
		call.AskedBy, s.Calls = s, append(s.Calls, call)
		return
	}
	call.Result, call.Verbatim.Result = r.text(request.Result), r.verbatim(request.Result)
	call.Hosted, s.HostedCalls = true, append(s.HostedCalls, call)
	r.opaque = r.opaque || request.Partial()
}

// answerHosted reads a tool's message within a reply, which shows that the provider ran the tool.
func (r *reader) answerHosted(s *Step, m parse.Message) {
	for _, calls := range [][]*Step{s.HostedCalls, s.Calls} {
		for _, call := range slices.Backward(calls) {
			if call.answered || !agree(m.CallID, call.callID) {
				continue
			}
			r.answer(call, s.Span, m)
			if !call.Hosted {
				call.Hosted, call.AskedBy, s.HostedCalls = true, nil, append(s.HostedCalls, call)
			}
			return
		}
	}
}

func (r *reader) message(m parse.Message) *Message {
	key := Message{Role: m.Role, Name: m.Name, Text: r.text(m.Text), Calls: r.writtenOut(m.ToolCalls)}
	held := r.messages[key]
	if held == nil {
		held = &Message{Role: strings.Clone(m.Role), Name: strings.Clone(m.Name), Text: key.Text, Calls: key.Calls}
		r.messages[*held] = held
	}
	return held
}

func (r *reader) writtenOut(calls []parse.ToolRequest) *Text {
	r.scratch = r.scratch[:0]
	for _, call := range calls {
		for _, piece := range [...]string{call.Name, " ", parse.JoinLines(call.Arguments, call.Result), "\n"} {
			r.scratch = append(r.scratch, piece...)
		}
	}
	if known := r.texts[string(bytes.TrimSpace(r.scratch))]; known != nil { // with no copy made
		return known
	}
	return r.text(string(r.scratch))
}

// declared holds each distinct declaration once.
func (r *reader) declared(list []parse.Tool) []*Tool {
	tools := slices.Grow([]*Tool(nil), len(list))
	for _, d := range list {
		tool := r.tools[d]
		if tool == nil {
			tool = &Tool{strings.Clone(d.Name), strings.Clone(d.Description), strings.Clone(d.Parameters)}
			r.tools[parse.Tool(*tool)] = tool
			r.text(tool.Definition()).give(1)
		}
		tools = append(tools, tool)
	}
	return tools
}

// offer gives a model call the tools that it lists. Some runtimes list all or some of them only on the run's span.
func (r *reader) offer(s *Step, listed []*Tool) {
	if run := s.Run; len(run.tools)+len(run.unlisted) > 0 && !s.Span.withinTool() {
		if len(listed) == 0 {
			listed = slices.Clip(run.tools)
		}
		own := listed
		for _, tool := range run.unlisted {
			if !slices.ContainsFunc(own, func(t *Tool) bool { return t.Name == tool.Name }) {
				listed = append(listed, tool)
			}
		}
	}
	s.Offered = listed
	for _, tool := range listed {
		if key := (offer{s.Agent, tool.Name}); !r.offers[key] {
			r.offers[key], s.Agent.ToolsKnown = true, true
			s.Agent.Tools = append(s.Agent.Tools, tool)
		}
	}
}

// readResults gives calls what a later prompt says that they returned.
func (r *reader) readResults(s *Step, prompt []parse.Message) {
	var calls []*Step
	if asking := r.asking[s.Agent]; asking != nil {
		calls = asking.Calls
	}
	for _, m := range afterRequest(calls, prompt) {
		i := slices.IndexFunc(calls, func(c *Step) bool {
			return !c.answered && agree(m.CallID, c.callID) && agree(m.Name, c.Name)
		})
		if i >= 0 {
			r.answer(calls[i], s.Span, m)
		}
	}
	// Some runtimes number their calls anew in each turn, so an id counts only among the prompt's latest results.
	for _, m := range prompt[lastAnswer(prompt)+1:] {
		if call := r.byCallID[m.CallID]; call != nil && m.Role == parse.RoleTool && !call.answered {
			r.answer(call, s.Span, m)
		}
	}
}

func (r *reader) answer(call *Step, in *Span, m parse.Message) {
	call.answered = true
	call.Failed = call.Failed || call.Inferred && m.Failed
	if call.Result.Empty() {
		call.Result, call.Verbatim.Result = r.text(m.Text), r.verbatim(m.Text)
	}
	if call.Images == nil {
		call.Images = imagesIn(in, m.Images)
	}
	r.returned[call.Result] = call
}

// afterRequest gives the tools' messages that follow the prompt's latest request for the calls.
func afterRequest(calls []*Step, prompt []parse.Message) []parse.Message {
	for at := len(prompt) - 1; at >= 0 && len(calls) > 0; at-- {
		asked := prompt[at].ToolCalls
		if len(asked) == 0 || asked[0].Name != calls[0].Name || !agree(asked[0].ID, calls[0].callID) {
			continue
		}
		// OpenAI's Responses has a message for each request.
		for at+1 < len(prompt) && len(prompt[at+1].ToolCalls) > 0 {
			at++
		}
		end := at + 1
		for end < len(prompt) && prompt[end].Role == parse.RoleTool {
			end++
		}
		return prompt[at+1 : end]
	}
	return nil
}

// agree tells whether two names are the same, where both are known.
func agree(a, b string) bool { return a == "" || b == "" || a == b }

// addCall adds a tool call or a handoff, in place of the model's request for it if there is one.
func (r *reader) addCall(span *Span, handoff *resolve.Message) {
	run, name, content := r.run(span.Run), "", parse.Content{}
	if handoff != nil {
		run = r.run(handoff.Run)
	}
	if span.Kind != AgentKind {
		content = span.Reported()
	}
	if span.Tool != nil {
		name = span.Tool.Tool
	}
	s := r.request(run, name, content, handoff)
	if s == nil {
		s = r.newStep(ToolCall, name, span, run)
		s.AskedBy = r.latest[run]
		if s.AskedBy != nil {
			s.AskedBy.Calls = append(s.AskedBy.Calls, s)
		}
	}
	s.Span, s.Run, s.Inferred, span.step = span, run, false, s
	s.Failed, s.Error = span.Failed && span.Kind != AgentKind, strings.Clone(content.Error)
	s.callID = cmp.Or(s.callID, strings.Clone(content.CallID))
	if s.callID != "" {
		r.byCallID[s.callID] = s
	}
	if s.Arguments.Empty() {
		s.Arguments = r.text(content.Arguments)
	}
	s.Verbatim.Arguments = cmp.Or(r.verbatim(content.Arguments), s.Verbatim.Arguments)
	s.Redacted = content.Redacted && s.Verbatim.Arguments == ""
	if content.Result != "" { // else a prompt that came before the span may have given it
		s.Result, s.Verbatim.Result = r.text(content.Result), r.verbatim(content.Result)
		r.returned[s.Result] = s
	}
	if content.Images != nil {
		s.Images = imagesIn(span, content.Images)
	}
	if span.Tool != nil {
		s.Denied = span.Tool.Denied
	} else {
		s.Kind = Transfer
	}
	if handoff != nil {
		s.Handoff = &Handoff{
			To: strings.Clone(handoff.To.Name), Note: handoff.Kind == resolve.Note,
			Receiver: r.run(handoff.Receiver), Brief: r.none,
		}
	}
	r.Steps = append(r.Steps, s)
}

// request finds the run's open request that a span carries out: by id, else by name and arguments, else by name.
func (r *reader) request(run *Run, name string, content parse.Content, handoff *resolve.Message) *Step {
	// A run that resumes after a pause carries out the last one's request.
	asking := cmp.Or(r.latest[run], r.asking[run.Agent])
	if asking == nil {
		return nil
	}
	arguments := r.text(content.Arguments)
	named := func(c *Step) bool {
		if name != "" || handoff == nil {
			return resolve.SameName(c.Name, name) || name == UnnamedTool
		}
		return c.Arguments == arguments && !arguments.Empty() ||
			strings.Contains(strings.ToLower(c.Name+c.Arguments.Body), strings.ToLower(handoff.To.Name))
	}
	sameID := func(c *Step) bool {
		return content.CallID != "" && c.callID == content.CallID && (name == "" || named(c))
	}
	sameArguments := func(c *Step) bool {
		return named(c) && (strings.Contains(c.Arguments.Body, arguments.Body) ||
			c.Arguments.Canonical() == arguments.Canonical())
	}
	for _, fits := range []func(*Step) bool{sameID, sameArguments, named} {
		for _, c := range asking.Calls[:asking.requested] {
			if c.Inferred && fits(c) {
				return c
			}
		}
	}
	return nil
}
