// Package resolve turns the facts of a unit into runs, calls and messages.
//
// The result depends on the set of facts alone, never on their order, batching or repeats. It does no I/O.
package resolve

import (
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// Resolved is a unit as its facts so far show it. It is never modified.
type Resolved struct {
	Unit string
	// Revision grows with the facts: the replay generation, then the count of distinct facts.
	Revision uint64
	Summary  Summary
	// A part that new facts leave alone is the same pointer in the next result, so a writer can pass over it.
	// After Explain no step refers to a run of another part. Otherwise, in a long trace, it may refer to an earlier
	// form of such a run, which has its id, agent and runtime.
	Parts []*Part
	// Received is when the newest of its events came, in Unix nanoseconds.
	Received int64
	// Shares is set for a trace that holds several sessions, and has a unit for each. The trace's own unit then keeps
	// only the events of no session. A share that new facts leave alone is the same pointer, at its old revision.
	Shares []*Resolved
	// Label is a share's.
	Label Label
}

// All gives the unit and its shares. All that one of them holds is of the session that its Summary names.
func (r *Resolved) All() []*Resolved { return append([]*Resolved{r}, r.Shares...) }

// Part is a trace or a stretch of a long one. In a unit that is a session, it is the turns that subagents tie together.
// Each list is in order of start.
type Part struct {
	Runs       []*Run
	ModelCalls []*ModelCall
	ToolCalls  []*ToolCall
	Operations []*Operation
	Messages   []*Message
	// Traces and Turns are filled for a unit that is a session. A turn is a top-level run with all below it.
	Traces, Turns []*Extent
	// Events says where each event belongs. Only Explain fills it.
	Events []Placement
	// RealTraces leads from a turn's derived trace id to the real one, where both are known.
	RealTraces map[event.TraceID]event.TraceID

	summary Summary
	// lacksRun and lacksLaunch say that another part may hold the other end of a delegation.
	lacksRun, lacksLaunch bool
	// works says that it has an event of a run or a call, outside any evaluation.
	works bool
	// first is the key of its first event, which orders parts that start together.
	first uint64
}

// Placement is an event's place: its trace, real or derived, and the run that it happened in, if any.
type Placement struct {
	Facts   *pb.Facts
	TraceID event.TraceID
	Run     *Run
	// InEvaluation says that it is an evaluator's event, or lies within one's span. It adds nothing to any duration.
	InEvaluation bool
}

// Agent is a name within a service.
type Agent struct {
	Service string `json:"service"`
	Name    string `json:"name"`
}

// Step is what runs, calls and messages have in common.
type Step struct {
	// ID is unique within a workspace, and stays the same as further events arrive.
	ID uint64
	// TraceID and SpanID open an event that shows the step.
	TraceID event.TraceID
	SpanID  event.SpanID
	// DerivedID is the span id of a step that logs alone could show; it stays valid when the real span arrives.
	DerivedID event.SpanID
	// Start and End are Unix nanoseconds, and End is never the earlier.
	Start, End int64
	Failed     bool
	// Derived says that SpanID is DerivedID, since no span stands for the step.
	Derived bool
	// Guessed marks an attribution that the events do not state: an agent, or a run's parent.
	Guessed bool
	// Evaluates marks an evaluator's own run or call, such as that of a model that judges.
	Evaluates bool
	// Reports are the facts of the events that tell of this very step.
	Reports []*pb.Facts
}

// Run is one run of one agent: a Trace in the graph.
type Run struct {
	Step
	Agent   Agent
	Runtime string
	// Parent is the run that delegated to this one or encloses it, if any.
	Parent *Run
	// Via is the step of Parent that started this run, if one did.
	Via *Step
}

// ModelCall is one request to a model, however many events report it.
type ModelCall struct {
	Step
	Run    *Run
	Model  string
	Tokens Tokens
	// CostUSD is the runtime's own figure, if it gives one.
	CostUSD *float64
	// Summed says that Tokens and CostUSD are those of all the run's calls, which nothing reports one by one.
	Summed bool
	// Rate and Special are for pricing a call that has no CostUSD.
	Rate    Rate
	Special SpecialTokens
}

// ToolCall is one call of a tool, however many events report it.
type ToolCall struct {
	Step
	Run    *Run
	Tool   string
	Denied bool
}

// Message is a communication between agents.
type Message struct {
	Step
	Kind MessageKind
	// Run is the sender's.
	Run *Run
	To  Agent
	// Receiver is the run that a delegation started or a message reached, if known.
	Receiver *Run
}

// MessageKind is the kind of a Message.
type MessageKind string

const (
	Delegation MessageKind = "delegation"
	Note       MessageKind = "message"
	Reply      MessageKind = "reply"
)

// Tokens are disjoint buckets.
type Tokens struct {
	Fresh      int64 `json:"fresh"`
	CacheRead  int64 `json:"cache_read"`
	CacheWrite int64 `json:"cache_write"`
	Output     int64 `json:"output"`
	Reasoning  int64 `json:"reasoning"`
}

// Input is the size of the prompt, cached tokens included.
func (t Tokens) Input() int64 { return t.Fresh + t.CacheRead + t.CacheWrite }

// Generated is the size of the reply, reasoning included.
func (t Tokens) Generated() int64 { return t.Output + t.Reasoning }

// Add adds other to t.
func (t *Tokens) Add(other Tokens) {
	t.Fresh += other.Fresh
	t.CacheRead += other.CacheRead
	t.CacheWrite += other.CacheWrite
	t.Output += other.Output
	t.Reasoning += other.Reasoning
}
