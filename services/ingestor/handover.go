package ingestor

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/proto/pb"
)

// handover tracks the units that this process may have written after its partitions went to another, as when it was
// frozen in mid-batch. Calls are written as differences, so the new owner would never retract such a late row.
type handover struct {
	mu sync.Mutex
	// uncommitted are the units of the batch in hand, and doubtful those that their owner is yet to be told of.
	uncommitted, doubtful unitKeys
}

// unitKeys is a set of units' keys, with their workspaces.
type unitKeys map[unitKey]bool

type unitKey struct {
	workspace string
	key       uint64
}

func newHandover() *handover { return &handover{uncommitted: unitKeys{}, doubtful: unitKeys{}} }

func (h *handover) writing(batches []*pb.UnitFacts) {
	h.mu.Lock()
	defer h.mu.Unlock()
	workspace := ""
	for _, batch := range batches {
		if batch.Workspace != workspace {
			workspace = strings.Clone(batch.Workspace) // the record's memory is used again
		}
		h.uncommitted[unitKey{workspace, store.UnitKey(batch.Unit)}] = true
	}
}

func (h *handover) committed() {
	h.mu.Lock()
	defer h.mu.Unlock()
	clear(h.uncommitted)
}

func (h *handover) doubt(units unitKeys) {
	h.mu.Lock()
	defer h.mu.Unlock()
	maps.Copy(h.doubtful, units)
}

func (h *handover) take(from *unitKeys) (taken unitKeys) {
	h.mu.Lock()
	defer h.mu.Unlock()
	taken, *from = *from, unitKeys{}
	return taken
}

// revoked drops what only the owner of a unit can rely on.
func (in *Ingestor) revoked() {
	in.cache.clear()
	in.handover.doubt(in.handover.take(&in.handover.uncommitted))
}

// handOver has the owner of each doubtful unit load it anew, which brings its calls in line.
func (in *Ingestor) handOver(ctx context.Context, produce func(context.Context, ...*kgo.Record) error) error {
	doubtful := in.handover.take(&in.handover.doubtful)
	byWorkspace := map[string][]uint64{}
	for u := range doubtful {
		byWorkspace[u.workspace] = append(byWorkspace[u.workspace], u.key)
	}
	for workspace, keys := range byWorkspace {
		for page := range slices.Chunk(keys, backfillPage) {
			records, err := in.repeatFacts(ctx, workspace, page, "true")
			if err == nil {
				err = produce(ctx, records...)
			}
			if err != nil {
				in.handover.doubt(doubtful)
				return err
			}
		}
	}
	return nil
}
