package timeline

import (
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/synapsee/synapsee/internal/bundle"
	"github.com/synapsee/synapsee/internal/event"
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
	unpacker *unpacker
}

// unpacker keeps the bundles that were read last, since readers go through events in about their order.
type unpacker struct {
	recent  *lru.Cache[*pb.Bundle, []*event.Event]
	parsers map[string]parsers.Parser
}

func newUnpacker() *unpacker {
	recent, _ := lru.New[*pb.Bundle, []*event.Event](32) // fails only for a size below 1
	u := &unpacker{recent: recent, parsers: map[string]parsers.Parser{}}
	for _, p := range parsers.Builtin() {
		u.parsers[p.Name()] = p
	}
	return u
}

// Raw gives the event whole.
func (e *Event) Raw() *event.Event {
	events, held := e.unpacker.recent.Get(e.Bundle)
	if !held {
		events, _ = bundle.Events(e.Bundle) // it was read without an error when it was added
		e.unpacker.recent.Add(e.Bundle, events)
	}
	return events[e.position]
}

// Content gives what the event holds for people to read.
func (e *Event) Content() parse.Content {
	return parsers.Content(e.unpacker.parsers[e.Facts.Context.Parser], e.Raw(), e.Facts)
}

// Time is when a span ended, or a log record was written, in Unix nanoseconds.
func (e *Event) Time() int64 { return e.Facts.Start + e.Facts.Duration }
