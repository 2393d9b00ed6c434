package parse

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// Content is what an event holds for people to read, in terms that no runtime owns.
type Content struct {
	// Input is a model's prompt, system prompt first, or what a run was asked.
	Input []Message `json:"input,omitempty"`
	// Output is a model's reply, or a run's answer.
	Output []Message `json:"output,omitempty"`
	// Tools are those on offer to a model. None may also mean that the runtime does not tell.
	Tools []Tool `json:"tools,omitempty"`
	// Arguments and Result are a tool call's: JSON, or plain text.
	Arguments string `json:"arguments,omitempty"`
	Result    string `json:"result,omitempty"`
	// CallID is a tool call's id, as in ToolRequest.ID and Message.CallID.
	CallID string `json:"call_id,omitempty"`
	Error  string `json:"error,omitempty"`
	// Redacted says that the runtime left content out.
	Redacted bool `json:"redacted,omitempty"`
	Flow     `json:"-"`
}

// Flow is what tells a crash from a pause or a caught error, and names it. It holds no text of the run.
type Flow struct {
	// ErrorType is the kind of Error, such as KeyError. The chain takes it from the span's exception.
	ErrorType string
	// Unfinished says that the work was cancelled or cut off, so that Output is not all that there would have been.
	Unfinished bool
	// Node is the name of the workflow's node that the span stands for.
	Node string
	// MarksErrors says that the runtime marks this span as failed whenever an exception leaves it.
	MarksErrors bool
	// NeverFatal says that the runtime hands a tool's error to the model, so something else ends a turn that stops there.
	NeverFatal bool
}

// Roles of a Message.
const (
	RoleSystem    = "system"
	RoleUser      = "user"
	RoleAssistant = "assistant"
	RoleTool      = "tool"
)

// Message is one turn of a conversation.
type Message struct {
	Role string `json:"role"`
	// Name is the agent that spoke, or the tool that answered.
	Name      string        `json:"name,omitempty"`
	Text      string        `json:"text,omitempty"`
	ToolCalls []ToolRequest `json:"tool_calls,omitempty"`
	// CallID is the request that a tool's message answers.
	CallID string `json:"call_id,omitempty"`
	// Relayed marks a turn in the user's role by which the runtime retells what another agent said or did.
	Relayed bool `json:"-"`
}

// ToolRequest is a model's request to call a tool.
type ToolRequest struct {
	ID        string `json:"id,omitempty"`
	Name      string `json:"name"`
	Arguments string `json:"arguments,omitempty"`
}

// Tool is a tool as it is declared to a model.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Parameters is a JSON schema.
	Parameters string `json:"parameters,omitempty"`
}

// Role maps a provider's word for a role to ours.
func Role(name string) string {
	switch strings.ToLower(name) {
	case "system", "developer":
		return RoleSystem
	case "assistant", "ai", "model":
		return RoleAssistant
	case "tool", "function":
		return RoleTool
	}
	return RoleUser
}

// Said makes a list of one message, or of none for empty text.
func Said(role, text string) []Message {
	if text == "" {
		return nil
	}
	return []Message{{Role: role, Text: text}}
}

// AppendSaid adds a message unless it has neither text nor requests.
func AppendSaid(messages []Message, m Message) []Message {
	if m.Text == "" && len(m.ToolCalls) == 0 {
		return messages
	}
	return append(messages, m)
}

// Flattened gathers attributes named prefix.N.rest into one list of rest's per N, in the order of N.
// Gaps between the numbers take no room.
func Flattened(attrs event.Attrs, prefix string) []event.Attrs {
	type entry struct {
		index uint64
		attr  event.Attr
	}
	var entries []entry
	prefix += "."
	for _, a := range attrs {
		if tail, ok := strings.CutPrefix(a.Key, prefix); ok {
			number, rest, _ := strings.Cut(tail, ".")
			if index, err := strconv.ParseUint(number, 10, 64); err == nil {
				entries = append(entries, entry{index, event.Attr{Key: rest, Value: a.Value}})
			}
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.index, b.index) })
	var items []event.Attrs
	for i, e := range entries {
		if i == 0 || e.index != entries[i-1].index {
			items = append(items, nil)
		}
		items[len(items)-1] = append(items[len(items)-1], e.attr)
	}
	return items
}
