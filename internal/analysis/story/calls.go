package story

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/parsers/parse"
)

func (b *builder) addModelCall(span *conversation.Span) {
	content := span.Content()
	s := b.newStep(ModelCall, span.Model.Model, span, b.run(span.Run))
	s.Failed, s.Error, s.Tokens = span.Failed, strings.Clone(content.Error), span.Model.Tokens
	s.Prompt = make([]*Message, len(content.Input))
	for i, m := range content.Input {
		s.Prompt[i] = b.message(m)
	}
	b.offer(s, content.Tools)
	b.readResults(s.Agent, content.Input)

	var said []string
	for _, m := range content.Output {
		said = append(said, m.Text)
		if calls := b.message(m).Calls; !calls.Empty() {
			calls.SaidBy = cmp.Or(calls.SaidBy, s)
		}
		for _, request := range m.ToolCalls {
			call := b.newStep(ToolCall, request.Name, span, s.Run)
			call.Arguments, call.AskedBy, call.Inferred, call.callID = b.text(request.Arguments), s, true, strings.Clone(request.ID)
			s.Calls, s.requested = append(s.Calls, call), s.requested+1
		}
	}
	if s.Said = b.text(strings.Join(said, "\n")); !s.Said.Empty() {
		s.Said.SaidBy = cmp.Or(s.Said.SaidBy, s)
	}
	b.asking[s.Agent], b.Steps = s, append(b.Steps, s)
	b.latest[s.Run] = s
}

func (b *builder) message(m parse.Message) *Message {
	key := Message{Role: m.Role, Name: m.Name, Text: b.text(m.Text), Calls: b.writtenOut(m.ToolCalls)}
	held := b.messages[key]
	if held == nil {
		held = &Message{Role: strings.Clone(m.Role), Name: strings.Clone(m.Name), Text: key.Text, Calls: key.Calls}
		b.messages[*held] = held
	}
	return held
}

func (b *builder) writtenOut(calls []parse.ToolRequest) *Text {
	b.scratch = b.scratch[:0]
	for _, call := range calls {
		b.scratch = append(append(append(append(b.scratch, call.Name...), ' '), call.Arguments...), '\n')
	}
	if known := b.texts[string(bytes.TrimSpace(b.scratch))]; known != nil { // with no copy made
		return known
	}
	return b.text(string(b.scratch))
}

func (b *builder) offer(s *Step, declared []parse.Tool) {
	for _, d := range declared {
		tool := b.tools[d]
		if tool == nil {
			d = parse.Tool{Name: strings.Clone(d.Name), Description: strings.Clone(d.Description), Parameters: strings.Clone(d.Parameters)}
			tool = &Tool{Name: d.Name, Description: d.Description, Parameters: d.Parameters}
			b.tools[d] = tool
			b.text(tool.Definition()).give(1)
		}
		if key := (offer{s.Agent, tool.Name}); !b.offers[key] {
			b.offers[key], s.Agent.Tools, s.Agent.ToolsKnown = true, append(s.Agent.Tools, tool), true
		}
		s.Offered = append(s.Offered, tool)
	}
}

// readResults gives the agent's latest calls what its next prompt says that they returned.
func (b *builder) readResults(agent *Agent, prompt []parse.Message) {
	asking := b.asking[agent]
	if asking == nil || len(asking.Calls) == 0 {
		return
	}
	first := asking.Calls[0]
	for at := len(prompt) - 1; at >= 0; at-- {
		if calls := prompt[at].ToolCalls; len(calls) == 0 || calls[0].Name != first.Name || !agree(calls[0].ID, first.callID) {
			continue
		}
		for _, m := range prompt[at+1:] {
			if m.Role != parse.RoleTool {
				break
			}
			i := slices.IndexFunc(asking.Calls, func(c *Step) bool { return !c.answered && agree(m.CallID, c.callID) && agree(m.Name, c.Name) })
			if i >= 0 {
				call := asking.Calls[i]
				if call.answered = true; call.Result.Empty() {
					call.Result = b.text(m.Text)
				}
			}
		}
		return
	}
}

// agree tells whether two names are the same, where both are known.
func agree(a, b string) bool { return a == "" || b == "" || a == b }

// addCall adds a tool call or a handoff, in place of the model's request for it if there is one.
func (b *builder) addCall(span *conversation.Span, handoff *resolve.Message) {
	run, name, content := b.run(span.Run), "", parse.Content{}
	if handoff != nil {
		run = b.run(handoff.Run)
	}
	if span.Kind != conversation.AgentKind {
		content = span.Content()
	}
	if span.Tool != nil {
		name = span.Tool.Tool
	}
	s := b.request(run, name, content, handoff)
	if s == nil {
		s = b.newStep(ToolCall, name, span, run)
		if s.AskedBy = b.latest[run]; s.AskedBy != nil {
			s.AskedBy.Calls = append(s.AskedBy.Calls, s)
		}
	}
	s.Span, s.Run, s.Inferred, s.Error, s.Result = span, run, false, strings.Clone(content.Error), b.text(content.Result)
	s.Failed = span.Failed && span.Kind != conversation.AgentKind
	if s.Arguments.Empty() {
		s.Arguments = b.text(content.Arguments)
	}
	if span.Tool != nil {
		s.Denied = span.Tool.Denied
	} else {
		s.Kind = Transfer
	}
	if handoff != nil {
		s.Handoff = &Handoff{To: strings.Clone(handoff.To.Name), Note: handoff.Kind == resolve.Note, Receiver: b.run(handoff.Receiver), Brief: b.none}
	}
	b.Steps = append(b.Steps, s)
}

// request finds the run's open request that a span carries out: by id, else by name and arguments, else by name.
func (b *builder) request(run *Run, name string, content parse.Content, handoff *resolve.Message) *Step {
	asking := cmp.Or(b.latest[run], b.asking[run.Agent]) // a run that resumes after a pause carries out the last one's request
	if asking == nil {
		return nil
	}
	arguments := b.text(content.Arguments)
	named := func(c *Step) bool {
		if name == "" && handoff != nil {
			to := strings.ToLower(handoff.To.Name)
			return strings.Contains(strings.ToLower(c.Name+c.Arguments.Body), to) || c.Arguments == arguments && !arguments.Empty()
		}
		return c.Name == name || name == UnnamedTool
	}
	for _, fits := range []func(*Step) bool{
		func(c *Step) bool {
			return content.CallID != "" && c.callID == content.CallID && (name == "" || named(c))
		},
		func(c *Step) bool { return named(c) && strings.Contains(c.Arguments.Body, arguments.Body) },
		named,
	} {
		if i := slices.IndexFunc(asking.Calls[:asking.requested], func(c *Step) bool { return c.Inferred && fits(c) }); i >= 0 {
			return asking.Calls[i]
		}
	}
	return nil
}

// UnnamedTool is the resolver's name for a tool that the events do not name.
const UnnamedTool = "unknown"
