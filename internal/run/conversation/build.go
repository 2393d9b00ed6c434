package conversation

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/proto/pb"
)

// Builder makes a Conversation from the events of one workspace, in any order and with repeats.
type Builder struct {
	// Chain is there so that a caller can listen to it.
	Chain *parsers.Chain
	// Masker, if set, masks what AddRequest takes.
	Masker bundle.Masker
	// KeepBytes is how much of the events stays unpacked from the start, for a caller that will read most of their
	// content.
	KeepBytes int
	// Parsed, if set, sees each event with its facts. Both are valid only during the call.
	Parsed func(*event.Event, *pb.Facts)

	gatherer facts.Gatherer
	unpacker *unpacker
	// events holds each unit's, in the order of its facts.
	events map[string][]*Event
	known  []*pb.UnitFacts
	// session, if set, leaves out the units of other sessions that share a trace with it.
	session string
}

// NewBuilder parses with the built-in parsers.
func NewBuilder(cfg parsers.Config) *Builder {
	chain := parsers.NewChain(cfg, parsers.Builtin())
	return &Builder{
		Chain: chain, gatherer: facts.Gatherer{Chain: chain}, unpacker: newUnpacker(), events: map[string][]*Event{},
	}
}

// Add takes a bundle, which it keeps.
func (b *Builder) Add(packed *pb.Bundle) error {
	from := b.unpacker.add(packed, b.KeepBytes)
	events, position := make([]Event, 0, min(packed.Events, usualEvents)), 0
	b.gatherer.Parsed = func(e *event.Event, f *pb.Facts) {
		if b.Parsed != nil {
			b.Parsed(e, f)
		}
		from.note(e)
		if unit := facts.UnitOf(f.Context); unit != "" {
			events = append(events, Event{
				Name: strings.Clone(e.Name), endsBeforeStart: e.End < e.Start, digest: xxh3.Hash(e.OTLP), Bundle: packed,
				from: from, position: position,
			})
			b.events[unit] = append(b.events[unit], &events[len(events)-1])
		}
		position++
	}
	return b.gatherer.Add(packed)
}

// AddRequest takes an OTLP export request that has passed otlp.Check, as if it had come on a topic.
func (b *Builder) AddRequest(kind event.Kind, topic string, request []byte) (err error) {
	bundles := bundle.Builder{Masker: b.Masker}
	for e := range event.InRequest(kind, topic, request) {
		bundles.Add("files", 0, e)
	}
	bundles.Flush(func(packed *pb.Bundle) {
		if err == nil {
			err = b.Add(packed.CloneVT())
		}
	})
	return err
}

// AddFacts takes facts of events that need not be added, but that bear on those that are.
func (b *Builder) AddFacts(batch *pb.UnitFacts) { b.known = append(b.known, batch) }

// Reset starts on another Conversation in the same memory. The last one, and all text read from its events, is then
// void.
func (b *Builder) Reset() {
	b.gatherer.Take()
	b.unpacker.reset()
	clear(b.events)
	b.known, b.session = nil, ""
}

// Build lays out all that was added. Call it once, or again after Reset.
func (b *Builder) Build() *Conversation { return b.build(nil) }

// BuildSession is Build without the events of other sessions that share a trace with this one, or of none of them.
func (b *Builder) BuildSession(session string) *Conversation {
	b.session = session
	return b.build(nil)
}

// BuildTrace is Build for one trace, real or derived.
func (b *Builder) BuildTrace(id event.TraceID) *Conversation { return b.build(&id) }

// Units names the units that events were added to.
func (b *Builder) Units() []string { return slices.Collect(maps.Keys(b.events)) }

// build keeps to one trace, if it is given.
func (b *Builder) build(only *event.TraceID) *Conversation {
	batches := map[string][]*pb.UnitFacts{}
	n := 0
	for _, events := range b.events {
		n += len(events)
	}
	l := layout{
		Conversation: &Conversation{byID: make(map[spanRef]*Span, n), byStep: map[*resolve.Step]*Span{}},
		events:       make(map[eventRef]*Event, n), only: only,
	}
	for _, record := range b.gatherer.Take() {
		batch, _ := facts.Decode(record.Encoded) // just encoded
		events := b.events[record.Unit]
		for i, f := range batch.Facts {
			events[i].Facts = f
			l.keepBetter(events[i])
		}
		b.events[record.Unit], batches[record.Unit] = events[len(batch.Facts):], append(batches[record.Unit], batch)
	}
	for _, batch := range b.known {
		batches[batch.Unit] = append(batches[batch.Unit], batch)
	}
	for _, unit := range slices.Sorted(maps.Keys(batches)) {
		l.Units = append(l.Units, b.unitsOf(unit, batches[unit])...)
	}
	slices.SortStableFunc(l.Units, func(a, b *resolve.Resolved) int {
		return cmp.Compare(a.Summary.Start, b.Summary.Start)
	})
	l.layOut()
	return l.Conversation
}

// unitsOf resolves a unit, and gives it with its shares. For one session it gives only what is that session's.
func (b *Builder) unitsOf(unit string, batches []*pb.UnitFacts) []*resolve.Resolved {
	resolved := resolve.Explain(unit, batches...)
	if b.session == "" || (resolved.Shares == nil && resolved.Summary.Session == "") {
		return resolved.All()
	}
	return slices.DeleteFunc(resolved.All(), func(r *resolve.Resolved) bool { return r.Summary.Session != b.session })
}
