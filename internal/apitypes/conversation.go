package apitypes

import (
	"time"

	"github.com/synapsee/synapsee/internal/run/resolve"
)

// ContextSizes is how the agents' prompts grew and shrank. It holds no payloads.
type ContextSizes struct {
	Calls []ContextSize `json:"calls" doc:"The model calls that state their input tokens, in order of start."`
}

// ContextSize is the measured size of one model call's prompt.
type ContextSize struct {
	Agent       string    `json:"agent"`
	TraceID     string    `json:"trace_id"`
	SpanID      string    `json:"span_id"`
	Time        time.Time `json:"time"`
	InputTokens int64     `json:"input_tokens" doc:"Cached tokens included."`
}

// The kinds of Entry, besides the roles system, user and assistant, and the kinds of message between agents.
const (
	KindRun      = "run"
	KindToolCall = "tool_call"
	KindCrash    = "crash"
)

// Entry is one line of a conversation. A run's entry is followed by all that happened in it, its child runs included.
type Entry struct {
	Kind        string    `json:"kind" enum:"run,system,user,assistant,tool_call,crash,delegation,message,reply" doc:"Each model call is one assistant entry, with or without text. A crash has the name of its span as text. The last three pass between agents."`
	RunID       string    `json:"run_id" doc:"Empty for a crash in a workflow around the agents."`
	ParentRunID string    `json:"parent_run_id,omitempty"`
	Depth       int       `json:"depth" doc:"How many runs lie above its own."`
	Agent       string    `json:"agent"`
	TraceID     string    `json:"trace_id"`
	SpanID      string    `json:"span_id"`
	Time        time.Time `json:"time"`
	DurationMS  float64   `json:"duration_ms,omitempty"`
	Status      string    `json:"status" enum:"ok,error,denied"`

	Text      string `json:"text,omitempty"`
	Tool      string `json:"tool,omitempty"`
	To        string `json:"to,omitempty" doc:"The agent that it was sent to."`
	Arguments string `json:"arguments,omitempty"`
	Result    string `json:"result,omitempty"`
	Error     string `json:"error,omitempty"`
	Redacted  bool   `json:"redacted,omitempty" doc:"The runtime left the content out."`
	Earlier   bool   `json:"earlier,omitempty" doc:"It is known only from the history in the session's first prompt."`
	Inferred  bool   `json:"inferred,omitempty" doc:"The call has no span: the request of a model and the result in its next prompt show it."`

	Model         string          `json:"model,omitempty"`
	ContextTokens int64           `json:"context_tokens,omitempty" doc:"The size of a model call's prompt, cached tokens included."`
	Tokens        *resolve.Tokens `json:"tokens,omitempty"`
	CostUSD       *float64        `json:"cost_usd,omitempty"`
}
