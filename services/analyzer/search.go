package analyzer

import (
	"context"
	"errors"
	"time"

	"github.com/synapsee/synapsee/internal/app/retention"
	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/internal/engine/kafka"
)

// The changed topic does not name every session that lacks a record: not those that were stored before there was
// such a topic, or while analysis was off, nor those whose records Kafka has deleted. So the store is searched when a
// partition comes. In a rolling upgrade some ingestors go on for a while without announcing, so the search is repeated
// after firstSearchGap, then twice as long each time, up to lastSearchGap.
const firstSearchGap, lastSearchGap = time.Minute, 12 * time.Hour

type searchSchedule struct {
	next time.Time
	gap  time.Duration
}

func (a *Analyzer) searchIfDue(ctx context.Context) error {
	if err := ops.Sleep(ctx, linger); err != nil { // partitions come one by one
		return err
	}
	partitions, unsearched := a.queue.assignments()
	if len(partitions) == 0 || !unsearched && time.Now().Before(a.search.next) {
		return nil
	}
	if err := a.searchPartitions(ctx, partitions); err != nil {
		return err
	}
	a.queue.markSearched(partitions)
	a.search.gap = min(2*a.search.gap, lastSearchGap)
	if unsearched {
		a.search.gap = firstSearchGap
	}
	a.search.next = time.Now().Add(a.search.gap)
	return nil
}

// searchPartitions queues their sessions that have no record of all their events, as fast as there is room.
func (a *Analyzer) searchPartitions(ctx context.Context, partitions map[int32]*assignment) error {
	partitionOf, err := a.Admin.ChangedPartitioner(ctx)
	if err != nil {
		return err
	}
	workspaces, err := a.App.Store.WorkspacesWrittenSince(ctx, time.Time{})
	for _, workspace := range workspaces {
		err = errors.Join(err, a.searchWorkspace(ctx, workspace, func(id string) error {
			session := kafka.Session{Workspace: workspace, ID: id}
			partition := partitionOf(session)
			for partitions[partition] != nil && !a.queue.found(session, partition, time.Now()) {
				if err := ops.Sleep(ctx, linger); err != nil {
					return err
				}
			}
			return nil
		}))
	}
	return err
}

func (a *Analyzer) searchWorkspace(ctx context.Context, workspace string, visit func(id string) error) error {
	// An older session has no events left, or had a record that must not come back.
	since, err := retention.SettingsTable{Store: a.App.Store}.AllKeptSince(ctx, workspace, time.Now())
	if err != nil {
		return err
	}
	return a.App.Records.EachUnanalysed(ctx, workspace, since, visit)
}
