// Package codex reads the log events of OpenAI's Codex CLI.
package codex

import (
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	logScope = "codex_otel"
	// The agents have no names of their own.
	mainAgent, subagent = "codex", "subagent"
	// rootPath is the main agent's place in the tree of agents.
	rootPath = "/root"
	redacted = "[REDACTED]"

	showPrompts = "otel.log_user_prompt=true"

	notOurs = parse.Declined("the scope is not that of a Codex client")
)

// Parser goes by the scope, since each of Codex's clients is a service of another name.
type Parser struct{}

func (Parser) Name() string { return "codex" }

func (Parser) Parse(e *event.Event, out *pb.Facts) error {
	if !isCodex(e) {
		return notOurs
	}
	if e.Kind == event.Span { // they repeat the logs' tokens, and say nothing more
		out.Noise = true
		return nil
	}
	out.Context.SessionIsUnit, out.ParentId = true, 0
	out.Context.Environment = cmp.Or(out.Context.Environment, event.Clip(e.Resource.String("env")))
	switch kindOf(e) {
	case "user_prompt":
		out.Run = turn(e)
		out.Run.Begins = true
		if e.Attrs.String("prompt") == redacted {
			out.HiddenBy = showPrompts
		}
	case "api_request", "websocket_request":
		parseRequest(e, out)
	case "sse_event":
		parseStream(e, out)
	case "agent_response":
		out.Run, out.Model = turn(e), &pb.ModelCall{Aside: true}
		out.Run.Ends = true
	case "tool_decision":
		parseTool(e, out)
		out.Tool.Denied = isDenial(e)
	case "tool_result":
		parseResult(e, out)
	case "websocket_event":
		keepOutOfTurns(out)
	default:
		out.Noise = true
	}
	return nil
}

// isCodex knows spans by their tracer, which is named after the client: codex_exec, codex-tui, Codex Desktop.
func isCodex(e *event.Event) bool {
	if len(e.Scope) < len("codex") || e.Scope[1:len("codex")] != "odex" {
		return false
	}
	return strings.HasPrefix(e.Scope, logScope) || e.Resource.String("telemetry.sdk.language") == "rust"
}

// kindOf gives an event's bare name, such as tool_result.
func kindOf(e *event.Event) string { return strings.TrimPrefix(e.Name, "codex.") }

// turn is the event's run. Only some of a subagent's events say that they are not the main agent's.
func turn(e *event.Event) *pb.Run {
	path := e.Attrs.String("agent_name")
	if e.Attrs.String("agent.type") == "subagent" || (path != "" && path != rootPath) {
		return &pb.Run{Identity: pb.Run_TURN, Agent: subagent}
	}
	return &pb.Run{Identity: pb.Run_TURN, Agent: mainAgent, Vague: true}
}

// parseRequest reads what is written when a reply's headers come: the start of a call, or all of one that was refused.
func parseRequest(e *event.Event, out *pb.Facts) {
	if endpoint := e.Attrs.String("endpoint"); endpoint != "" && !strings.HasPrefix(endpoint, "/responses") {
		out.Noise = true
		return
	}
	out.Failed = e.Attrs.String("error.message") != ""
	out.Run, out.Model = turn(e), &pb.ModelCall{Model: e.Attrs.String("model"), Aside: !out.Failed}
	out.Run.Tentative = true // it may only warm the connection up
	parse.StartEarlier(out, e.Attrs.Int("duration_ms"))
}

// parseStream reads a call from the second of its two response.completed events, which has the tokens or the error.
func parseStream(e *event.Event, out *pb.Facts) {
	usage := parse.Usage{
		Input: e.Attrs.Int("input_token_count"), Output: e.Attrs.Int("output_token_count"),
		CacheRead: e.Attrs.Int("cached_token_count"), CacheWrite: e.Attrs.Int("cache_write_token_count"),
		Reasoning: e.Attrs.Int("reasoning_token_count"), ServiceTier: e.Attrs.String("service_tier"),
	}
	failed := e.Attrs.String("error.message") != "" && e.Attrs.Get("duration_ms") == nil
	// A request that generates nothing warms the cache, and Codex leaves it out of its own totals.
	if e.Attrs.String("event.kind") != "response.completed" || (usage.Output <= 0 && !failed) {
		keepOutOfTurns(out)
		return
	}
	out.Run, out.Failed = turn(e), failed
	out.Model = usage.Describe(&pb.ModelCall{Model: e.Attrs.String("model")})
}

// keepOutOfTurns is for the event that comes with each word of a reply. With a key for each minute, they do not have to
// be resolved again whenever their session grows.
func keepOutOfTurns(out *pb.Facts) {
	out.Noise, out.Context.Turn = true, uint64(out.Start/int64(time.Minute))+1
}

func parseTool(e *event.Event, out *pb.Facts) {
	name := toolName(e.Attrs.String("tool_namespace"), e.Attrs.String("tool_name"))
	out.Run, out.Tool = turn(e), &pb.ToolCall{Key: parse.Key(e.Attrs.String("call_id")), Name: name}
}

// toolName puts an MCP server's name before that of its tool.
func toolName(namespace, name string) string {
	if strings.HasPrefix(namespace, "mcp__") {
		return strings.TrimSuffix(namespace, "__") + "__" + name
	}
	return name
}

func isDenial(e *event.Event) bool {
	decision := e.Attrs.String("decision")
	return strings.HasPrefix(decision, "denied") || decision == "abort"
}

func parseResult(e *event.Event, out *pb.Facts) {
	parseTool(e, out)
	parse.StartEarlier(out, e.Attrs.Int("duration_ms"))
	succeeded, said := e.Attrs.Get("success").Bool()
	out.Failed = (said && !succeeded) || exitedBadly(withoutWallTime(e.Attrs.String("output")))
	out.Message = messageOf(out.Tool.Name, e.Attrs.String("arguments"))
}

// messageOf gives the delegation that a call of a tool is, or nil.
func messageOf(tool, arguments string) *pb.Message {
	if tool != "spawn_agent" {
		return nil
	}
	role := gjson.Get(arguments, "agent_type").Str
	return &pb.Message{Kind: pb.Message_DELEGATION, To: []string{cmp.Or(role, subagent)}}
}
