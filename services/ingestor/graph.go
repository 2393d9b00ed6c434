package ingestor

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/engine/graph"
)

const (
	// A batch waits this long for the graph, and so much longer for each event of its units.
	graphPatience    = 2 * time.Second
	patiencePerEvent = 50 * time.Microsecond
	// restFactor times what a failed write took must pass before the next, so a slow graph costs a tenth of the time.
	restFactor = 10
	// A new graph takes memory at once, so the bound is also applied after so many workspaces of a batch.
	workspacesPerTrim = 8
)

// graphGap is what the consume loop has left out of the graph, for the repair to write.
type graphGap struct {
	mu sync.Mutex
	// open says that the loop passes the graph over. It lasts until the graph answers again, and at least until rest.
	open bool
	rest time.Time
	// first and last are when writes were left out for which no repair has been asked yet.
	first, last time.Time
}

// tryGraph does a write to the graph unless that is away or slow. It fails only when ctx ends.
func (in *Ingestor) tryGraph(ctx context.Context, events int64, write func(context.Context) error) error {
	gap, begun := &in.gap, time.Now()
	gap.mu.Lock()
	open := gap.open
	gap.mu.Unlock()
	if !open {
		limited, cancel := context.WithTimeout(ctx, in.patience+time.Duration(events)*patiencePerEvent)
		defer cancel()
		err := write(limited)
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return err
		}
		in.log.Warn("FalkorDB is away or slow; going on without the graph, which will catch up", "error", err)
	}

	gap.mu.Lock()
	defer gap.mu.Unlock()
	gap.last = time.Now()
	if gap.first.IsZero() {
		gap.first = begun
	}
	if !open {
		gap.open, gap.rest = true, gap.last.Add(restFactor*gap.last.Sub(begun))
	}
	return nil
}

// reportGap asks for a repair of what was left out. The offsets alone would not show it if a batch came twice.
func (in *Ingestor) reportGap(ctx context.Context) error {
	gap := &in.gap
	gap.mu.Lock()
	first, last := gap.first, gap.last
	gap.mu.Unlock()
	if first.IsZero() {
		return nil
	}
	if err := in.Graph.RequestRepair(ctx, first); err != nil {
		return err
	}
	gap.mu.Lock()
	defer gap.mu.Unlock()
	if gap.last.Equal(last) {
		gap.first = time.Time{}
	}
	return nil
}

// resume lets the loop write again, if it has rested.
func (gap *graphGap) resume() {
	gap.mu.Lock()
	defer gap.mu.Unlock()
	gap.open = gap.open && time.Now().Before(gap.rest)
}

func (in *Ingestor) writeGraph(ctx context.Context, changes []change) error {
	byWorkspace := map[string][]graph.Unit{}
	var events int64
	for _, c := range changes {
		workspace := c.unit.id.Workspace
		byWorkspace[workspace] = append(byWorkspace[workspace], graph.Unit{Resolved: c.resolved, Ledger: &c.ledger})
		events += c.resolved.Summary.Events
	}
	return in.tryGraph(ctx, events, func(ctx context.Context) error {
		written := 0
		for workspace, units := range byWorkspace {
			err := in.Graph.Write(ctx, workspace, units)
			written++
			if err == nil && written%workspacesPerTrim == 0 {
				err = in.trim(ctx)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// advanceGraph moves the watermark past a poll. While it stays behind, the status is not idle.
func (in *Ingestor) advanceGraph(ctx context.Context, records []*kgo.Record, begun time.Time) error {
	return in.tryGraph(ctx, 0, func(ctx context.Context) error {
		if err := in.reportGap(ctx); err != nil {
			return err
		}
		return in.Graph.Advance(ctx, spansOf(records), begun)
	})
}

// spansOf gives the offsets that the records cover. Each partition's come in order.
func spansOf(records []*kgo.Record) []graph.Span {
	spans := map[int32]graph.Span{}
	for _, r := range records {
		span, seen := spans[r.Partition]
		if !seen {
			span = graph.Span{Partition: r.Partition, First: r.Offset}
		}
		span.Next = r.Offset + 1
		spans[r.Partition] = span
	}
	return slices.Collect(maps.Values(spans))
}
