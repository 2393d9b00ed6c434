package details

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"golang.org/x/time/rate"

	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/facts"
)

// ErrBehind says that some units have not been read yet, so a filter on details could miss their sessions.
var ErrBehind = errors.New("the titles and attributes of stored sessions are still being read")

const (
	// Lists may read so many events a second for their own sessions' details, and so many at once. Past that they go
	// without, which keeps them quick under heavy ingest.
	listEventsPerSecond, listEventsAtOnce = 1000, 30_000
	// overdueAfter is when the automatic analysis should long have read a unit.
	overdueAfter = 5 * time.Minute
	// unitsAtOnce bounds the summaries in memory.
	unitsAtOnce = 1000
	// maxShown bounds the attributes of a session whose units each have keys of their own.
	maxShown = 256
)

// Await returns once all the events that Kafka held at the call are in the store.
type Await func(context.Context) error

// Index keeps the table up to date, and reads it. It is safe for concurrent use.
type Index struct {
	loader     sessions.Loader
	log        *slog.Logger
	listBudget *rate.Limiter
	workspaces sync.Map // of *progress
	wake       ops.Wake
}

// NewIndex reaches no store.
func NewIndex(loader sessions.Loader, log *slog.Logger) *Index {
	return &Index{
		loader: loader, log: cmp.Or(log, slog.Default()), wake: ops.NewWake(),
		listBudget: rate.NewLimiter(listEventsPerSecond, listEventsAtOnce),
	}
}

// OfSessions gives the details of some sessions by their ids. It first reads the units that have changed, as far as
// the budget goes.
func (x *Index) OfSessions(
	ctx context.Context, workspace string, found []*sessions.Whole,
) (map[string]sessions.Details, error) {
	var units []store.UnitSummary
	for _, w := range found {
		units = append(units, w.Units...)
	}
	held, err := x.held(ctx, workspace, units)
	if err != nil {
		return nil, err
	}
	// Those that have no row at all come first.
	due := outdated(units, held)
	slices.SortStableFunc(due, func(a, b store.UnitSummary) int {
		return cmp.Compare(min(1, held[keyOf(a)].Events), min(1, held[keyOf(b)].Events))
	})
	due = slices.DeleteFunc(due, func(u store.UnitSummary) bool {
		return !x.listBudget.AllowN(time.Now(), int(min(u.Events, largeUnit)))
	})
	read, _, err := x.update(ctx, workspace, due, false)
	if err != nil && ctx.Err() == nil { // reading must not need a write, as on a full disk
		x.log.Warn("cannot update the titles and attributes of sessions", "workspace", workspace, "error", err)
	}
	for _, u := range read {
		held[u.Key] = u
	}
	byID := make(map[string]sessions.Details, len(found))
	for _, w := range found {
		byID[w.Session] = merge(w, held)
	}
	return byID, ctx.Err()
}

// merge takes each value from the earliest unit that has one.
func merge(w *sessions.Whole, held map[uint64]Unit) sessions.Details {
	d := sessions.Details{Attributes: map[string]string{}}
	for _, unit := range w.Units {
		row := held[keyOf(unit)]
		d.Title = cmp.Or(d.Title, row.Title)
		if len(d.Attributes) >= maxShown {
			continue
		}
		for key, value := range row.Attributes {
			d.Attributes[key] = cmp.Or(d.Attributes[key], value)
		}
	}
	return d
}

func keyOf(u store.UnitSummary) uint64 { return store.UnitKey(u.Unit) }

