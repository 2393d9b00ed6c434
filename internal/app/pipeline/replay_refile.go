package pipeline

import (
	"context"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// refiler stores events again that lie under another trace or session than they would be given today, where neither
// a reader nor a deletion would find them.
type refiler struct {
	copies []*pb.Bundle
	// replaced are removed last, so that a replay which follows an interrupted one still learns where their facts were.
	replaced []store.BundleID
}

func isMisfiled(b *pb.Bundle, e *event.Event) bool {
	return e.TraceID != event.TraceIDOf(b.TraceId) || e.Session() != b.Session
}

// keyAsFiled is the key that an event's facts had under the bundle's trace.
func keyAsFiled(b *pb.Bundle, f *pb.Facts) uint64 {
	return resolve.EventKey(&pb.Facts{EventId: f.EventId, IsLog: f.IsLog, Context: &pb.Context{TraceId: b.TraceId}})
}

func (r *refiler) add(b *pb.Bundle) error {
	events, err := bundle.Events(b)
	if err != nil {
		return err
	}
	var builder bundle.Builder
	for _, e := range events {
		builder.AddEdited(b.Workspace, b.Received, e) // it may have been masked since it got its id
	}
	builder.Flush(func(packed *pb.Bundle) { r.copies = append(r.copies, packed.CloneVT()) })
	r.replaced = append(r.replaced, store.BundleIDOf(b))
	return nil
}

func (r *refiler) flush(ctx context.Context, to *store.Store) error {
	if len(r.copies) == 0 {
		return nil
	}
	copies := r.copies
	r.copies = nil
	return to.InsertBundles(ctx, copies)
}
