package conversation

import (
	"slices"

	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/parsers/parse"
)

// Agent is all that is known of one agent.
type Agent struct {
	Name  string
	Steps []*Step
	// Tools are all that were ever on offer to it. ToolsKnown says that the telemetry lists them.
	Tools      []*Tool
	ToolsKnown bool
	// Memo is for a reader to keep what it has worked out.
	Memo any
}

// Run is one run of one agent.
type Run struct {
	Agent *Agent
	// Span is nil if the run's own span lies in another trace.
	Span   *Span
	Parent *Run
	Steps  []*Step
	// Via is the handoff that started it, if any.
	Via    *Step
	Failed bool
	// Error is the message, if known.
	Error string
	// Asked and Answer are empty where the telemetry does not have them.
	Asked, Answer *Text
	// News is what the run's own input adds to the conversation.
	News []Utterance
	// OwnAnswer is the answer as it was sent, unless a model call or a run within this one has said it already.
	OwnAnswer string
	// Redacted says that the runtime left out what the run was asked.
	Redacted bool

	root *Run
	// tools are those that its own span lists, and unlisted those that its model calls leave out.
	tools, unlisted []*Tool
}

// Root gives the top-level run that this one is part of.
func (r *Run) Root() *Run {
	if r.Parent == nil {
		return r
	}
	if r.root == nil {
		r.root = r.Parent.Root()
	}
	return r.root
}

// StepKind is what a step is.
type StepKind int

const (
	ModelCall StepKind = iota
	ToolCall
	// Transfer is a handoff that does not count as a tool call.
	Transfer
	// Crash is an error that ended a run or a workflow, and came from no call. Name is that of its node, agent or span.
	Crash
	// Retrieval has its query as Arguments, and its Documents written out as Result.
	Retrieval
	// Guardrail is Denied if it stopped something. Only one that did, or that failed, is among the Steps.
	Guardrail
)

// Step is a model call, a tool call, a handoff, a retrieval, a guardrail or a crash. Its Texts are never nil, but
// may be empty.
type Step struct {
	// N counts from 1.
	N    int
	Kind StepKind
	// Name is the model's or the tool's.
	Name  string
	Agent *Agent
	Run   *Run
	Span  *Span
	// Failed is also set for a tool whose result reports an error. Error is the message, if known.
	Failed, Denied bool
	Error          string
	// Fatal says that its error ended the whole run.
	Fatal bool
	// Redacted says that the runtime left the content out.
	Redacted bool
	// Request is the user's latest message, and Turn the number of those so far.
	Request *Text
	Turn    int

	// These are a model call's. News is what its prompt adds to the conversation, and Heard those of the user's
	// role that it is to answer, whoever wrote them.
	Prompt  []*Message
	News    []Utterance
	Heard   []*Text
	Offered []*Tool
	Said    *Text
	Calls   []*Step
	Tokens  resolve.Tokens
	// HostedCalls are those that the provider made while the model answered. They come before it among the Steps.
	HostedCalls []*Step
	// Opaque says that a model has by now read something that the telemetry does not show, such as an image.
	Opaque bool
	// CutOff says that a limit on tokens ended the reply.
	CutOff bool
	// Embeds says that it makes embeddings, and so has no prompt and no reply.
	Embeds bool

	// These are a tool call's or a transfer's. Arguments are as the model wrote them, where its request is known.
	Arguments, Result *Text
	AskedBy           *Step
	// Inferred says that only the model's request shows the call, so Span is the model call's.
	Inferred bool
	// Hosted says that the provider ran the tool. It is also Inferred.
	Hosted    bool
	Documents []parse.Document
	// Handoff is set if the step passes work or a message to another agent.
	Handoff *Handoff

	// Images are those of a model's reply, or of a call's result.
	Images []Image
	// Verbatim is for showing. Texts are for comparing, and so are trimmed.
	Verbatim Verbatim
	// Memo is for a reader to keep what it has worked out.
	Memo any

	// requested counts the Calls that the reply itself asks for, which come first.
	requested int
	callID    string
	answered  bool
	// partOfTool marks a retrieval that a tool makes. The model sees only the tool's result.
	partOfTool bool
	// partial says that Prompt was put together from those before it, and that some of it is missing.
	partial bool
}

// Verbatim is a step's content as it was sent. Arguments are those that the tool got, where they are known.
// Reasoning is only here: nobody said it, and it is no source.
type Verbatim struct{ Said, Reasoning, Arguments, Result string }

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

// Request is a message from the user, with the first step after it.
type Request struct {
	Text *Text
	Step *Step
}

// Message is one message of a prompt. Equal messages are the same pointer.
type Message struct {
	Role, Name string
	Text       *Text
	// Calls is the tool calls that it asks for, written out.
	Calls *Text
}

// Tool is a tool as it is declared. Equal declarations are the same pointer.
type Tool struct {
	Name, Description, Parameters string
}

// Definition is the declaration as one text.
func (t *Tool) Definition() string { return t.Name + "\n" + t.Description + "\n" + t.Parameters }

// Answers tells whether the step is a reply in words, with no call beside it.
func (s *Step) Answers() bool {
	return s.Kind == ModelCall && len(s.Calls) == 0 && !s.Said.Empty() && !s.Failed
}

// IsCall tells whether the step is a tool call or a handoff.
func (s *Step) IsCall() bool { return s.Kind == ToolCall || s.Kind == Transfer }

// Works tells whether the step calls a tool, other than to hand work on, or is a retrieval that no tool makes.
func (s *Step) Works() bool {
	return s.Kind == ToolCall && s.Handoff == nil || s.Kind == Retrieval && !s.partOfTool
}

// Aside tells whether the step has no bearing on how the run goes on: it made embeddings.
func (s *Step) Aside() bool { return s.Embeds && !s.Failed }

// LastOf gives the last of some steps that is not Aside, or else the very last. There must be one.
func LastOf(steps []*Step) *Step {
	for _, s := range slices.Backward(steps) {
		if !s.Aside() {
			return s
		}
	}
	return steps[len(steps)-1]
}

// Ending gives the last step, or the model call that asked for it if it was never carried out. There must be a step.
func (c *Conversation) Ending() *Step {
	last := LastOf(c.Steps)
	if last.Inferred && last.AskedBy != nil && last.Result.Empty() {
		return last.AskedBy
	}
	return last
}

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
	return len(s.Prompt) > 0 && !s.partial && s.Tokens.Input() <= int64(size/2+unseenTokens)
}

// Siblings gives the calls that were asked for together with this one, itself included.
func (s *Step) Siblings() []*Step {
	if s.AskedBy == nil {
		return []*Step{s}
	}
	return s.AskedBy.Calls
}
