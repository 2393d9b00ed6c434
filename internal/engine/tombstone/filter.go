package tombstone

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/engine/store"
)

// Notice is how long a Filter may take to learn of a deletion.
const Notice = 500 * time.Millisecond

// ForGood is the cutoff of traces and events.
const ForGood = Cutoff(math.MaxUint64)

// Filter takes what is deleted out of what a stage is about to store. It is safe for concurrent use.
// Where nothing was ever deleted, it costs one small query per Notice. It holds no tombstones, however many there are.
type Filter struct {
	Store *store.Store

	mu     sync.Mutex
	read   time.Time
	latest map[string]Cutoff
}

// workspaces gives the latest cutoff of each workspace that has one.
func (f *Filter) workspaces(ctx context.Context) (map[string]Cutoff, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := time.Now()
	if now.Sub(f.read) < Notice {
		return f.latest, nil
	}
	latest := map[string]Cutoff{}
	err := f.Store.Each(ctx, "SELECT workspace, max(cutoff) FROM deletions GROUP BY workspace", nil,
		func(rows driver.Rows) error {
			var workspace string
			var cutoff uint64
			err := rows.Scan(&workspace, &cutoff)
			latest[workspace] = Cutoff(cutoff)
			return err
		})
	if err == nil {
		f.read, f.latest = now, latest
	}
	return latest, err
}

type place struct {
	workspace string
	key       uint64
}

// cutoffs holds the places to look up, and then the latest cutoff at each.
type cutoffs map[place]Cutoff

func (c cutoffs) want(workspace string, keys ...uint64) {
	for _, key := range keys {
		c[place{workspace, key}] = 0
	}
}

func (c cutoffs) of(workspace string, keys ...uint64) (latest Cutoff) {
	for _, key := range keys {
		latest = max(latest, c[place{workspace, key}])
	}
	return latest
}

// lookUp fills c from the tombstones that meet an SQL condition.
func (f *Filter) lookUp(ctx context.Context, c cutoffs, condition string) error {
	for some := range slices.Chunk(slices.Collect(maps.Keys(c)), store.KeysPerQuery) {
		workspaces, keys := map[string]bool{}, make([]uint64, len(some))
		for i, p := range some {
			workspaces[p.workspace], keys[i] = true, p.key
		}
		err := f.Store.Each(ctx, "SELECT workspace, key, kind IN ('trace', 'event'), cutoff FROM tombstones WHERE "+
			"workspace IN ? AND key IN ? AND "+condition,
			[]any{slices.Collect(maps.Keys(workspaces)), keys}, func(rows driver.Rows) error {
				var p place
				var lasting bool
				var cutoff uint64
				err := rows.Scan(&p.workspace, &p.key, &lasting, &cutoff)
				c[p] = max(c[p], Cutoff(cutoff))
				if lasting {
					c[p] = ForGood
				}
				return err
			})
		if err != nil {
			return err
		}
	}
	return nil
}
