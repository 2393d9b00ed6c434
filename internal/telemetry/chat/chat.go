// Package chat is the format that `synapsee import chat` reads and `synapsee export` writes: JSON Lines, one run a
// line, with the messages of OpenAI's Chat Completions. These types write it. Reading is more lenient.
package chat

import (
	"encoding/json"
	"time"
)

// Run is one line.
type Run struct {
	// ID names the session.
	ID      string `json:"id"`
	Service string `json:"service,omitempty"`
	User    string `json:"user,omitempty"`
	// Started is when the first message was sent.
	Started time.Time `json:"started,omitzero"`
	Model   string    `json:"model,omitempty"`
	Tools   []Tool    `json:"tools,omitempty"`
	// Passed is the real outcome, if it is known.
	Passed   *bool     `json:"passed,omitempty"`
	Messages []Message `json:"messages"`
}

// Message is a system prompt, a user's message, a model's reply or a tool's result.
type Message struct {
	// Role is system, user, assistant or tool.
	Role string `json:"role"`
	// Name is the agent that replied, where a run has several.
	Name      string     `json:"name,omitempty"`
	Content   string     `json:"content"`
	Reasoning string     `json:"reasoning_content,omitempty"`
	ToolCalls []ToolCall `json:"tool_calls,omitempty"`
	// ToolCallID is the call that a tool's message answers, and IsError says that it failed.
	ToolCallID string `json:"tool_call_id,omitempty"`
	IsError    bool   `json:"is_error,omitempty"`
}

// TypeFunction is the Type of every ToolCall and Tool.
const TypeFunction = "function"

// ToolCall is a model's request to call a tool.
type ToolCall struct {
	ID       string       `json:"id"`
	Type     string       `json:"type"`
	Function FunctionCall `json:"function"`
}

// FunctionCall names the tool. Its Arguments are text, usually JSON.
type FunctionCall struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// Tool is a tool on offer to the model.
type Tool struct {
	Type     string   `json:"type"`
	Function Function `json:"function"`
}

// Function declares a tool. Its Parameters are a JSON schema.
type Function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
}
