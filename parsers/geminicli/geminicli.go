// Package geminicli reads the log events of Google's Gemini CLI, and from its spans what those lack.
package geminicli

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	// scope is also the name that it gives its main agent.
	scope = "gemini-cli"
	// delegatingTool runs a subagent.
	delegatingTool = "invoke_agent"

	showPrompts = "GEMINI_TELEMETRY_LOG_PROMPTS=true"

	notOurs = parse.Declined("the scope is not " + scope)
)

// Parser goes by the scope.
type Parser struct{ Memo *parse.Memo }

func (Parser) Name() string { return scope }

func (Parser) Parse(e *event.Event, out *pb.Facts) error {
	if e.Scope != scope {
		return notOurs
	}
	// Its spans enclose some of a call's logs and not others, so they are no guide to what belongs together.
	out.Context.SessionIsUnit, out.ParentId = true, 0
	if isNodeVersion(e.Resource.String("service.version")) {
		parse.DisownBuild(e, out.Context)
	}
	switch kindOf(e) {
	case "user_prompt":
		out.Run = runOf(e)
		out.Run.Begins = true
		if e.Kind == event.Span { // the only sign of a prompt that names a file, but /help has one too
			out.Run.Tentative, out.Noise, out.Failed = true, true, false
		} else if e.Attrs.Get("prompt") == nil {
			out.HiddenBy = showPrompts
		}
	case "llm_call", "api_request":
		out.Run, out.Failed, out.Noise = runOf(e), false, e.Kind == event.Span
		out.Model = &pb.ModelCall{Model: e.Attrs.String("model", "gen_ai.request.model"), Aside: true}
		out.Run.Tentative = true
	case "api_response":
		parseModel(e, out)
	case "api_error":
		parseModel(e, out)
		out.Failed = true
	case "tool_call":
		if e.Kind == event.Span {
			out.Noise, out.Failed = true, false
		} else {
			parseTool(e, out)
		}
	case "agent.start":
		out.Run = subagent(e.Attrs.String("agent_id"), e.Attrs.String("agent_name"))
		out.Run.Begins = true
	case "agent.finish":
		out.Run, out.Failed = subagent(e.Attrs.String("agent_id"), e.Attrs.String("agent_name")), gaveUp(e)
		out.Run.Ends = true
	default:
		out.Noise, out.Failed = true, false
	}
	return nil
}

// isNodeVersion knows Node's form, v22.1.0, which Gemini CLI sends as its own version.
func isNodeVersion(version string) bool {
	number, found := strings.CutPrefix(version, "v")
	return found && strings.Count(number, ".") == 2 && strings.Trim(number, "0123456789.") == ""
}

// kindOf gives a span's name, or an event's bare one.
func kindOf(e *event.Event) string { return strings.TrimPrefix(e.Name, "gemini_cli.") }

// runOf goes by the prompt's id, which is AGENT#N in a subagent and SESSION########N or SESSION in the main agent.
// It does not tell turns apart, since it starts anew with each process.
func runOf(e *event.Event) *pb.Run {
	id, rest, _ := strings.Cut(e.Attrs.String("prompt_id", "gen_ai.prompt.name"), "#")
	if id != "" && rest != "" && rest[0] != '#' {
		return subagent(id, "")
	}
	return &pb.Run{Identity: pb.Run_TURN, Agent: scope}
}

func subagent(id, name string) *pb.Run {
	return &pb.Run{Identity: pb.Run_KEY, Key: parse.Key(id), Agent: name}
}

// gaveUp holds for a subagent that ended neither at its goal nor by the user's wish.
func gaveUp(e *event.Event) bool {
	reason := e.Attrs.String("terminate_reason")
	return reason != "" && reason != "GOAL" && reason != "ABORTED"
}

func parseModel(e *event.Event, out *pb.Facts) {
	// Thoughts are counted beside the output, and what hosted tools return beside the input.
	thoughts := e.Attrs.Int("thoughts_token_count")
	usage := parse.Usage{
		Input:     e.Attrs.Int("input_token_count") + e.Attrs.Int("tool_token_count"),
		Output:    e.Attrs.Int("output_token_count") + thoughts,
		CacheRead: e.Attrs.Int("cached_content_token_count"), Reasoning: thoughts,
	}
	out.Run, out.Model = runOf(e), &pb.ModelCall{Model: e.Attrs.String("model"), Tokens: usage.Tokens()}
	parse.StartEarlier(out, e.Attrs.Int("duration_ms"))
}

func parseTool(e *event.Event, out *pb.Facts) {
	out.Run = runOf(e)
	out.Tool = &pb.ToolCall{
		Name:   e.Attrs.String("function_name"),
		Denied: e.Attrs.String("decision") == "reject" || e.Attrs.String("error_type") == "policy_violation",
	}
	parse.StartEarlier(out, e.Attrs.Int("duration_ms"))
	// A command is a success whatever its exit code.
	metadata := gjson.Parse(e.Attrs.String("metadata"))
	succeeded, said := e.Attrs.Get("success").Bool()
	out.Failed = (said && !succeeded) || metadata.Get("isError").Bool()

	// Before there was one tool for all subagents, each was a tool of its own name.
	if id := metadata.Get("agentId").Str; id != "" || out.Tool.Name == delegatingTool {
		out.Message = &pb.Message{Kind: pb.Message_DELEGATION, Alias: event.Clip(id)}
		to := out.Tool.Name
		if to == delegatingTool {
			to = gjson.Get(e.Attrs.String("function_args"), "agent_name").Str
		}
		if to != "" {
			out.Message.To = []string{to}
		}
	}
}
