package ingestor

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/engine/tombstone"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/proto/pb"
)

// handle writes one poll to both stores.
func (in *Ingestor) handle(ctx context.Context, records []*kgo.Record) error {
	begun := time.Now()
	var rejects kafka.Rejects
	batches := make([]*pb.UnitFacts, 0, len(records))
	live := make(map[store.UnitID]bool, len(records))
	for _, record := range records {
		if kafka.IsPart(record) {
			continue
		}
		batch, err := facts.Decode(record.Value)
		if err != nil {
			rejects.Add(record, err)
			continue
		}
		batches = append(batches, batch)
		if isBackfill(record) {
			in.cache.take(idOf(batch)) // what it remembers of the stores is in doubt
		} else {
			live[idOf(batch)] = true
		}
	}
	in.handover.writing(batches)
	if err := in.ingest(ctx, batches, live); err != nil {
		return err
	}
	if err := in.advanceGraph(ctx, records, begun); err != nil {
		return err
	}
	return rejects.Err()
}

// ingest writes the batches at one go, or in halves if their units' stored facts are too many to hold at once.
// Only the backfill has asked for the units that are not live.
func (in *Ingestor) ingest(ctx context.Context, batches []*pb.UnitFacts, live map[store.UnitID]bool) error {
	batches, removed, err := in.deleted.Facts(ctx, batches)
	if err != nil {
		return err
	}
	units, err := in.gather(ctx, batches, removed)
	if errors.Is(err, errTooManyFacts) {
		var halves [2][]*pb.UnitFacts
		sides := map[store.UnitID]int{}
		for _, batch := range batches {
			side, placed := sides[idOf(batch)]
			if !placed {
				side = len(sides) % 2
				sides[idOf(batch)] = side
			}
			halves[side] = append(halves[side], batch)
		}
		if err := in.ingest(ctx, halves[0], live); err != nil {
			return err
		}
		return in.ingest(ctx, halves[1], live)
	}
	if err != nil {
		return err
	}
	if err := in.loadCallLedgers(ctx, units); err != nil {
		return err
	}
	if err := in.storeFacts(ctx, units, batches); err != nil {
		return err
	}
	if err := in.storeResolved(ctx, units, live); err != nil {
		return err
	}
	// The graph may lack something of a unit that was only backfilled, which a record that follows would have repeated.
	maps.DeleteFunc(units, func(id store.UnitID, u *unit) bool { return u.partial != nil || !live[id] })
	in.cache.put(maps.Values(units))
	return nil
}

func idOf(batch *pb.UnitFacts) store.UnitID {
	return store.UnitID{Workspace: batch.Workspace, Unit: batch.Unit}
}

// gather gives the batches' units as they are stored, from the cache or else from ClickHouse.
func (in *Ingestor) gather(
	ctx context.Context, batches []*pb.UnitFacts, removed map[store.UnitID]tombstone.Removed,
) (unitSet, error) {
	cached, missing := unitSet{}, unitSet{}
	for _, batch := range batches {
		id := idOf(batch)
		if cached[id] != nil || missing[id] != nil {
			continue
		}
		if u := in.cache.take(id); u != nil && removed[id] == (tombstone.Removed{Cutoff: u.cutoff}) {
			cached[id] = u
		} else {
			missing[id] = newUnit(id)
			missing[id].without(removed[id])
		}
	}
	if err := in.load(ctx, missing, in.cfg.CacheEvents/liveShare); err != nil {
		in.cache.put(maps.Values(cached))
		return nil, err
	}
	maps.Copy(cached, missing)
	return cached, nil
}

var errTooManyFacts = errors.New("too many stored facts")

// load gives units their stored facts. It gives up when several units have more than limit between them.
func (in *Ingestor) load(ctx context.Context, units unitSet, limit int) error {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	err := in.Store.LoadSteps(ctx, slices.Collect(maps.Keys(units)), func(batch *pb.UnitFacts) {
		if limit < 0 && len(units) > 1 {
			giveUp(errTooManyFacts)
			return
		}
		u := units[idOf(batch)]
		if u.partial != nil {
			batch.Facts = slices.DeleteFunc(batch.Facts, func(f *pb.Facts) bool { return u.partial.Gone(f.EventId) })
		}
		if !u.cutoff.Covers(batch.Received) {
			_, fresh := u.add(batch)
			limit -= fresh
		}
	})
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return err
	}
	return in.recall(ctx, units)
}

// storeFacts adds the facts to their units, and stores those that are new.
func (in *Ingestor) storeFacts(ctx context.Context, units unitSet, batches []*pb.UnitFacts) error {
	records := make([]facts.Record, 0, len(batches))
	for _, batch := range batches {
		u := units[idOf(batch)]
		// After a replay, live facts join its generation: in an earlier one they would not raise the revision.
		batch.Generation = max(batch.Generation, u.Generation(), u.cutoff.Generation())
		u.ended = u.ended || hasRoot(batch)
		if record, fresh := u.add(batch); fresh > 0 {
			records, u.unwritten = append(records, record), true
		}
	}
	return in.Store.InsertSteps(ctx, records)
}

// storeResolved writes calls, summaries and, last of all, the graph. A summary vouches for its calls,
// and a repair goes by the summaries to find what the graph may lack.
func (in *Ingestor) storeResolved(ctx context.Context, units unitSet, live map[store.UnitID]bool) error {
	var changes []change
	for _, u := range units {
		if u.unwritten {
			u.unwritten, changes = false, append(changes, u.changes()...)
		}
	}
	changes, err := in.dropStragglers(ctx, units, changes)
	if err != nil {
		return err
	}
	unwritten := 0
	for _, c := range changes {
		unwritten += c.calls.Unwritten(c.resolved)
	}
	calls := make([]store.Call, 0, unwritten)
	for _, c := range changes {
		calls = c.calls.Revise(calls, c.unit.id.Workspace, c.resolved)
	}
	if err := in.Store.InsertCalls(ctx, calls); err != nil {
		return err
	}
	if err := in.Store.InsertSummaries(ctx, page.Map(changes, change.summary)); err != nil {
		return err
	}
	// A backfill changes no session, unless the release that wrote the unit took several for one.
	changes = slices.DeleteFunc(changes, func(c change) bool { return !live[c.unit.id] && len(c.unit.shares) == 0 })
	if err := in.announce(ctx, changes); err != nil {
		return err
	}
	return in.writeGraph(ctx, changes)
}

// announce tells the analyzer which sessions have changed. It must come after the summaries are stored, and before
// the units return to the cache: a batch that is repeated then loads them anew, and so announces them again.
func (in *Ingestor) announce(ctx context.Context, changes []change) error {
	var records []*kgo.Record
	seen := make(map[kafka.Session]bool, len(changes))
	for _, c := range changes {
		// The session that it was of until now has lost these events.
		for _, id := range []string{c.session, c.resolved.Summary.Session} {
			session := kafka.Session{Workspace: c.unit.id.Workspace, ID: id}
			if id != "" && !seen[session] {
				seen[session] = true
				records = append(records, session.Changed())
			}
		}
		c.session = strings.Clone(c.resolved.Summary.Session)
	}
	return in.produce(ctx, records...)
}
