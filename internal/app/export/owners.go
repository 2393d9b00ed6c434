package export

import (
	"context"
	"maps"
	"slices"

	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/proto/pb"
)

// eventRef names an event within a workspace.
type eventRef struct {
	trace event.TraceID
	id    event.SpanID
}

// owners tells which of some sessions a stored event is of. Events are stored by trace, and a trace may hold those
// of other sessions too, which must not leave with these.
type owners struct {
	job *job
	// named has the sessions by their ids, and traces all that they take part in.
	named  map[string]*sessions.Whole
	traces map[event.TraceID]bool
	// whole has the traces that are one session's unit, and shared those that are divided among several.
	whole  map[event.TraceID]*sessions.Whole
	shared map[event.TraceID]bool
	shares map[eventRef]*sessions.Whole

	chain  *parsers.Chain
	facts  pb.Facts
	reader bundle.Reader
}

func (j *job) ownersOf(ctx context.Context, found []*sessions.Whole) (*owners, error) {
	o := &owners{
		job: j, named: map[string]*sessions.Whole{}, traces: map[event.TraceID]bool{},
		whole: map[event.TraceID]*sessions.Whole{}, shared: map[event.TraceID]bool{},
		shares: map[eventRef]*sessions.Whole{}, chain: parsers.NewChain(j.Loader.Parsers, parsers.Builtin()),
	}
	for _, w := range found {
		o.named[w.Session] = w
		for _, id := range w.Traces {
			o.traces[id] = true
		}
		for _, unit := range w.Units {
			id, isTrace := facts.TraceOfUnit(facts.SourceUnit(unit.Unit))
			if facts.IsShareUnit(unit.Unit) {
				o.shared[id] = true
			} else if isTrace {
				o.whole[id] = w
			}
		}
	}
	return o, j.eachResolved(ctx, o.shared, func(id event.TraceID, trace *resolve.Resolved) {
		for _, share := range trace.All() {
			if w := o.named[share.Summary.Session]; w != nil {
				eachEvent(id, share, func(ref eventRef) { o.shares[ref] = w })
			}
		}
	})
}

// eachResolved resolves some traces from their stored facts.
func (j *job) eachResolved(
	ctx context.Context, traces map[event.TraceID]bool, visit func(event.TraceID, *resolve.Resolved),
) error {
	const tracesAtOnce = 100
	for some := range slices.Chunk(slices.Collect(maps.Keys(traces)), tracesAtOnce) {
		var units []store.UnitID
		for _, id := range some {
			units = append(units, store.UnitID{Workspace: j.Workspace, Unit: facts.TraceUnit(id)})
		}
		batches := map[string][]*pb.UnitFacts{}
		err := j.Loader.Store.LoadSteps(ctx, units, func(batch *pb.UnitFacts) {
			batches[batch.Unit] = append(batches[batch.Unit], batch)
		})
		if err != nil {
			return err
		}
		for i, id := range some {
			visit(id, resolve.Explain(units[i].Unit, batches[units[i].Unit]...))
		}
	}
	return nil
}

func eachEvent(trace event.TraceID, unit *resolve.Resolved, visit func(eventRef)) {
	for _, part := range unit.Parts {
		for _, placed := range part.Events {
			visit(eventRef{trace, event.SpanID(placed.Facts.EventId)})
		}
	}
}

// eachBundle visits the stored bundles that meet a condition and may hold the sessions' events.
func (o *owners) eachBundle(ctx context.Context, also store.Condition, visit func(*pb.Bundle) error) error {
	ids := slices.Collect(maps.Keys(o.named))
	return o.job.eachBundle(ctx, slices.Collect(maps.Keys(o.traces)), ids, also, visit)
}

// eachBundle visits the bundles of some traces, and those of some sessions that have no trace.
func (j *job) eachBundle(
	ctx context.Context, traces []event.TraceID, ids []string, also store.Condition, visit func(*pb.Bundle) error,
) error {
	for len(traces) > 0 || len(ids) > 0 {
		count := min(len(traces), store.KeysPerQuery)
		where := store.All(store.Where("workspace = ?", j.Workspace), store.InTracesOrSessions(traces[:count], ids), also)
		// The driver holds a block whole.
		clauses := "PREWHERE " + where.SQL + " SETTINGS max_block_size = 256, max_threads = 2"
		if err := j.Loader.Store.EachBundleWhere(ctx, clauses, where.Args, visit); err != nil {
			return err
		}
		traces, ids = traces[count:], nil
	}
	return nil
}

// ofBundle gives the session that all of a bundle's events are of, if that can be told without unpacking it.
func (o *owners) ofBundle(b *pb.Bundle) *sessions.Whole {
	if len(b.TraceId) == 0 {
		return o.named[b.Session]
	}
	w := o.whole[event.TraceIDOf(b.TraceId)]
	if w != nil && (b.Session == "" || b.Session == w.Session) {
		return w
	}
	return nil
}

func (o *owners) ofEvent(e *event.Event) *sessions.Whole {
	if w := o.shares[eventRef{e.TraceID, e.ID}]; w != nil {
		return w
	}
	o.chain.Parse(e, &o.facts)
	if c := o.facts.Context; c.SessionIsUnit {
		return o.named[c.Session]
	}
	return o.whole[e.TraceID]
}

// eachOwned visits those of a bundle's events that are of the sessions.
func (o *owners) eachOwned(b *pb.Bundle, visit func(*sessions.Whole, *event.Event)) error {
	all := o.ofBundle(b)
	return o.reader.Each(b, func(e *event.Event) {
		w := all
		if w == nil {
			w = o.ofEvent(e)
		}
		if w != nil {
			visit(w, e)
		}
	})
}

// split visits a bundle's events as bundles that are each of one session.
func (o *owners) split(b *pb.Bundle, visit func(*sessions.Whole, *pb.Bundle)) {
	if w := o.ofBundle(b); w != nil {
		visit(w, b)
		return
	}
	events, _ := bundle.Events(b) // what is damaged shows as events that a session lacks
	owned := map[*sessions.Whole][]*event.Event{}
	for _, e := range events {
		if w := o.ofEvent(e); w != nil {
			owned[w] = append(owned[w], e)
		}
	}
	var builder bundle.Builder
	for w, own := range owned {
		if len(own) == int(b.Events) {
			visit(w, b)
			continue
		}
		for _, e := range own {
			builder.AddEdited(b.Workspace, b.Received, e) // they may have been masked
		}
		builder.Flush(func(packed *pb.Bundle) { visit(w, packed.CloneVT()) })
	}
}
