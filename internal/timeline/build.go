package timeline

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/bundle"
	"github.com/synapsee/synapsee/internal/event"
	"github.com/synapsee/synapsee/internal/facts"
	"github.com/synapsee/synapsee/internal/resolve"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/proto/pb"
)

// Builder makes a Timeline from the events of one workspace, in any order and with repeats.
type Builder struct {
	// Chain is there so that a caller can listen to it.
	Chain *parsers.Chain
	// Masker, if set, masks what AddRequest takes.
	Masker bundle.Masker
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
	return &Builder{Chain: chain, gatherer: facts.Gatherer{Chain: chain}, unpacker: newUnpacker(), events: map[string][]*Event{}}
}

// Add takes a bundle, which it keeps.
func (b *Builder) Add(packed *pb.Bundle) error {
	position := 0
	b.gatherer.Parsed = func(e *event.Event, f *pb.Facts) {
		if b.Parsed != nil {
			b.Parsed(e, f)
		}
		if unit := facts.UnitOf(f.Context); unit != "" {
			b.events[unit] = append(b.events[unit], &Event{
				Name: strings.Clone(e.Name), endsBeforeStart: e.End < e.Start, digest: xxh3.Hash(e.OTLP),
				Bundle: packed, position: position, unpacker: b.unpacker,
			})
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

// Build lays out all that was added. Call it once.
func (b *Builder) Build() *Timeline { return b.build(nil) }

// BuildSession is Build without the units of other sessions that share a trace with this one.
func (b *Builder) BuildSession(session string) *Timeline {
	b.session = session
	return b.build(nil)
}

// build keeps to one trace, if it is given.
func (b *Builder) build(only *event.TraceID) *Timeline {
	batches := map[string][]*pb.UnitFacts{}
	l := layout{Timeline: &Timeline{byID: map[spanRef]*Span{}, byStep: map[*resolve.Step]*Span{}}, events: map[eventRef]*Event{}, only: only}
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
		resolved := resolve.Explain(unit, batches[unit]...)
		if s := resolved.Summary.Session; b.session == "" || s == b.session || s == "" {
			l.Units = append(l.Units, resolved)
		}
	}
	slices.SortStableFunc(l.Units, func(a, b *resolve.Resolved) int { return cmp.Compare(a.Summary.Start, b.Summary.Start) })
	l.layOut()
	return l.Timeline
}
