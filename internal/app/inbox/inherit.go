package inbox

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// slack covers the ingestors' clocks and the time that their inserts take. Tidy finds what took longer.
const slack = time.Minute

// marksOf gives the marks that some sessions stand under.
func (in *Inbox) marksOf(ctx context.Context, workspace string, selected []*sessions.Whole) (map[string]marks, error) {
	if len(selected) == 0 {
		return nil, nil
	}
	found, err := in.storedMarks(ctx, workspace, selected)
	if err != nil {
		return nil, err
	}
	archiveHistory(found, selected)
	return found, nil
}

// storedMarks reads the marks of some sessions, with those that they inherit.
func (in *Inbox) storedMarks(
	ctx context.Context, workspace string, selected []*sessions.Whole,
) (map[string]marks, error) {
	ids, owners := make([]string, len(selected)), map[uint64]string{}
	for i, w := range selected {
		ids[i] = w.Session
		for _, unit := range w.Units {
			owners[store.UnitKey(unit.Unit)] = w.Session
		}
	}
	found, err := in.read(ctx, workspace, ids, slices.Collect(maps.Keys(owners))...)
	for id, all := range found {
		for _, m := range all {
			if m.anchor != 0 && owners[m.anchor] != id {
				if err := in.inheritRecent(ctx, workspace); err != nil {
					return nil, err
				}
				return in.read(ctx, workspace, ids)
			}
		}
	}
	return found, err
}

// inheritRecent looks at the units that were written since this process last looked.
func (in *Inbox) inheritRecent(ctx context.Context, workspace string) error {
	last, _ := in.inherited.Load(workspace)
	since, _ := last.(time.Time)
	return in.inherit(ctx, workspace, since)
}

// inherit moves the marks of retracted sessions to their successors. They keep their times, so of each thing the latest
// still wins, and any number of processes may do this at once.
func (in *Inbox) inherit(ctx context.Context, workspace string, since time.Time) error {
	begun, successors := time.Now(), map[string]string{}
	err := in.Store.Each(ctx, `SELECT DISTINCT m.session, u.successor FROM marks AS m JOIN (
			SELECT unit_key, argMax(session, revision) AS successor FROM units
			WHERE workspace = ? AND written >= fromUnixTimestamp64Milli(?) AND session != '' GROUP BY unit_key
		) AS u USING unit_key WHERE m.workspace = ? AND m.session_key != xxh3(u.successor)`,
		[]any{workspace, max(0, since.UnixMilli()), workspace}, func(rows driver.Rows) error {
			var id, successor string
			err := rows.Scan(&id, &successor)
			successors[id] = successor
			return err
		})
	if err == nil && len(successors) > 0 {
		err = in.move(ctx, workspace, successors)
	}
	if err == nil {
		in.inherited.Store(workspace, begun.Add(-slack))
	}
	return err
}

func (in *Inbox) move(ctx context.Context, workspace string, successors map[string]string) error {
	ids := slices.Collect(maps.Keys(successors))
	selected, err := in.Load(ctx, workspace, slices.AppendSeq(slices.Clone(ids), maps.Values(successors))...)
	if err != nil {
		return err
	}
	live := map[string]*sessions.Whole{}
	for _, w := range selected {
		live[w.Session] = w
	}
	found, err := in.read(ctx, workspace, ids)
	if err != nil {
		return err
	}
	var moved []mark
	for id, all := range found {
		// A session that only lost a unit keeps its marks, which get another anchor.
		heir := cmp.Or(live[id], live[successors[id]])
		for _, m := range all {
			if heir == nil || m.anchor == 0 || (heir.Session == id && m.anchor == heir.Anchor()) {
				continue
			}
			m.written++
			if heir.Session != id {
				moved = append(moved, mark{session: id, slot: m.slot, written: m.written})
			}
			m.session, m.anchor = heir.Session, heir.Anchor()
			moved = append(moved, m)
		}
	}
	return in.backdate(ctx, workspace, moved...)
}
