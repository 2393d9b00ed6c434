package parsers_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/parsers/parsertest"
)

// runtimes has, by the name in truth.json, each one's link and the packages whose version stands for it.
var runtimes = map[string][]string{
	"adk":              {"[Google ADK](adk.md)", "google-adk", "@google/adk"},
	"agent-framework":  {"[Microsoft Agent Framework](frameworks.md#microsoft-agent-framework)", "agent-framework-core"},
	"anthropic":        {"[Anthropic's SDK](genai.md)", "anthropic"},
	"autogen":          {"[AutoGen](frameworks.md#autogen)", "autogen-agentchat"},
	"claude-agent-sdk": {"[Claude Agent SDK](claude-agent-sdk.md)", "claude-agent-sdk"},
	"claude-code":      {"[Claude Code](claude-code.md)", "@anthropic-ai/claude-code"},
	"codex":            {"[Codex CLI](codex.md)", "@openai/codex"},
	"crewai":           {"[CrewAI](frameworks.md#crewai)", "crewai"},
	"gemini-cli":       {"[Gemini CLI](gemini-cli.md)", "@google/gemini-cli"},
	"langfuse":         {"[Langfuse's SDKs](langfuse.md)", "langfuse", "@langfuse/otel"},
	"langgraph":        {"[LangGraph](langgraph.md)", "langgraph", "@langchain/langgraph"},
	"litellm":          {"[LiteLLM](frameworks.md#litellm)", "litellm"},
	"llamaindex":       {"[LlamaIndex](frameworks.md#llamaindex)", "llama-index-core"},
	"openai-agents":    {"[OpenAI Agents SDK](openai-agents.md)", "openai-agents", "@openai/agents"},
	"openllmetry":      {"[OpenLLMetry's decorators](frameworks.md#openllmetry)", "traceloop-sdk"},
	"pydantic-ai":      {"[Pydantic AI](pydantic-ai.md)", "pydantic-ai-slim"},
	"smolagents":       {"[smolagents](frameworks.md#smolagents)", "smolagents"},
	"strands":          {"[Strands Agents](frameworks.md#strands-agents)", "strands-agents"},
	"vercel-ai":        {"[Vercel AI SDK](vercel-ai.md)", "ai"},
}

// instrumentations names those that are not a runtime's own, by the first word of the setting in truth.json.
var instrumentations = map[string]string{
	"openinference": "OpenInference", "langsmith": "LangSmith", "opentelemetry": "OpenTelemetry",
	"traceloop": "OpenLLMetry", "openllmetry": "OpenLLMetry",
}

// recording is a case of a real runtime. TestGolden holds that it has the figures of its truth.
type recording struct {
	*parsertest.Truth
	steps []*conversation.Step
}

// shows tells whether a key of the truth comes out as it happened.
func (r recording) shows(key string) bool {
	return !r.Hides(key) && !gjson.GetBytes(r.AsTelemetryShows, key).Exists()
}

// A column says of a recording whether it has the thing at all, and whether that is shown.
type column struct {
	title string
	of    func(recording) (tried, shown bool)
	// isText says that one recording is proof enough, since others were made with the text turned off.
	isText bool
}

func text(title string, has func(*conversation.Step) bool) column {
	return column{title, func(r recording) (bool, bool) { return true, slices.ContainsFunc(r.steps, has) }, true}
}

var columns = []column{
	{title: "Session", of: func(r recording) (bool, bool) { return true, r.shows("sessions") }},
	{title: "Agents", of: func(r recording) (bool, bool) { return true, r.shows("agents") }},
	{title: "Delegations", of: func(r recording) (bool, bool) { return len(r.Delegations) > 0, r.shows("delegations") }},
	{title: "Tool calls", of: func(r recording) (bool, bool) { return len(r.ToolCalls) > 0, r.shows("tool_calls") }},
	{title: "Model calls", of: func(r recording) (bool, bool) {
		return true, r.shows("model_calls") && r.shows("input_tokens") && r.shows("output_tokens")
	}},
	{title: "Cached tokens", of: func(r recording) (bool, bool) {
		return r.CacheReadTokens != nil && *r.CacheReadTokens > 0, r.shows("cache_read_tokens")
	}},
	text("Prompts", func(s *conversation.Step) bool { return len(s.Prompt) > 0 }),
	text("Answers", func(s *conversation.Step) bool { return !s.Said.Empty() || !s.Run.Answer.Empty() }),
	text("Tools on offer", func(s *conversation.Step) bool { return s.Agent.ToolsKnown }),
}

func (c column) cell(recordings []recording) string {
	tried, shown := 0, 0
	for _, r := range recordings {
		if has, shows := c.of(r); has {
			tried++
			if shows {
				shown++
			}
		}
	}
	switch {
	case tried == 0:
		return "–"
	case shown == 0:
		return "no"
	case shown < tried && !c.isText:
		return "partly"
	}
	return "yes"
}

// rowOf gives the first cells of a recording's row, or nothing for one with a setting that hides or doubles things.
func rowOf(t *testing.T, truth *parsertest.Truth) string {
	setting := truth.Settings.Instrumentation
	if len(truth.Versions) == 0 || setting == "doubled" || strings.Contains(setting, "no-") {
		return ""
	}
	word, _, _ := strings.Cut(strings.ReplaceAll(setting, ",", " "), " ")
	instrumentation, known := instrumentations[word]
	if !known {
		instrumentation = "its own"
	}
	for _, name := range runtimes[truth.Runtime] {
		if version := truth.Versions[name]; version != "" {
			return fmt.Sprintf("| %s | `%s` %s | %s |", runtimes[truth.Runtime][0], name, version, instrumentation)
		}
	}
	t.Errorf("the list of runtimes lacks %q, or its package among %v", truth.Runtime, truth.Versions)
	return ""
}

func TestTheTableOfRuntimes(t *testing.T) {
	rows := map[string][]recording{}
	for _, c := range parsertest.All(t) {
		if truth := c.Truth(t); truth != nil {
			if row := rowOf(t, truth); row != "" {
				rows[row] = append(rows[row], recording{truth, c.Conversation(t).Read().Steps})
			}
		}
	}
	var table strings.Builder
	table.WriteString("| Runtime | Version | Telemetry |")
	for _, c := range columns {
		table.WriteString(" " + c.title + " |")
	}
	table.WriteString("\n" + strings.Repeat("|---", 3+len(columns)) + "|\n")
	ignoringCase := func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) }
	for _, row := range slices.SortedFunc(maps.Keys(rows), ignoringCase) {
		table.WriteString(row)
		for _, c := range columns {
			table.WriteString(" " + c.cell(rows[row]) + " |")
		}
		table.WriteString("\n")
	}

	const path, marker = "../docs/runtimes/README.md", "<!-- go test ./parsers -update writes the rest. -->\n\n"
	page, err := os.ReadFile(path)
	prose, got, found := strings.Cut(string(page), marker)
	if !found {
		t.Fatalf("%s lacks its marker: %v", path, err)
	}
	if *update {
		if err := os.WriteFile(path, []byte(prose+marker+table.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(got, table.String()); diff != "" {
		t.Errorf("%s is out of date: run go test ./parsers -update\n%s", path, diff)
	}
}
