package retention

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/engine/tombstone"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/proto/pb"
)

// markPerson gives tombstones to what names a deleted person in the traces that are none of their sessions':
// those that hold no agent, and those of others. A summary has one user only, so the facts are read.
func (j *job) markPerson(ctx context.Context, users []uint64) error {
	if len(users) == 0 {
		return nil
	}
	found := map[tombstone.Target]bool{}
	where := store.Where("workspace = ? AND received < toDateTime(?)", j.Workspace, j.Cutoff.Seconds())
	if len(j.names) > 0 {
		where = store.All(where, store.Where("multiSearchAny(facts, ?)", j.names))
	}
	err := j.Store.EachStepWhere(ctx, "WHERE "+where.SQL, where.Args, func(batch *pb.UnitFacts) {
		if _, isTrace := facts.TraceOfUnit(batch.Unit); !isTrace {
			return
		}
		var last *pb.Context
		for _, f := range batch.Facts {
			if f.Context != last && slices.Contains(users, tombstone.UserKey(f.Context.User)) {
				// The strings borrow the whole row.
				found[tombstone.Target{Unit: strings.Clone(batch.Unit), User: strings.Clone(f.Context.User)}] = true
			}
			last = f.Context
		}
	})
	if err != nil {
		return err
	}
	// An expired trace has only its summary.
	err = j.inOldUnits(users, tombstone.UserKeySQL, func(units store.Condition) error {
		query := "SELECT unit, user FROM units FINAL WHERE session = '' AND length(unit) = 32 AND " + units.SQL
		return j.Store.Each(ctx, query, units.Args, func(rows driver.Rows) error {
			var t tombstone.Target
			err := rows.Scan(&t.Unit, &t.User)
			found[t] = true
			return err
		})
	})
	if err != nil {
		return err
	}
	whole, err := j.Keys(ctx, j.Store, tombstone.Trace)
	if err != nil {
		return err
	}
	slices.Sort(whole)
	maps.DeleteFunc(found, func(t tombstone.Target, _ bool) bool {
		_, gone := slices.BinarySearch(whole, store.UnitKey(t.Unit))
		return gone
	})
	for t := range found {
		if key := store.UnitKey(t.Unit); !j.ofSessions[key] {
			j.otherTraces[key] = true
		}
	}
	return j.addTargets(ctx, slices.Collect(maps.Keys(found)))
}
