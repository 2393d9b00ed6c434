package claudecode

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/parsers/imported"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

// thread reads the rows of a session's main agent, or of one subagent.
type thread struct {
	imported.Thread
	file    *transcript
	ignored bool

	// requests wait for a reply, which shows that they are no copies.
	requests []prompt
	// call is the latest. A reply has a row for each block, and the first tools' results may stand among those.
	call      *imported.ModelCall
	unwritten bool
	tools     map[string]*imported.ToolCall
	model     string
	// previous is the time of the last row that a model call would have waited for.
	previous int64

	setup       setup
	compactions int
	// keptSome says that the last compaction kept messages, which the transcript does not repeat.
	keptSome bool
}

type prompt struct {
	imported.Request
	isCommand bool
}

func (th *thread) readUser(r row) {
	said := parse.AppendBlocks(nil, parse.Message{Role: parse.RoleUser}, r.message.Get("content"))
	isPrompt := len(said) == 1 && said[0].Role == parse.RoleUser && !isHarness(r, said[0].Text)
	if turn := r.Text("promptId"); turn != "" || isPrompt {
		th.Turn = turn
	}
	th.previous = max(th.previous, r.at)
	for _, m := range said {
		switch {
		case m.Role == parse.RoleTool:
			th.readResult(r, m)
		case isPrompt:
			th.readPrompt(r, m)
		default:
			th.Relay(m)
		}
	}
}

// harnessPrefixes start what Claude Code itself writes in the user's role, with no other mark in some versions.
var harnessPrefixes = []string{
	"[Request interrupted by user", "<local-command-", "<bash-input>", "<bash-stdout>", "<bash-stderr>",
}

