package totals

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/engine/store"
)

const (
	// batchSessions bounds what one changed session makes stale, and what one query adds up.
	batchSessions = 20_000
	// openPieces is how many batches the present hour may have before they are joined.
	openPieces = 8
	auditEvery = time.Hour
)

// round makes a workspace's next state.
type round struct {
	view
	store *store.Store
	now   time.Time
	// quiet is the time before which a session's units must all have been written.
	quiet time.Time
	// kept are the batches that stay.
	kept     []batch
	auditing bool
	// waiting is the id of the next state's Waiting. The ids of the new batches follow it.
	waiting uint64
}

// update does nothing if all batches are sound, and there are fewer than least units to add.
func update(ctx context.Context, s *store.Store, workspace string, now, quiet time.Time, least uint64) error {
	v, err := look(ctx, s, workspace)
	if err != nil || v.sweeping {
		return err
	}
	r := &round{view: v, store: s, now: now, quiet: quiet, auditing: !v.holds() || now.Sub(v.Audited) >= auditEvery}
	r.waiting = (v.Generation+1)<<generationShift | rand.Uint64N(1<<(generationShift-roundShift))<<roundShift
	dropped, err := r.unsound(ctx)
	if err != nil {
		return err
	}
	r.kept = without(v.Batches, dropped)
	adding, units, err := r.periodsToAdd(ctx)
	if err != nil {
		return err
	}
	if units < least && len(dropped) == 0 && (!r.auditing || v.Generation == 0) {
		return nil
	}
	r.joinPieces(adding)
	next, err := r.add(ctx)
	won := false
	if err == nil {
		won, err = r.commit(ctx, next)
		if err != nil {
			return err // the state may be stored all the same
		}
	}
	if !won {
		return errors.Join(err, remove(ctx, s, r.own(), r.made()))
	}
	if !r.auditing {
		return nil
	}
	// No later state can have the others: a round that began before this one ended will lose.
	return remove(ctx, s, r.own(), store.Format("%s AND NOT %s",
		store.Where("batch < ?", (v.Generation+2)<<generationShift), among(append(idsOf(next.Batches), next.Waiting))))
}

// unsound lists the batches that cannot stay.
func (r *round) unsound(ctx context.Context) ([]uint64, error) {
	if len(r.Batches) == 0 {
		return nil, nil
	}
	if r.auditing {
		return r.audit(ctx, r.store)
	}
	return r.stale(ctx, r.store)
}

// sessions is a query for the sessions that no kept batch holds.
func (r *round) sessions() store.Condition {
	units := store.Format("unit_key IN (%s)", r.unsettled(among(idsOf(without(r.Batches, idsOf(r.kept))))))
	if r.auditing {
		units = store.Format("unit_key NOT IN (SELECT unit_key FROM total_units WHERE %s AND %s)", r.own(), among(idsOf(r.kept)))
	}
	return store.Format(`WITH arrayFilter((hour, kind) -> kind != 'claim', uses.hour, uses.kind) AS hours
		SELECT session_key, groupArray((unit_key, `+version+`, %s)) AS members, arrayAll(unit -> unit.3, members) AS quiet,
			min(least(arrayMin(hours), intDiv(started, 3600000000000) * 3600)) AS first_hour,
			max(greatest(arrayMax(hours), intDiv(greatest(ended, evaluated), 3600000000000) * 3600)) AS last_hour, %s AS period
		FROM units FINAL PREWHERE %s AND %s WHERE `+hasSteps+` GROUP BY session_key`,
		store.Where("written < fromUnixTimestamp64Milli(?)", r.quiet.UnixMilli()),
		store.Where("last_hour - if(last_hour >= ? AND last_hour < ?, 0, positiveModulo(last_hour, 86400))", r.today(), r.today()+day),
		r.own(), units)
}

func (r *round) today() int64 { return floor(r.now.Unix(), day) }

// periodOf repeats the SQL of sessions. Today's batches are hourly, since its sessions are the likeliest to go on.
func (r *round) periodOf(b batch) int64 {
	if floor(b.Last, day) == r.today() {
		return b.Last
	}
	return floor(b.Last, day)
}

