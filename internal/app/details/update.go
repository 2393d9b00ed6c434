package details

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	// Of a unit with more events than largeUnit, only the start is read: firstBundles, or what fits in loadBytes.
	largeUnit, firstBundles = 5000, 200
	// One query reads up to so many events, and is split if they have more bytes.
	loadEvents, loadBytes = 20_000, 32 << 20
)

// update reads some units' events, and stores their rows. It gives back the units of which it found only a part.
// With final it looks at all of the table, and takes the events that it does not find to be gone for good.
func (x *Index) update(
	ctx context.Context, workspace string, units []store.UnitSummary, final bool,
) (read []Unit, incomplete []store.UnitSummary, err error) {
	r := reading{loader: x.loader, workspace: workspace, final: final, found: map[uint64]Unit{}}
	for _, some := range loads(units) {
		if err := r.read(ctx, some); err != nil {
			return nil, nil, err
		}
	}
	for _, u := range units {
		row := r.found[keyOf(u)]
		row.Key, row.Session, row.Start = keyOf(u), u.Session, u.Start
		if final {
			row.Events = u.Events
		}
		if row.Events < u.Events {
			incomplete = append(incomplete, u)
		}
		if row.Events > 0 {
			read = append(read, row)
		}
	}
	return read, incomplete, Save(ctx, x.loader.Store, workspace, read)
}

// loads groups units for a query each, in about the order of the table events. A large unit stands alone.
func loads(units []store.UnitSummary) (groups [][]store.UnitSummary) {
	rest := slices.SortedFunc(slices.Values(units), func(a, b store.UnitSummary) int {
		return cmp.Or(cmp.Compare(a.Service, b.Service), cmp.Compare(a.Unit, b.Unit))
	})
	for len(rest) > 0 {
		n, events := 1, rest[0].Events
		for n < len(rest) && max(rest[0].Events, rest[n].Events) <= largeUnit && events+rest[n].Events <= loadEvents {
			events += rest[n].Events
			n++
		}
		groups, rest = append(groups, rest[:n]), rest[n:]
	}
	return groups
}

// reading gathers the details of units, by their keys.
type reading struct {
	loader    sessions.Loader
	workspace string
	final     bool
	found     map[uint64]Unit
}

// read takes one query for all the units, or halves them if their events are too large for that.
func (r reading) read(ctx context.Context, units []store.UnitSummary) error {
	err := sessions.ErrTooLarge
	if units[0].Events <= largeUnit {
		err = r.readWhole(ctx, units)
	}
	if !errors.Is(err, sessions.ErrTooLarge) {
		return err
	}
	half := len(units) / 2
	if half == 0 {
		return r.readStart(ctx, units[0])
	}
	if err := r.read(ctx, units[:half]); err != nil {
		return err
	}
	return r.read(ctx, units[half:])
}

func (r reading) readWhole(ctx context.Context, units []store.UnitSummary) error {
	load := r.loader.Begin()
	defer load.Close()
	locations := locate(units)
	bundles, err := load.FetchSessions(ctx, r.workspace, locations, !r.final, loadBytes)
	if err != nil {
		return err
	}
	for session, own := range sessions.BySession(locations, bundles) {
		r.add(ctx, load, session, own)
	}
	return ctx.Err()
}

func (r reading) readStart(ctx context.Context, unit store.UnitSummary) error {
	load := r.loader.Begin()
	defer load.Close()
	at := locate([]store.UnitSummary{unit})[0]
	bundles, err := load.FetchFirst(ctx, r.workspace, at, firstBundles, loadBytes)
	if err != nil && !errors.Is(err, sessions.ErrTooLarge) {
		return err
	}
	isCut := err != nil || len(bundles) == firstBundles
	r.add(ctx, load, unit.Session, bundles)
	if isCut { // as much as will ever be read
		row := r.found[keyOf(unit)]
		row.Events = unit.Events
		r.found[keyOf(unit)] = row
	}
	return ctx.Err()
}

// add passes over a session that cannot be read, which then has no details and holds up no other.
func (r reading) add(ctx context.Context, load *sessions.Load, session string, bundles []*pb.Bundle) {
	defer func() { _ = recover() }()
	if load.BuildSession(ctx, session, bundles) != nil {
		return
	}
	for _, u := range Of(load.Conversation) {
		r.found[u.Key] = u
	}
}

// locate groups units by their sessions.
func locate(units []store.UnitSummary) (locations []sessions.Location) {
	byID := map[string]*sessions.Whole{}
	for _, u := range units {
		if byID[u.Session] == nil {
			byID[u.Session] = &sessions.Whole{Summary: u.Summary}
		}
		byID[u.Session].Units = append(byID[u.Session].Units, u)
	}
	for _, w := range byID {
		locations = append(locations, w.Location())
	}
	return locations
}
