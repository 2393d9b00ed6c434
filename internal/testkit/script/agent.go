package script

import (
	"fmt"
	"strconv"

	"github.com/synapsee/synapsee/parsers/parse"
)

// Agent plays one side of a conversation, and keeps its history as a runtime would.
type Agent struct {
	Name, System string
	Tools        []parse.Tool
	History      []parse.Message

	run *Span
}

// Hear starts a turn with a message from the user.
func (a *Agent) Hear(s *Session, text string) *Agent { return a.start(s.Turn(), text) }

func (a *Agent) start(parent *Span, text string) *Agent {
	a.run, a.History = parent.Agent(a.Name), append(a.History, parse.Said(parse.RoleUser, text)...)
	return a
}

// Reply adds a model call.
func (a *Agent) Reply(text string, calls ...parse.ToolRequest) *Agent {
	reply := parse.Message{Role: parse.RoleAssistant, Text: text, ToolCalls: calls}
	a.run.Model(append(parse.Said(parse.RoleSystem, a.System), a.History...), a.Tools, reply)
	a.History = append(a.History, reply)
	return a
}

// Run adds a tool call that a reply asked for.
func (a *Agent) Run(call parse.ToolRequest, result string, failed bool) *Agent {
	a.run.Tool(call, result, failed)
	return a.Read(call, result)
}

// Read adds a tool's result to the history.
func (a *Agent) Read(call parse.ToolRequest, result string) *Agent {
	a.History = append(a.History, parse.Message{Role: parse.RoleTool, Name: call.Name, CallID: call.ID, Text: result})
	return a
}

// Ask adds a model call that asks for a tool.
func (a *Agent) Ask(tool, arguments string) parse.ToolRequest {
	call := parse.ToolRequest{ID: fmt.Sprint("call_", len(a.run.session.spans)), Name: tool, Arguments: arguments}
	a.Reply("", call)
	return call
}

// Call asks for a tool, which succeeds.
func (a *Agent) Call(tool, arguments, result string) *Agent {
	return a.Run(a.Ask(tool, arguments), result, false)
}

// Fail asks for a tool, which fails.
func (a *Agent) Fail(tool, arguments, message string) *Agent {
	return a.Run(a.Ask(tool, arguments), message, true)
}

// Delegate calls a fresh copy of another agent as a tool, and reads its last reply.
func (a *Agent) Delegate(to Agent, brief string, work func(*Agent)) *Agent {
	call := a.Ask(to.Name, `{"request":`+strconv.Quote(brief)+`}`)
	span := a.run.Tool(call, "", false)
	to.History = nil
	work(to.start(span, brief))
	answer := to.History[len(to.History)-1].Text
	span.Return(call, answer, false)
	return a.Read(call, answer)
}

// Span is that of the agent's latest run.
func (a *Agent) Span() *Span { return a.run }
