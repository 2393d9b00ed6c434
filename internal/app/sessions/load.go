package sessions

import (
	"context"
	"errors"
	"fmt"

	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/proto/pb"
)

var (
	// ErrNoEvents says that the store has no event of a session or trace.
	ErrNoEvents = errors.New("no events found")
	// ErrTooLarge says that some events cannot be held at once.
	ErrTooLarge = errors.New("the events are too large to read at once")
	// ErrUnreadable says that stored events are damaged.
	ErrUnreadable = errors.New("the events cannot be read")
)

const (
	// maxLoadBytes is the most memory for one Conversation: a trace of about a million events.
	maxLoadBytes = 2 << 30
	// keptBytes spares all but a long session a second unpacking.
	keptBytes = 8 << 20
	// eventBytes is what an event takes besides its content: its facts, its span and its step.
	eventBytes = 2 << 10
	// unpackingCopies is how often the largest bundle stands in memory while it is read.
	unpackingCopies = 3
)

// queries bounds the connections that loads hold while they wait for memory.
var queries = make(chan struct{}, 12)

// Loader is the one way from stored events to a Conversation. It is safe for concurrent use.
type Loader struct {
	Store   *store.Store
	Parsers parsers.Config
}

// Load is a Conversation with its share of the memory that all of a process's readers have. It waits for more as it
// needs it. Close it, and do not begin another before that.
type Load struct {
	// Conversation is nil until it is built.
	*conversation.Conversation

	builder *conversation.Builder
	store   *store.Store
	share   share
	// fetched is the size of the packed events. unpacked is that of the Builder's, and largest of any one bundle's.
	fetched, events, unpacked, largest int
}

// Begin starts a Load, for a caller that picks the bundles itself.
func (l Loader) Begin() *Load {
	builder := conversation.NewBuilder(l.Parsers)
	builder.KeepBytes = keptBytes
	return &Load{builder: builder, store: l.Store, share: share{budget: readers}}
}

// Close gives the memory back to other readers. It may be called again, and while the Load is in use.
func (d *Load) Close() { d.share.release() }

func (d *Load) size() int {
	cached := min(d.unpacked, keptBytes+conversation.RecentBytes)
	return d.fetched + d.events*eventBytes + cached + d.largest*unpackingCopies
}

// Fetch gives the bundles that a query visits. Past maxBytes it gives ErrTooLarge, with those so far.
func (d *Load) Fetch(
	ctx context.Context, maxBytes int, query func(visit func(*pb.Bundle) error) error,
) (bundles []*pb.Bundle, err error) {
	if !d.share.isOverdrawn() { // the others may be waiting for this one
		select {
		case queries <- struct{}{}:
			defer func() { <-queries }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	size := 0
	err = query(func(b *pb.Bundle) error {
		size += b.SizeVT()
		d.fetched += b.SizeVT()
		d.share.growTo(d.size())
		bundles = append(bundles, b)
		if size > maxBytes {
			return ErrTooLarge
		}
		return nil
	})
	return bundles, err
}

func (d *Load) add(ctx context.Context, bundles []*pb.Bundle) error {
	inBundle := 0
	d.builder.Parsed = func(e *event.Event, _ *pb.Facts) {
		inBundle += len(e.OTLP)
		d.events, d.unpacked, d.largest = d.events+1, d.unpacked+len(e.OTLP), max(d.largest, inBundle)
		d.share.growTo(d.size())
	}
	for _, b := range bundles {
		inBundle = 0
		if err := d.builder.Add(b); err != nil {
			return fmt.Errorf("%w: %w", ErrUnreadable, err)
		}
		if d.size()-d.fetched > maxLoadBytes {
			return fmt.Errorf("%w: they need over %d GiB", ErrTooLarge, maxLoadBytes>>30)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// BuildAmongFacts builds some fetched bundles among all the stored facts of their units, which say what session, run
// and span each event is of.
func (d *Load) BuildAmongFacts(ctx context.Context, workspace string, bundles []*pb.Bundle) error {
	if err := d.add(ctx, bundles); err != nil {
		return err
	}
	_, err := d.addFacts(ctx, workspace, d.builder.Units()...)
	d.Conversation = d.builder.Build()
	return err
}

func (d *Load) addFacts(ctx context.Context, workspace string, units ...string) (batches []*pb.UnitFacts, err error) {
	ids := page.Map(units, func(unit string) store.UnitID { return store.UnitID{Workspace: workspace, Unit: unit} })
	err = d.store.LoadSteps(ctx, ids, func(batch *pb.UnitFacts) {
		batches = append(batches, batch)
		d.events += len(batch.Facts)
		d.builder.AddFacts(batch)
	})
	d.share.growTo(d.size())
	return batches, err
}

// BuildSession builds one session of fetched bundles, in the memory of the one before, which is then void.
func (d *Load) BuildSession(ctx context.Context, session string, bundles []*pb.Bundle) error {
	d.builder.Reset()
	d.events, d.unpacked = 0, 0
	if err := d.add(ctx, bundles); err != nil {
		return err
	}
	return d.set(d.builder.BuildSession(session))
}

func (d *Load) set(c *conversation.Conversation) error {
	d.Conversation = c
	if len(c.Spans) == 0 && len(c.Logs) == 0 {
		return ErrNoEvents
	}
	return nil
}
