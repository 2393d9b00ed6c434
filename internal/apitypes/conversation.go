package apitypes

import (
	"time"

	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/parsers/parse"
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
	KindRun       = "run"
	KindToolCall  = "tool_call"
	KindRetrieval = string(conversation.RetrievalKind)
	KindGuardrail = string(conversation.GuardrailKind)
	KindCrash     = "crash"
)

// Entry is one line of a conversation. A run's entry is followed by all that happened in it, its child runs included.
type Entry struct {
	Kind        string    `json:"kind" enum:"run,system,user,assistant,tool_call,retrieval,guardrail,crash,delegation,message,reply" doc:"Each model call is one assistant entry, with or without text. A retrieval has its query as arguments and its documents, written out, as result. A guardrail that stopped something is denied. A crash has the name of its span as text. The last three pass between agents."`
	RunID       string    `json:"run_id" doc:"Empty for a crash, a retrieval or a guardrail outside any agent."`
	ParentRunID string    `json:"parent_run_id,omitempty"`
	Depth       int       `json:"depth" doc:"How many runs lie above its own."`
	Agent       string    `json:"agent"`
	TraceID     string    `json:"trace_id"`
	SpanID      string    `json:"span_id"`
	Time        time.Time `json:"time"`
	DurationMS  float64   `json:"duration_ms,omitempty"`
	Status      string    `json:"status" enum:"ok,error,denied"`

	Text      string `json:"text,omitempty" doc:"An image or a file leaves a mark, such as [image: gs://bucket/a.png]."`
	Reasoning string `json:"reasoning,omitempty" doc:"What a model thought and did not say."`
	Tool      string `json:"tool,omitempty" doc:"The name of a tool, a retriever or a guardrail."`
	To        string `json:"to,omitempty" doc:"The agent that it was sent to."`
	Arguments string `json:"arguments,omitempty" doc:"For a model call that makes embeddings, its input."`
	Result    string `json:"result,omitempty"`
	Error     string `json:"error,omitempty"`
	Redacted  bool   `json:"redacted,omitempty" doc:"The runtime left the content out."`
	Earlier   bool   `json:"earlier,omitempty" doc:"It is known only from the history in the session's first prompt."`
	Inferred  bool   `json:"inferred,omitempty" doc:"The call has no span: the request of a model and the result in its next prompt show it."`
	Hosted    bool   `json:"hosted,omitempty" doc:"The provider ran the tool, during the model call that follows."`

	Documents []parse.Document `json:"documents,omitempty" doc:"What a retrieval found, in its order."`
	Images    []EntryImage     `json:"images,omitempty" doc:"Those of the text or the result whose bytes the telemetry has."`

	Model         string          `json:"model,omitempty"`
	ContextTokens int64           `json:"context_tokens,omitempty" doc:"The size of a model call's prompt, cached tokens included."`
	Tokens        *resolve.Tokens `json:"tokens,omitempty"`
	CostUSD       *float64        `json:"cost_usd,omitempty"`
}

// EntryImage is an image, with the span to get it from.
type EntryImage struct {
	parse.Image
	TraceID string `json:"trace_id"`
	SpanID  string `json:"span_id"`
}

// ImageData is an image's bytes.
type ImageData struct {
	MediaType string `json:"media_type" enum:"image/png,image/jpeg,image/gif,image/webp"`
	Data      string `json:"data" doc:"In base64."`
}