func isHarness(r row, text string) bool {
	return r.Get("isMeta").Bool() || r.Get("isCompactSummary").Bool() ||
		slices.ContainsFunc(harnessPrefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

var (
	commandName      = regexp.MustCompile(`<command-name>(.*?)</command-name>`)
	commandArguments = regexp.MustCompile(`(?s)<command-args>(.*)</command-args>`)
)

// typedCommand gives a slash command as it was typed, or "" for any other prompt.
func typedCommand(text string) string {
	if !strings.HasPrefix(text, "<command-") {
		return ""
	}
	var typed []string
	for _, part := range []*regexp.Regexp{commandName, commandArguments} {
		if match := part.FindStringSubmatch(text); match != nil {
			typed = append(typed, match[1])
		}
	}
	return strings.TrimSpace(strings.Join(typed, " "))
}

func (th *thread) readPrompt(r row, m parse.Message) {
	th.writeCall()
	th.call = nil
	// A prompt that was edited goes on from an earlier reply.
	parent := th.file.parentOf(r)
	if r.Text("parentUuid") == "" && th.Last() != "" {
		th.Rewind("")
	} else if parent.thread == th && parent.compactions == th.compactions && parent.call != th.Last() {
		th.Rewind(parent.call)
	}
	command := typedCommand(m.Text)
	m.Text = cmp.Or(command, m.Text)
	if th.Run != "" || th.file.isCopy(r) {
		th.Add(m)
		return
	}
	start := th.Start(r.at)
	request := imported.Request{Place: th.Place, Start: start, End: start, Messages: []parse.Message{m}}
	isCompact := command == "/compact" || strings.HasPrefix(command, "/compact ")
	th.requests = append(th.requests, prompt{request, command != "" && !isCompact})
	if command != "" { // if it opens a turn, its request shows it
		th.Relay(m)
	} else {
		th.Add(m)
	}
}

// writeRequests leaves out a command that no model was asked about, such as /model or /exit.
func (th *thread) writeRequests(answered bool) {
	var waiting []prompt
	for i, p := range th.requests {
		isLast := i == len(th.requests)-1
		if !p.isCommand || isLast && answered {
			th.WriteRequest(p.Request)
		} else if isLast {
			waiting = append(waiting, p)
		}
	}
	th.requests = waiting
}

func (th *thread) readAssistant(r row) {
	reply := parse.AppendBlocks(nil, parse.Message{Role: parse.RoleAssistant}, r.message.Get("content"))
	model, failed := r.message.Text("model"), r.Get("isApiErrorMessage").Bool()
	if model == "<synthetic>" && !failed { // the client wrote it
		return
	}
	id := cmp.Or(r.Text("requestId"), r.message.Text("id"), r.Text("uuid"))
	if th.file.isCopy(r) || !th.file.claim(th, r, id) {
		th.requests = nil
		th.Add(reply...)
		return
	}
	id = th.file.callID(id, r.message.Get("usage"))
	if th.call == nil || th.call.ID != id {
		th.beginCall(r, strings.Clone(id)) // it outlasts its line
	}
	call := th.call
	call.End, th.previous, th.unwritten = r.at, max(th.previous, r.at), true
	if failed {
		call.Model, call.Error = cmp.Or(call.Model, th.file.setups.model, th.model), "the request failed"
		if len(reply) > 0 {
			call.Error = cmp.Or(reply[0].Text, call.Error)
		}
		return
	}
	th.model, call.Model, call.Usage = model, model, r.message.Get("usage").Raw
	call.FinishReason, call.Unfinished = r.message.Text("stop_reason"), r.Get("isAbortedMidStream").Bool()
	for _, m := range reply {
		th.addToReply(r, m)
	}
}

// callID tells apart the calls that a gateway has given one id, by the sizes of their prompts.
func (t *transcript) callID(id string, usage gjson.Result) string {
	size := usage.Get("input_tokens").Int() + usage.Get("cache_read_input_tokens").Int() +
		usage.Get("cache_creation_input_tokens").Int()
	first, _ := t.ids.Get(parse.Key(id))
	if first == 0 {
		t.ids.Add(parse.Key(id), size)
	}
	if first == 0 || size == 0 || size == first || strings.HasPrefix(id, "req_") {
		return id
	}
	return fmt.Sprint(id, "#", size)
}

func (th *thread) beginCall(r row, id string) {
	th.writeCall()
	th.writeRequests(true)
	request := th.file.setups.take(r.Text("requestRef"))
	if request.system != "" {
		th.setup = request.setup
	}
	th.SetSystem(th.setup.system)
	th.SetTools(th.setup.tools)
	th.Partial = th.setup.system == "" || th.keptSome
	th.call = th.Call(id, min(cmp.Or(request.at, th.previous, r.at), r.at))
	th.call.Reply = []parse.Message{{Role: parse.RoleAssistant}}
}

func (th *thread) addToReply(r row, m parse.Message) {
	reply := &th.call.Reply[0]
	var added []parse.ToolRequest
	for _, request := range m.ToolCalls {
		// The result of a tool that the provider runs has a row of its own.
		at := slices.IndexFunc(reply.ToolCalls, func(held parse.ToolRequest) bool {
			return held.Hosted && held.ID == request.ID
		})
		if at >= 0 {
			reply.ToolCalls[at].Result = request.Result
			continue
		}
		added = append(added, request)
		if !request.Hosted {
			th.beginTool(r, request)
		}
	}
	m.Role, m.ToolCalls = parse.RoleAssistant, added
	*reply = imported.JoinReplies(*reply, m)
}

func (th *thread) beginTool(r row, request parse.ToolRequest) {
	start := th.Start(r.at)
	tool := &imported.ToolCall{Place: th.Place, Request: request, Start: start, End: start}
	// The models behind some gateways number their calls anew in each reply.
	key := parse.Key(th.Session + request.ID)
	uses, _ := th.file.ids.Get(key)
	th.file.ids.Add(key, uses+1)
	if uses > 0 {
		tool.ID = fmt.Sprint(request.ID, "#", uses)
	}
	tool.Message = messageOf(request.Name, func(name string) string { return gjson.Get(request.Arguments, name).Str })
	th.tools[request.ID] = tool
	if isDelegation(tool) { // its subagent is read while it runs
		th.WriteTool(tool)
	}
}

func isDelegation(tool *imported.ToolCall) bool {
	return tool.Message != nil && tool.Message.Kind == pb.Message_DELEGATION
}

func (th *thread) readResult(r row, result parse.Message) {
	tool := th.tools[result.CallID]
	if tool == nil { // the call was a copy
		th.Add(result)
		return
	}
	delete(th.tools, result.CallID)
	tool.End, tool.Denied = r.at, result.Failed && isDenial(r, result.Text)
	if isDelegation(tool) {
		outcome := imported.RecordOf(r.Get("toolUseResult"))
		tool.Message.Alias = cmp.Or(tool.Message.Alias, outcome.Text("agentId"))
		tool.Message.Answered = outcome.Text("status") == "completed"
	}
	th.WriteResult(tool, result)
}

// isDenial is false for a command that the user stopped while it ran, which the model is told of in the same words.
func isDenial(r row, result string) bool {
	if r.Text("toolCallEnded") == "stopped_during_run" {
		return false
	}
	return r.Get("toolDenialKind").Exists() || r.Get("permissionDecision").Get("decision").Str == "reject" ||
		strings.HasPrefix(result, "The user doesn't want to proceed with this tool use")
}

func (th *thread) flush() {
	th.writeCall()
	th.writeRequests(false)
}

func (th *thread) writeCall() {
	if !th.unwritten {
		return
	}
	th.unwritten = false
	th.WriteCall(th.call)
	if th.Run != "" && th.call.FinishReason == "end_turn" {
		th.WriteAnswer(th.call)
	}
}

func (th *thread) readAttachment(r row) {
	attachment := imported.RecordOf(r.Get("attachment"))
	asUser := func(content gjson.Result) []parse.Message {
		return parse.AppendBlocks(nil, parse.Message{Role: parse.RoleUser}, content)
	}
	switch kind := attachment.Text("type"); {
	case kind == "prompt_snapshot":
		if th.file.setups.shapes == nil { // which tell more
			th.setup = setupOf(attachment.Get("systemPrompt"), attachment.Get("tools").Get("#.schema"))
		}
	case kind == "queued_command" && cmp.Or(attachment.Text("commandMode"), "prompt") == "prompt" &&
		!attachment.Get("isMeta").Bool():
		th.Add(asUser(attachment.Get("prompt"))...) // it was typed while the agent worked
	default:
		for _, rendered := range r.Get("rendered").Array() {
			th.Relay(asUser(rendered.Get("content"))...)
		}
	}
}

func (th *thread) compact(r row) {
	th.writeCall()
	th.Rewind("")
	th.call, th.keptSome = nil, r.Get("compactMetadata").Get("preservedSegment").Exists()
	th.compactions++
}

// sideCallsAgent stands in the rows of the sideCallsFile. Its calls count for the main agent, as in the telemetry.
const sideCallsAgent = "model-calls"

func (th *thread) readSideCall(r row) {
	th.Turn = cmp.Or(r.Text("promptId"), th.Turn)
	attachment := r.Get("attachment")
	if sent := attachment.Get("sent"); sent.Exists() {
		th.model, th.previous = sent.Get("model").Str, r.at
	}
	came := imported.RecordOf(attachment.Get("came"))
	id := cmp.Or(came.Text("requestId"), r.Text("uuid"))
	if !came.Get("usage").IsObject() || !th.file.claim(th, r, id) {
		return
	}
	th.WriteCall(&imported.ModelCall{
		Place: imported.Place{Session: th.Session, Turn: th.Turn, Agent: mainAgent}, ID: id, Model: th.model,
		Start: min(cmp.Or(th.previous, r.at), r.at), End: r.at, Usage: came.Text("usage"),
	})
}
