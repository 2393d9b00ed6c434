package retention

import (
	"context"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/engine/tombstone"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/proto/pb"
)

// sweepLoose removes the events that only a parser can tie to the deletion: log records outside any trace that name their
// session in a runtime's own way, and a person's log records and data points outside any session that has a unit.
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
	const loose = "workspace = ? AND " + store.NoTrace + " AND received < " + instant
	chain, facts := parsers.NewChain(parsers.Config{}, parsers.Builtin()), new(pb.Facts)
	found := map[tombstone.Kind][]uint64{}
	var rows []uint64
	var rest []*pb.Bundle
	err = j.Store.EachBundleWhere(ctx, "PREWHERE "+loose+" AND (? OR (session = '' AND signal = ?)) SETTINGS max_block_size = 32",
		[]any{j.Workspace, j.Cutoff.Seconds(), len(users) > 0, uint8(event.Log)}, func(b *pb.Bundle) error {
			if doomed[tombstone.SessionKey(b.Session)] {
				return nil
			}
			left := bundle.Without(b, func(e *event.Event) bool {
				chain.Parse(e, facts)
				if !doomed[tombstone.SessionKey(facts.Context.Session)] && !doomed[tombstone.UserKey(facts.Context.User)] {
					return false
				}
				found[tombstone.Event] = append(found[tombstone.Event], tombstone.EventKey(e))
				return true
			})
			if len(left) == 0 || left[0] != b {
				rows, rest = append(rows, xxh3.Hash(slices.Concat(b.Refs, b.Binary, b.Opaque, b.Text))), append(rest, left...)
			}
			return nil
		})
	if err == nil {
		err = j.Add(ctx, j.Store, found)
	}
	if err == nil { // in this order a crash leaves repeats, which readers drop
		err = j.Store.InsertBundles(ctx, rest)
	}
	for some := range slices.Chunk(rows, store.KeysPerQuery) {
		if err == nil {
			err = j.remove(ctx, "events", loose+" AND xxh3(concat(refs, `binary`, opaque, text)) IN ?", j.Workspace, j.Cutoff.Seconds(), some)
		}
	}
	return err
}