// held reads the rows of some units, by their keys.
func (x *Index) held(ctx context.Context, workspace string, units []store.UnitSummary) (map[uint64]Unit, error) {
	held := map[uint64]Unit{}
	const query = `SELECT unit_key, session, events, title, attributes FROM unit_details
		PREWHERE workspace = ? AND unit_key IN ? ORDER BY written`
	for keys := range slices.Chunk(page.Map(units, keyOf), store.KeysPerQuery) {
		err := x.loader.Store.Each(ctx, query, []any{workspace, keys}, func(rows driver.Rows) error {
			var u Unit
			err := rows.Scan(&u.Key, &u.Session, &u.Events, &u.Title, &u.Attributes)
			held[u.Key] = u
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return held, nil
}

// outdated picks the units whose rows are missing or behind.
func outdated(units []store.UnitSummary, held map[uint64]Unit) (due []store.UnitSummary) {
	for _, u := range units {
		row := held[keyOf(u)]
		isCurrent := row.Session == u.Session && row.Events == u.Events
		if !isCurrent && u.Session != "" && u.Events > 0 && !facts.IsExpiredUnit(u.Unit) {
			due = append(due, u)
		}
	}
	return due
}

// outdatedSQL is outdated for the units that were last written within some time. It gives a query with the columns
// unit_key, month, sender and name.
func outdatedSQL(workspace string, from, to time.Time) store.Condition {
	written := store.Where("workspace = ? AND written >= fromUnixTimestamp64Milli(toInt64(?))",
		workspace, max(0, from.UnixMilli()))
	return store.Format(`SELECT unit_key, toYYYYMM(last.5) AS month, last.4 AS sender, last.3 AS name
		FROM (SELECT unit_key, argMax((session_key, events, unit, service, written), (revision, written)) AS last
			FROM units WHERE %s GROUP BY unit_key) AS current
		LEFT JOIN (SELECT unit_key, session_key, events FROM unit_details FINAL
			WHERE %s AND unit_key IN (SELECT unit_key FROM units WHERE %s)) AS held USING unit_key
		WHERE last.1 != xxh3('') AND last.2 > 0 AND (last.1, last.2) != (held.session_key, held.events) AND %s`,
		written, store.Where("workspace = ?", workspace), written,
		store.Where("NOT startsWith(last.3, 'expired/') AND toUnixTimestamp64Milli(last.5) < ?", to.UnixMilli()))
}

// Fill reads the units that nothing else has: those of an earlier release, and those that are not analysed.
// With recent it does not leave the latest to the analysis. It also calls stored between two large reads.
// It takes only the units that were written since a time, and gives the time to go on from.
func (x *Index) Fill(ctx context.Context, since time.Time, recent bool, stored Await) (next time.Time, err error) {
	before := time.Now().Add(-overdueAfter)
	next = before.Add(-clockSlack)
	if recent {
		before = time.Now()
	}
	workspaces, err := x.loader.Store.WorkspacesWrittenSince(ctx, since)
	for _, workspace := range workspaces {
		pause := func(int) error { return stored(ctx) }
		_, failure := x.updateAll(ctx, workspace, pass{from: since, to: before, stored: stored, goOn: pause})
		err = errors.Join(err, failure)
	}
	if err != nil {
		return since, err
	}
	return next, nil
}

// Progress counts the units that Fill has yet to read, and if there are any, all units.
func Progress(ctx context.Context, s *store.Store, workspace string) (remaining, total uint64, err error) {
	own := store.Where("workspace = ?", workspace)
	overdue := store.Where("toUnixTimestamp64Milli(written) < ?", time.Now().Add(-overdueAfter).UnixMilli())
	query := store.Format(`SELECT count() FROM (
		SELECT argMax(session != '' AND events > 0 AND NOT startsWith(unit, 'expired/') AND %s, (revision, written)) AS due
		FROM units WHERE %s AND unit_key NOT IN (SELECT unit_key FROM unit_details WHERE %s) GROUP BY unit_key)
		WHERE due`, overdue, own, own)
	if err = s.Conn().QueryRow(ctx, query.SQL, query.Args...).Scan(&remaining); err == nil && remaining > 0 {
		err = s.Conn().QueryRow(ctx, "SELECT uniqExact(unit_key) FROM units WHERE "+own.SQL, own.Args...).Scan(&total)
	}
	return remaining, total, err
}

// pass is one reading of the outdated units that were last written within some time.
type pass struct {
	from, to time.Time
	stored   Await
	// lag spares waiting for the events of the units that were written within so long. They stay outdated.
	lag time.Duration
	// goOn is called between two reads. Its error ends the pass.
	goOn func(left int) error
}

// updateAll makes a pass, and counts the events of its units.
func (x *Index) updateAll(ctx context.Context, workspace string, p pass) (events int64, err error) {
	// Within a month this is about the order of the table events, so that one read's rows lie together.
	query := store.Format("SELECT unit_key FROM (%s) ORDER BY month DESC, sender, name",
		outdatedSQL(workspace, p.from, p.to))
	keys, err := store.Column[uint64](ctx, x.loader.Store, query.SQL, query.Args...)
	if err != nil {
		return events, err
	}
	done := 0
	for some := range slices.Chunk(keys, unitsAtOnce) {
		units, err := x.loader.Store.Summaries(ctx, workspace, some)
		if err != nil {
			return events, err
		}
		held, err := x.held(ctx, workspace, units) // another process may have read them meanwhile
		if err != nil {
			return events, err
		}
		for _, load := range loads(outdated(units, held)) {
			if done > 0 {
				if err := p.goOn(len(keys) - done); err != nil {
					return events, err
				}
			}
			if err := x.updateWhole(ctx, workspace, load, p); err != nil {
				return events, err
			}
			done += len(load)
			for _, u := range load {
				events += min(u.Events, largeUnit)
			}
		}
	}
	return events, nil
}

// updateWhole is update that leaves no unit incomplete.
func (x *Index) updateWhole(ctx context.Context, workspace string, units []store.UnitSummary, p pass) error {
	begun := time.Now()
	_, incomplete, err := x.update(ctx, workspace, units, false)
	if p.lag > 0 {
		incomplete = slices.DeleteFunc(incomplete, func(u store.UnitSummary) bool { return begun.Sub(u.Written) < p.lag })
	}
	if err != nil || len(incomplete) == 0 {
		return err
	}
	// A summary may be stored before its events are.
	if err := p.stored(ctx); err != nil {
		return fmt.Errorf("%w: the pipeline has a backlog", ErrBehind)
	}
	_, _, err = x.update(ctx, workspace, incomplete, true)
	return err
}
