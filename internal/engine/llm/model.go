// Package llm talks to the language model that the operator has configured: Anthropic's, OpenAI's, or any behind an
// OpenAI-compatible server.
//
// It is off unless Config names one. The SDKs' own variables, such as ANTHROPIC_API_KEY, are never read.
package llm

import (
	"context"
	"encoding/json"

	"github.com/synapsee/synapsee/internal/run/resolve"
)

// Model is safe for concurrent use.
type Model interface {
	// Name is the model's name at its provider.
	Name() string
	// Window is how many tokens a request and its reply may have together.
	Window() int64
	// Complete gives the model's next message, and passes its text to onText, unless that is nil, as it comes.
	// A request that is refused for load is tried twice more; a reply that breaks off is not.
	// With an error, which is an *Error unless ctx ended, the Reply holds what had come.
	Complete(ctx context.Context, request Request, onText func(string)) (Reply, error)
}

// Request is a conversation so far.
type Request struct {
	System   string
	Messages []Message
	Tools    []Tool
	// MaxTokens bounds the reply with its reasoning, which newer models do unasked. It is 4096 if 0.
	MaxTokens int64
	// Schema, if set, is a JSON Schema that the reply's text is to follow. Its objects must require all their
	// properties and allow no others. Not every server enforces it.
	Schema map[string]any
}

// Role says who wrote a message.
type Role string

const (
	User      Role = "user"
	Assistant Role = "assistant"
	// ToolResult answers one call of the assistant's message before it. Every call needs one.
	ToolResult Role = "tool"
)

// Message is one message of a conversation.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"text,omitempty"`
	// Calls and Thought are an assistant's. A message with a Thought must be passed back as it came.
	Calls   []Call   `json:"calls,omitempty"`
	Thought *Thought `json:"-"`
	// CallID and Failed are a tool result's.
	CallID string `json:"call_id,omitempty"`
	Failed bool   `json:"failed,omitempty"`
}

// Thought is the reasoning behind a reply's calls, which the model needs again with their results.
// Only its server can read it.
type Thought struct {
	// parts are the whole reply as the server wrote it.
	parts []json.RawMessage
	// after is a digest of the request that it answered.
	after string
	// Chat Completions has text instead, or a signature for some calls.
	reasoning  string
	signatures map[string]json.RawMessage
}

// Call is a model's request to run a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments are always valid JSON: an object, or a string with what the model wrote in place of one.
	Arguments json.RawMessage `json:"arguments"`
}

// Tool is a function on offer.
type Tool struct {
	Name, Description string
	// Schema is anything that encodes as the JSON Schema of an object.
	Schema any
}

// Reply is a model's message.
type Reply struct {
	Message
	Stop Stop
	// Usage is zero if the server reported none.
	Usage resolve.Tokens
}

// Stop is why a reply ended.
type Stop string

const (
	Done       Stop = "done"
	WantsTools Stop = "tools"
	OutOfRoom  Stop = "length"
	Refused    Stop = "refused"
)

// Error is a failed call. Its text has neither the key nor the server's address, so it may be shown to users.
type Error struct {
	// Status is the HTTP status of a refusal, or 0.
	Status  int
	Message string
}

func (e *Error) Error() string { return e.Message }
