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
	// Tools are those on offer to a model, or to all of a run's. None may also mean that the runtime does not tell.
	Tools []Tool `json:"tools,omitempty"`
	// UnlistedTools are a run's tools that its model calls leave out of their own lists.
	UnlistedTools []Tool `json:"-"`
	// Arguments and Result are a tool call's: JSON, or plain text.
	Arguments string `json:"arguments,omitempty"`
	Result    string `json:"result,omitempty"`
	// Images are those of Result's marks whose bytes the telemetry has.
	Images []Image `json:"images,omitempty"`
	// Query and Documents are a retrieval's.
	Query     string     `json:"query,omitempty"`
	Documents []Document `json:"documents,omitempty"`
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
	// CutOff says that a model's reply was ended by a limit on its tokens.
	CutOff bool
	// Node is the name of the workflow's node that the span stands for.
	Node string
	// MarksErrors says that the runtime marks this span as failed whenever an exception leaves it.
	MarksErrors bool
	// OneMessage says that Input is only one message of a prompt, whose others are in log records of their own.
	OneMessage bool
	// Embeds says that a model call makes embeddings, and so is no turn of the conversation. Arguments has its input.
	Embeds bool
	// NeverFatal says that the runtime hands a tool's error to the model, so something else ends a turn that stops there.
	NeverFatal bool
	// Link is set where Input is only what a prompt adds to the last.
	Link Link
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
	Name string `json:"name,omitempty"`
	// Text has a Mark in place of each image or file.
	Text string `json:"text,omitempty"`
	// Reasoning is what a model thought, and did not say.
	Reasoning string        `json:"reasoning,omitempty"`
	ToolCalls []ToolRequest `json:"tool_calls,omitempty"`
	// CallID is the request that a tool's message answers.
	CallID string `json:"call_id,omitempty"`
	// Relayed marks a turn in the user's role by which the runtime retells what another agent said or did.
	Relayed bool `json:"-"`
	// Request is the part of Text that a person or an agent wrote, where a framework has put a template around it.
	Request string `json:"-"`
	// Opaque says that it holds something that the model could read and Text does not show, such as an image.
	Opaque bool `json:"-"`
	// Images are those of its marks whose bytes the telemetry has.
	Images []Image `json:"images,omitempty"`
	// Failed marks a tool's message that says so beside its text.
	Failed bool `json:"-"`
}

// ToolRequest is a model's request to call a tool.
type ToolRequest struct {
	ID        string `json:"id,omitempty"`
	Name      string `json:"name"`
	Arguments string `json:"arguments,omitempty"`
	// Hosted says that the provider ran the tool while the model answered.
	Hosted bool `json:"hosted,omitempty"`
	// Result is set where the model's own message has it, as for a hosted tool.
	Result string `json:"result,omitempty"`
}

// Partial tells whether a hosted tool showed the model more than its Result has. Providers' searches mostly give only
// titles and addresses.
func (r ToolRequest) Partial() bool {
	if !r.Hosted {
		return false
	}
	isJSON := strings.HasPrefix(r.Result, "{") || strings.HasPrefix(r.Result, "[")
	return r.Result == "" || strings.Contains(r.Result, `"encrypted_`) ||
		isJSON && strings.Contains(r.Name, "search") && !containsAny(r.Result, `"text"`, `"content"`, `"snippet"`)
}

// Tool is a tool as it is declared to a model.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Parameters is a JSON schema.
	Parameters string `json:"parameters,omitempty"`
}

// IsHostedSearch tells a provider's own search, which needs no schema, from a function of the application's.
func (t Tool) IsHostedSearch() bool {
	return t.Parameters == "" && t.Description == "" &&
		containsAny(t.Name, "web_search", "web_fetch", "file_search", "google_search", "url_context")
}

// roles has the providers' and frameworks' words for ours.
var roles = map[string]string{
	"system": RoleSystem, "developer": RoleSystem, "user": RoleUser, "human": RoleUser,
	"assistant": RoleAssistant, "ai": RoleAssistant, "model": RoleAssistant, "chatbot": RoleAssistant,
	"tool-call": RoleAssistant, "tool": RoleTool, "function": RoleTool, "tool-response": RoleTool,
}

// Role maps a provider's word for a role to ours. One that is not known is the user's.
func Role(name string) string {
	return cmp.Or(roles[strings.ToLower(strings.TrimSpace(name))], RoleUser)
}

// Said makes a list of one message, or of none for empty text.
func Said(role, text string) []Message {
	if text == "" {
		return nil
	}
	return []Message{{Role: role, Text: text}}
}

// LastSaid gives the text and images of the last message of a role that has some, as a list of one message or of none.
func LastSaid(role string, messages []Message) []Message {
	for _, m := range slices.Backward(messages) {
		if m.Role == role && m.Text != "" {
			return []Message{{Role: role, Text: m.Text, Images: m.Images}}
		}
	}
	return nil
}

// AppendSaid adds a message unless it has no text, reasoning or requests.
func AppendSaid(messages []Message, m Message) []Message {
	if m.Text == "" && m.Reasoning == "" && len(m.ToolCalls) == 0 {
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