// periodsToAdd gives the periods in which quiet sessions ended, and counts their units.
func (r *round) periodsToAdd(ctx context.Context) (periods map[int64]bool, units uint64, err error) {
	periods = map[int64]bool{}
	query := store.Format("SELECT period, sum(length(members)) FROM (%s) WHERE quiet GROUP BY period", r.sessions())
	err = r.store.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error {
		var period int64
		var count uint64
		err := rows.Scan(&period, &count)
		periods[period] = true
		units += count
		return err
	})
	return periods, units, err
}

// joinPieces gives up the small batches of each period that would have too many, so that they are added up anew as one.
func (r *round) joinPieces(adding map[int64]bool) {
	pieces := map[int64][]uint64{}
	for _, b := range r.kept {
		if b.Sessions < batchSessions/2 {
			pieces[r.periodOf(b)] = append(pieces[r.periodOf(b)], b.ID)
		}
	}
	for period, ids := range pieces {
		count, most := len(ids), 1
		if adding[period] {
			count++
		}
		if period == floor(r.now.Unix(), hour) {
			most = openPieces
		}
		if count > most {
			r.kept = without(r.kept, ids)
		}
	}
}

// made is a condition for the batches of this round.
func (r *round) made() store.Condition {
	return store.Where("batch >= ? AND batch < ?", r.waiting, r.waiting+1<<roundShift)
}

// add makes the new batches.
func (r *round) add(ctx context.Context) (state, error) {
	next := state{Since: r.quiet, Batches: r.kept, Waiting: r.waiting, Removals: r.removals, Audited: r.Audited}
	if r.auditing {
		next.Audited = r.now
	}
	err := write(ctx, r.store, store.Format(`INSERT INTO total_units
		SELECT %s + if(quiet, number, 0), first_hour, last_hour, session_key, unit.1, unit.2 FROM (
			SELECT *, dense_rank() OVER (ORDER BY period, slice) AS number FROM (
				SELECT *, intDiv(row_number() OVER (PARTITION BY quiet, period ORDER BY last_hour) - 1, %s) AS slice FROM (%s)))
		ARRAY JOIN members AS unit WHERE unit.3`,
		store.Where("?, toUInt64(?)", r.workspace, r.waiting), store.Where("?", batchSessions), r.sessions()))
	if err != nil {
		return next, err
	}
	added, err := r.listed(ctx)
	if err != nil {
		return next, err
	}
	for rest := added; len(rest) > 0; {
		n, sessions := 1, rest[0].Sessions
		for n < len(rest) && sessions+rest[n].Sessions <= batchSessions {
			sessions += rest[n].Sessions
			n++
		}
		if err := build(ctx, r.store, r.view, idsOf(rest[:n])); err != nil {
			return next, err
		}
		rest = rest[n:]
	}
	rows, err := r.rows(ctx, r.store, idsOf(added))
	for i := range added {
		added[i].Rows = rows[added[i].ID]
	}
	next.Batches = slices.Concat(r.kept, added)
	return next, err
}

// listed gives the batches that this round has put in total_units.
func (r *round) listed(ctx context.Context) (added []batch, err error) {
	query := store.Format(`SELECT batch, min(first_hour), max(last_hour), uniqExact(session_key) FROM total_units
		WHERE %s AND %s AND NOT %s GROUP BY batch ORDER BY batch`, r.own(), r.made(), among([]uint64{r.waiting}))
	err = r.store.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error {
		var b batch
		err := rows.Scan(&b.ID, &b.First, &b.Last, &b.Sessions)
		added = append(added, b)
		return err
	})
	return added, err
}

// commit reports false if the round was overtaken by another, or by a deletion.
func (r *round) commit(ctx context.Context, next state) (bool, error) {
	now, err := look(ctx, r.store, r.workspace)
	if err != nil || now.Token != r.Token || now.removals != r.removals || now.sweeping {
		return false, err
	}
	return r.replace(ctx, r.store, next)
}
