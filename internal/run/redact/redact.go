// Package redact takes text out of events, by masking or by dropping all content, without changing what they say.
//
// It knows no runtime. It tries a change, asks the parsers for the event's facts, and keeps the change if those are
// as before. So an attribute that no parser reads is safe by default, and a new parser has nothing to declare.
package redact

import (
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/mask"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/proto/pb"
)

// Redactor is not safe for concurrent use.
type Redactor struct {
	masker *mask.Masker
	chain  *parsers.Chain
	trial  event.Event
	// budget is the bytes that may still be parsed for this event.
	budget int

	// Neighbouring events share their origin, so what became of the last one is kept.
	masked, reduced struct{ from, to *event.Origin }
}

// New takes the settings of the parser stage. Dropping content needs no masker.
func New(masker *mask.Masker, cfg parsers.Config) *Redactor {
	return &Redactor{masker: masker, chain: parsers.NewChain(cfg, parsers.Builtin())}
}

// begin sets a budget far above what real events need. Past it, taking text out comes before keeping facts.
func (r *Redactor) begin(e *event.Event) {
	r.budget = 32<<20 + 64*(len(e.OTLP)+len(e.Raw.Resource))
}

// parse gives the facts of a variant of an event, and leaves that variant in r.trial.
func (r *Redactor) parse(e *event.Event, origin *event.Origin, data []byte, into *pb.Facts) *pb.Facts {
	r.budget -= 256 + len(data) + len(origin.Raw.Resource)
	r.trial.Read(e.Kind, origin, data)
	if e.Kind != event.Span {
		r.trial.ID = e.ID
	}
	r.chain.Parse(&r.trial, into)
	return into
}

// bisect offers the range from lo to hi to take, and else each of its halves in the same way.
func bisect(lo, hi int, take func(lo, hi int) bool) {
	if lo < hi && !take(lo, hi) && hi-lo > 1 {
		bisect(lo, (lo+hi)/2, take)
		bisect((lo+hi)/2, hi, take)
	}
}
