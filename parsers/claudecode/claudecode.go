// Package claudecode reads Claude Code's log events, and its spans when they are on.
package claudecode

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	scopePrefix = "com.anthropic.claude_code"
	namePrefix  = "claude_code."
	// mainAgent is a convention: the top-level agent has no name of its own.
	mainAgent = "main"
	redacted  = "<REDACTED>"

	showPrompts     = "OTEL_LOG_USER_PROMPTS=1"
	showToolDetails = "OTEL_LOG_TOOL_DETAILS=1"
	showSessions    = "OTEL_METRICS_INCLUDE_SESSION_ID=true"
	showWholeBodies = "CLAUDE_CODE_OTEL_CONTENT_MAX_LENGTH=2000000"

	notOurs = parse.Declined("the scope is not " + scopePrefix + ".*")
)

// Parser goes by the scope, since users rename the service.
type Parser struct{ Memo *parse.Memo }

func (Parser) Name() string { return "claude-code" }

func (Parser) Parse(e *event.Event, out *pb.Facts) error {
	if !strings.HasPrefix(e.Scope, scopePrefix) {
		return notOurs
	}
	out.Context.SessionIsUnit = true
	if e.Kind == event.Span {
		parseSpan(e, out)
	} else {
		parseLog(e, out)
	}
	return nil
}

// kindOf gives an event's bare name, such as api_request.
func kindOf(e *event.Event) string {
	name := e.Name
	if name == "" {
		name = e.Body.String()
	}
	return strings.TrimPrefix(name, namePrefix)
}

// runOf is the subagent's run where the event has an agent id, and else the turn's.
func runOf(e *event.Event) *pb.Run {
	id := e.Attrs.String("agent_id")
	if id == "" {
		return &pb.Run{Identity: pb.Run_TURN, Agent: mainAgent}
	}
	name := e.Attrs.String("agent.name", "agent_type")
	if name == "" { // logs say agent:builtin:Explore or agent:custom, and spans put dots
		if source := e.Attrs.String("query_source", "query_source_safe"); len(source) > len("agent:") &&
			strings.HasPrefix(source, "agent") {
			name = strings.TrimPrefix(strings.TrimPrefix(source[len("agent:"):], "builtin:"), "builtin.")
		}
	}
	return &pb.Run{
		Identity: pb.Run_KEY, Key: parse.Key(id), ParentKey: parse.Key(e.Attrs.String("parent_agent_id")),
		Agent: name, Vague: name == "custom",
	}
}

// isInterrupted holds for a call that the user stopped, with Esc or Ctrl-C.
func isInterrupted(e *event.Event) bool {
	return e.Attrs.String("error_class") == "aborted" || e.Attrs.String("request_status") == "cancelled"
}

func modelCall(e *event.Event) *pb.ModelCall {
	call := &pb.ModelCall{
		Key:   parse.Key(e.Attrs.String("request_id")),
		Model: e.Attrs.String("model"),
		Tokens: parse.Usage{
			Input: e.Attrs.Int("input_tokens"), Output: e.Attrs.Int("output_tokens"),
			CacheRead: e.Attrs.Int("cache_read_tokens"), CacheWrite: e.Attrs.Int("cache_creation_tokens"),
			CacheWriteHour: e.Attrs.Int("cache_creation_1h_tokens"), CacheBesideInput: true,
		}.Tokens(),
	}
	if cost, given := e.Attrs.Get("cost_usd").Float(); given {
		call.CostUsd = &cost
	}
	return call
}

// parseTool reads any event about a tool call, and the message that a call of Agent or SendMessage is.
func parseTool(e *event.Event, out *pb.Facts) {
	name := e.Attrs.String("tool_name")
	out.Tool = &pb.ToolCall{
		Key: parse.Key(e.Attrs.String("tool_use_id")), Name: name, Denied: e.Attrs.String("decision") == "reject",
	}
	if succeeded, said := e.Attrs.Get("success").Bool(); said {
		out.Failed = !succeeded
	}
	if name == "mcp_tool" {
		server, tool := argument(e, "mcp_server_name"), argument(e, "mcp_tool_name")
		out.Tool.Vague = server == "" || tool == ""
		if !out.Tool.Vague {
			out.Tool.Name = "mcp__" + server + "__" + tool
		}
	}
	out.Message = messageOf(name, func(name string) string {
		if name == "subagent_type" && e.Attrs.String(name) != "" {
			return e.Attrs.String(name)
		}
		return argument(e, name)
	})
}

// messageOf gives the message that a call of a tool is, or nil.
func messageOf(tool string, argument func(name string) string) *pb.Message {
	switch tool {
	case "Agent", "Task":
		m := &pb.Message{Kind: pb.Message_DELEGATION, Alias: argument("name")}
		if to := argument("subagent_type"); to != "" {
			m.To = []string{to}
		}
		return m
	case "SendMessage":
		if to := cmp.Or(argument("to"), argument("recipient")); to != "" {
			return &pb.Message{Kind: pb.Message_MESSAGE, To: []string{to}}
		}
	}
	return nil
}

func argument(e *event.Event, name string) string {
	if value := gjson.Get(e.Attrs.String("tool_parameters"), name).Str; value != "" {
		return value
	}
	return gjson.Get(e.Attrs.String("tool_input"), name).Str
}
