// Package story retells a timeline as a list of steps with their content, which is what detectors read.
//
// Each distinct text is held once, however often prompts repeat it, and what one event lacks is filled from
// its neighbours. A Story keeps no reference to the events' bytes, and is not safe for concurrent use.
package story

import (
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

// Story is a session or a trace. Its lists are in order of time.
type Story struct {
	Steps  []*Step
	Runs   []*Run
	Agents []*Agent
	// Requests are what the user said.
	Requests []Request
	// Texts are all the distinct ones.
	Texts []*Text
	// HiddenBy names the runtime's settings that would reveal more.
	HiddenBy []string

	sources *Sources
}

// Request is a message from the user, with the first step after it.
type Request struct {
	Text *Text
	Step *Step
}

// Agent is all that is known of one agent.
type Agent struct {
	Name  string
	Steps []*Step
	// Tools are all that were ever on offer to it. ToolsKnown says that the telemetry lists them.
	Tools      []*Tool
	ToolsKnown bool

	breakdown *Breakdown
}

// Run is one run of one agent.
type Run struct {
	Agent  *Agent
	Span   *conversation.Span
	Parent *Run
	Failed bool
	Steps  []*Step
	// Via is the handoff that started it, if any.
	Via *Step
	// Asked and Answer are empty where the telemetry does not have them.
	Asked, Answer *Text

	root *Run
}

// Kind is what a step is.
type Kind int

const (
	ModelCall Kind = iota
	ToolCall
	// Transfer is a handoff that does not count as a tool call.
	Transfer
)

// Step is a model call, a tool call or a handoff. Its Texts are never nil, but may be empty.
type Step struct {
	// N counts from 1.
	N    int
	Kind Kind
	// Name is the model's or the tool's.
	Name  string
	Agent *Agent
	Run   *Run
	Span  *conversation.Span
	// Failed is also set for a tool whose result reports an error. Error is the message, if known.
	Failed, Denied bool
	Error          string
	// Heard holds the user-role messages that are new at this step, whoever wrote them.
	Heard []*Text
	// Request is the user's latest message, and Turn the number of those so far.
	Request *Text
	Turn    int

	// Prompt, Offered, Said, Calls and Tokens are a model call's.
	Prompt  []*Message
	Offered []*Tool
	Said    *Text
	Calls   []*Step
	Tokens  resolve.Tokens

	// Arguments, Result and AskedBy are a tool call's or a transfer's.
	Arguments, Result *Text
	AskedBy           *Step
	Effect            Effect
	// Inferred says that only the model's request shows the call, so Span is the model call's.
	Inferred bool

	// Handoff is set if the step passes work or a message to another agent.
	Handoff *Handoff

	// requested counts the Calls that the reply itself asks for, which come first.
	requested int
	callID    string
	answered  bool
}

// Handoff is work or a message passed to another agent.
type Handoff struct {
	To string
	// Note says that it is a message rather than a delegation.
	Note bool
	// Receiver is nil if its run is not in the telemetry.
	Receiver *Run
	// Brief is what the sender wrote for the receiver.
	Brief *Text
}

// Message is one message of a prompt. Equal messages are the same pointer.
type Message struct {
	Role, Name string
	Text       *Text
	// Calls is the tool calls that it asks for, written out.
	Calls *Text
}

// Cite points to the step.
func (s *Step) Cite(note string) record.Citation {
	return record.Citation{TraceID: s.Span.TraceID.String(), SpanID: s.Span.ID.String(), Step: s.N, Note: note}
}

// Answers tells whether the step is a reply in words, with no call beside it.
func (s *Step) Answers() bool { return s.Kind == ModelCall && len(s.Calls) == 0 && !s.Said.Empty() }

// Works tells whether the step calls a tool, other than to hand work on.
func (s *Step) Works() bool { return s.Kind == ToolCall && s.Handoff == nil }

// Delegates tells whether the step gives work to another agent.
func (s *Step) Delegates() bool { return s.Handoff != nil && !s.Handoff.Note }

// unseenTokens is how much of a prompt may be missing from the telemetry, such as a provider's own preamble.
const unseenTokens = 4000

// Whole tells whether the telemetry has a model call's prompt, with no sign that much of it is left out.
func (s *Step) Whole() bool {
	size := 0
	for _, m := range s.Prompt {
		size += len(m.Text.Body) + len(m.Calls.Body)
	}
	for _, t := range s.Offered {
		size += len(t.Description) + len(t.Parameters)
	}
	return len(s.Prompt) > 0 && s.Tokens.Input() <= int64(size/2+unseenTokens)
}

// Siblings gives the calls that were asked for together with this one, itself included.
func (s *Step) Siblings() []*Step {
	if s.AskedBy == nil {
		return []*Step{s}
	}
	return s.AskedBy.Calls
}

// Root gives the top-level run that this one is part of.
func (r *Run) Root() *Run {
	if r.root == nil {
		if r.root = r; r.Parent != nil {
			r.root = r.Parent.Root()
		}
	}
	return r.root
}
