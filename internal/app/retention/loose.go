package retention

import (
	"context"
	"slices"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/engine/tombstone"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/proto/pb"
)

// sweepLoose removes the events that only a parser can tie to the deletion: log records outside any trace that name
// their session in a runtime's own way, and a person's log records and data points outside any session that has a unit.
// They may share a bundle with those of others, which is then written anew.
func (j *job) sweepLoose(ctx context.Context) error {
	users, err := j.Keys(ctx, j.Store, tombstone.User)
	if err != nil || j.whole || j.Expiry {
		return err
	}
	doomed := map[uint64]bool{}
	for _, key := range slices.Concat(users, j.sessions) {
		doomed[key] = true
	}
	chain, facts := parsers.NewChain(parsers.Config{}, parsers.Builtin()), new(pb.Facts)
	var found []uint64
	isDoomed := func(e *event.Event) bool {
		chain.Parse(e, facts)
		if !doomed[tombstone.SessionKey(facts.Context.Session)] && !doomed[tombstone.UserKey(facts.Context.User)] {
			return false
		}
		found = append(found, tombstone.EventKey(e))
		return true
	}
	edit := func(b *pb.Bundle) []*pb.Bundle {
		if doomed[tombstone.SessionKey(b.Session)] {
			return []*pb.Bundle{b}
		}
		return bundle.Without(b, isDoomed)
	}
	loose := store.All(
		store.Where("workspace = ? AND "+store.NoTrace+" AND received < "+instant, j.Workspace, j.Cutoff.Seconds()),
		store.Where("? OR (session = '' AND signal = ?)", len(users) > 0, uint8(event.Log)))
	return j.rewriteBundles(ctx, loose, edit, func() error {
		return j.Add(ctx, j.Store, map[tombstone.Kind][]uint64{tombstone.Event: found})
	})
}
