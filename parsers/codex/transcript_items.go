package codex

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/parsers/imported"
	"github.com/synapsee/synapsee/parsers/parse"
)

// toolCall is one whose result is still to come.
type toolCall struct {
	imported.ToolCall
	failed bool
}

// readItem reads an item of the history, in the form of OpenAI's Responses.
func (r *rollout) readItem(item imported.Record, whole gjson.Result) {
	kind := item.Text("type")
	if kind == "agent_message" { // from another agent, whose words may be encrypted
		text := parse.ResultText(item.Get("content").Get(`#(type=="input_text")#`))
		r.readMessage(item, parse.Message{Role: parse.RoleUser, Text: text, Opaque: true})
		return
	}
	for _, m := range parse.AppendMessage(nil, parse.RoleUser, whole) {
		switch {
		case m.Role == parse.RoleUser || m.Role == parse.RoleSystem:
			r.readMessage(item, m)
		case r.copying:
			r.Add(m)
		case m.Role == parse.RoleTool:
			r.readResult(m)
		default:
			r.readReply(item, m)
		}
	}
}

// contextPrefixes start what Codex itself writes in the user's role, in versions that do not say so.
var contextPrefixes = []string{
	"<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<turn_aborted>", "<skill>",
	"<subagent_notification>", "<user_shell_command>", "<user_action>", "Warning: apply_patch was requested",
}

func isContext(item imported.Record, text string) bool {
	kinds := item.Get("internal_chat_message_metadata_passthrough").Get("content_item_kinds").Array()
	if slices.ContainsFunc(kinds, func(kind gjson.Result) bool { return strings.HasPrefix(kind.Str, "user.") }) {
		return false
	}
	if slices.ContainsFunc(kinds, func(kind gjson.Result) bool { return kind.Str != "unknown" }) {
		return true
	}
	return slices.ContainsFunc(contextPrefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func (r *rollout) readMessage(item imported.Record, m parse.Message) {
	r.endCall()
	r.previous = r.at
	// Another agent's message opens a turn only if it starts a task.
	isAside := item.Text("type") == "agent_message" && r.taskStart == 0
	if m.Role != parse.RoleUser || isAside || isContext(item, m.Text) {
		r.Relay(m)
		return
	}
	r.Add(m)
	if r.copying {
		return
	}
	start := cmp.Or(r.taskStart, r.Start(r.at))
	r.WriteRequest(imported.Request{Place: r.Place, Start: start, End: r.at, Messages: []parse.Message{m}})
	r.taskStart = 0
}

func (r *rollout) readReply(item imported.Record, m parse.Message) {
	if r.call == nil || r.answered {
		r.beginCall()
	}
	if r.broken || r.call.Reply == nil { // what a broken stream gave is no part of the retry's reply
		r.call.Reply, r.broken = []parse.Message{{Role: parse.RoleAssistant}}, false
	}
	r.call.End = r.at
	for i := range m.ToolCalls {
		request := &m.ToolCalls[i]
		request.Name = toolName(item.Text("namespace"), request.Name)
		if request.Hosted {
			continue
		}
		r.tools[request.ID] = &toolCall{ToolCall: imported.ToolCall{
			Place: r.Place, Request: *request, Start: r.Start(r.at), Message: messageOf(request.Name, request.Arguments),
		}}
	}
	r.call.Reply[0] = imported.JoinReplies(r.call.Reply[0], m)
}

// readOutcome reads how a tool's work went, which comes before what the model is told of it.
func (r *rollout) readOutcome(item imported.Record) {
	if tool := r.tools[item.Text("id")]; tool != nil {
		status := strings.ToLower(item.Text("status"))
		tool.failed, tool.Denied = status == "failed", status == "declined"
	}
}

// failurePrefixes start the results by which Codex itself refuses a call.
var failurePrefixes = []string{
	"unsupported call: ", "unsupported custom tool call: ", "failed to parse function arguments",
	"apply_patch verification failed", "exec_command failed",
}

func (r *rollout) readResult(result parse.Message) {
	r.answered, r.previous = true, r.at
	tool := r.tools[result.CallID]
	if tool == nil {
		r.Add(result)
		return
	}
	delete(r.tools, result.CallID)
	output := withoutWallTime(result.Text)
	isRefusal := slices.ContainsFunc(failurePrefixes, func(start string) bool { return strings.HasPrefix(output, start) })
	result.Text, result.Failed = readableResult(output), tool.failed || isRefusal || exitedBadly(output)
	tool.End = r.at
	r.WriteResult(&tool.ToolCall, result)
}
