package conversation

import (
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

// Event is a span or a log record, still packed.
type Event struct {
	Name  string
	Facts *pb.Facts
	// TraceID is its own, or the derived one of its turn. Span is the one that it reports or was written in, if any.
	TraceID event.TraceID
	Span    *Span
	// Session is that of its unit, and Bundle the one that it is packed in.
	Session string
	Bundle  *pb.Bundle

	endsBeforeStart bool
	// digest settles which of two spans with one id and the same facts is shown.
	digest   uint64
	position int
	from     *source
}

// Raw gives the event whole.
func (e *Event) Raw() *event.Event {
	raw := &event.Event{}
	e.from.read(e.position, raw)
	return raw
}

// Content gives what the event holds for people to read. Do not change it: parts are shared with that of other events.
func (e *Event) Content() parse.Content {
	u := e.from.unpacker
	e.from.read(e.position, &u.scratch)
	return parsers.Content(u.parsers[e.Facts.Context.Parser], &u.scratch, e.Facts)
}

// Time is when a span ended, or a log record was written, in Unix nanoseconds.
func (e *Event) Time() int64 { return e.Facts.Start + e.Facts.Duration }
