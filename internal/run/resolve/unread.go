package resolve

import (
	"cmp"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// Unread counts the events that seem to hold tokens, messages or a tool's name, and became no step.
type Unread struct {
	Events int64
	// Holds is a set of pb.Unread.
	Holds uint32
	// Trace and Event are those of a sample, chosen whatever the order of arrival.
	Trace event.TraceID
	Event event.SpanID
}

// Add adds other to u.
func (u *Unread) Add(other Unread) {
	if other.Events == 0 {
		return
	}
	if u.Events == 0 || cmp.Or(compareTraces(other.Trace, u.Trace), cmp.Compare(other.Event, u.Event)) < 0 {
		u.Trace, u.Event = other.Trace, other.Event
	}
	u.Events += other.Events
	u.Holds |= other.Holds
}

// unread leaves out what a step around the event, or within it, accounts for.
func (n *node) unread() Unread {
	held := n.Unread
	// A log record comes before the span that it was written in, which may be its step.
	if n.call != nil || n.holdsCalls || n.inEvaluation || n.IsLog && n.ParentId != 0 && n.parent == nil {
		return Unread{}
	}
	if n.inModel != nil {
		held &= uint32(pb.Unread_TOOLS)
	}
	if n.inTool != nil {
		held &^= uint32(pb.Unread_TOOLS)
	}
	if held == 0 {
		return Unread{}
	}
	return Unread{Events: 1, Holds: held, Trace: n.traceID(), Event: event.SpanID(n.EventId)}
}
