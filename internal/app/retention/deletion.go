// Package retention removes sessions, people and workspaces from both stores, on request or by age.
//
// A deletion is first written down as tombstones, which keep its data from being stored again. All that follows goes by
// those alone and is safe to repeat, so any process can finish what another began. Tables are found by their columns:
// one with `workspace` is emptied of a deleted workspace, and one with `session` too of a deleted session.
package retention

import (
	"context"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/engine/tombstone"
	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// patience is how long a call waits for the pipeline. What arrives later is stopped by the tombstones.
const patience = 5 * time.Second

// Deleter is safe for concurrent use.
type Deleter struct {
	Store *store.Store
	Graph *graph.DB
	Kafka *kafka.Admin
	// Swept, if set, removes what is kept outside the stores, once they are rid of a deletion's data.
	Swept func(ctx context.Context, workspace string) error
}

// Sessions deletes sessions, by the runtime's own ids. No reader sees them once it returns, which takes a second or
// two.
func (d Deleter) Sessions(ctx context.Context, workspace string, ids ...string) (apitypes.Deleted, error) {
	return (&job{Deleter: d}).delete(ctx, workspace, tombstone.Session, page.Map(ids, tombstone.SessionKey)...)
}

// User deletes every session in which a person took part, under any of their names, and all other events that
// name them.
func (d Deleter) User(ctx context.Context, workspace string, names ...string) (apitypes.Deleted, error) {
	j := &job{Deleter: d, names: page.Map(names, event.Clip)}
	return j.delete(ctx, workspace, tombstone.User, page.Map(j.names, tombstone.UserKey)...)
}

// Everything deletes all that a workspace holds, but for its keys and its audit log.
func (d Deleter) Everything(ctx context.Context, workspace string) (apitypes.Deleted, error) {
	return (&job{Deleter: d}).delete(ctx, workspace, tombstone.Workspace, 0)
}

func (j *job) delete(
	ctx context.Context, workspace string, kind tombstone.Kind, keys ...uint64,
) (apitypes.Deleted, error) {
	// The cutoff lies ahead, so that the stages know of the deletion before they meet any new activity.
	cutoff := tombstone.NewCutoff(time.Now().Add(tombstone.Notice + 1100*time.Millisecond))
	j.Deletion = tombstone.Deletion{Workspace: workspace, Cutoff: cutoff}
	if err := j.Begin(ctx, j.Store, map[tombstone.Kind][]uint64{kind: keys}); err != nil {
		return apitypes.Deleted{}, err
	}
	// What is known already must not slip in again while the rest arrives.
	if err := j.mark(ctx); err != nil {
		return apitypes.Deleted{}, err
	}
	sessions, err := j.count(ctx)
	if err != nil {
		return apitypes.Deleted{}, err
	}
	time.Sleep(time.Until(cutoff.Time()))
	talks, err := j.hide(ctx)
	return apitypes.Deleted{
		Sessions: sessions, Traces: len(j.otherTraces), Talks: talks, Cutoff: cutoff.Time().UTC(), Pending: j.behind,
	}, err
}

// job is the work on one deletion.
type job struct {
	Deleter
	tombstone.Deletion
	// names are those of a deleted person, which only the first process knows. They make the search quicker.
	names []string
	// behind says that the pipeline has not caught up when it was waited for.
	behind bool

	// What mark found.
	whole            bool
	sessions, traces []uint64
	// partial holds the unit keys of the traces that it takes only some sessions from.
	partial []uint64
	// ofSessions and otherTraces hold the unit keys of the sessions' traces, and of the others that name the person.
	ofSessions, otherTraces map[uint64]bool
}

// hide takes a deletion to the stage Hidden, and gives the number of talks that went with it.
func (j *job) hide(ctx context.Context) (talks int, err error) {
	j.catchUp(ctx)
	if err := j.sweep(ctx); err != nil {
		return 0, err
	}
	if talks, err = j.deleteTalks(ctx, time.Now()); err != nil {
		return 0, err
	}
	if j.Swept != nil && !j.Expiry {
		if err := j.Swept(ctx, j.Workspace); err != nil {
			return 0, err
		}
	}
	return talks, j.Reach(ctx, j.Store, tombstone.Hidden)
}

// catchUp waits a while for the pipeline. One that is further behind is left to the tombstones.
func (j *job) catchUp(ctx context.Context) {
	waiting, giveUp := context.WithTimeout(ctx, patience)
	defer giveUp()
	j.behind = j.Kafka.CatchUp(waiting) != nil || j.behind
}

// count gives the number of sessions that readers see now and will lose.
func (j *job) count(ctx context.Context) (sessions int, err error) {
	err = j.inScope(j.sessions, tombstone.SessionKeySQL, func(scope string, args ...any) error {
		var n uint64
		err := j.Store.Conn().QueryRow(ctx,
			"SELECT uniqExact(session) FROM units FINAL WHERE active AND session != '' AND "+scope, args...).Scan(&n)
		sessions += int(n)
		return err
	})
	return sessions, err
}
