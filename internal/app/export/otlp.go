package export

import (
	"archive/zip"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	// requestBytes keeps a file within the 4 MiB that receivers take by default, unless its last event is large.
	requestBytes = 3 << 20
	// maxSeen bounds the events that are remembered to drop repeats. A repeat that gets through does no harm.
	maxSeen = 500_000
)

// otlpFiles writes each export request as a file, named as `synapsee send` expects.
type otlpFiles struct {
	*job
	requests map[destination]*request
	// parsers has the names of those that a source of the same name would put first.
	parsers map[string]bool
	seen    map[uint64]bool
	// shared has the traces so far that are divided among sessions.
	shared map[event.TraceID]bool
}

type destination struct {
	source string
	signal otlp.Signal
}

type request struct {
	event.RequestWriter
	destination
	events int64
}

func newOTLP(j *job) *otlpFiles {
	f := &otlpFiles{
		job: j, requests: map[destination]*request{}, parsers: map[string]bool{},
		seen: map[uint64]bool{}, shared: map[event.TraceID]bool{},
	}
	for _, p := range parsers.Builtin() {
		f.parsers[p.Name()] = true
	}
	return f
}

func (f *otlpFiles) add(ctx context.Context, found []*sessions.Whole) error {
	owners, err := f.ownersOf(ctx, found)
	if err != nil {
		return err
	}
	maps.Copy(f.shared, owners.shared)
	written, damaged := map[*sessions.Whole]int64{}, map[*sessions.Whole]bool{}
	err = owners.eachBundle(ctx, store.Where("true"), func(b *pb.Bundle) error {
		to := f.requestFor(b)
		err := owners.eachOwned(b, func(w *sessions.Whole, e *event.Event) {
			if f.addEvent(to, e) && e.Kind != event.Point {
				written[w]++
			}
		})
		if err != nil {
			damaged[owners.ofBundle(b)] = true
		}
		return f.flush(to, requestBytes)
	})
	for _, w := range found {
		if damaged[w] {
			f.noteGap(w.Session, gapUnreadable)
		} else if written[w] < w.Events {
			f.noteGap(w.Session, gapExpired)
		}
	}
	clear(f.seen)
	return err
}

func (f *otlpFiles) requestFor(b *pb.Bundle) *request {
	to := destination{signal: otlp.Signal(b.Signal)}
	if source, _, _ := strings.Cut(b.Topic, "."); f.parsers[source] {
		to.source = source
	}
	if f.requests[to] == nil {
		f.requests[to] = &request{destination: to}
	}
	return f.requests[to]
}

// addEvent reports whether the event was new. Two spans with one id both go, since the resolver picks between them.
func (f *otlpFiles) addEvent(to *request, e *event.Event) bool {
	digest := xxh3.HashSeed(e.OTLP, uint64(e.ID))
	if f.seen[digest] {
		return false
	}
	if len(f.seen) == maxSeen {
		clear(f.seen)
	}
	f.seen[digest] = true
	to.Add(e)
	to.events++
	return true
}

// flush writes a request that has reached a size.
func (f *otlpFiles) flush(r *request, size int) error {
	if r.Size() < size {
		return nil
	}
	file, err := f.archive.create(fmt.Sprintf("%06d.%s.pb", len(f.archive.files)+1, r.signal), zip.Deflate)
	if err != nil {
		return err
	}
	file.Source, file.Rows, r.events = r.source, r.events, 0
	_, err = file.Write(r.Take())
	return err
}

func (f *otlpFiles) finish(ctx context.Context) error {
	if err := f.addEnclosing(ctx); err != nil {
		return err
	}
	rest := slices.SortedFunc(maps.Values(f.requests), func(a, b *request) int {
		return cmp.Or(cmp.Compare(a.signal, b.signal), cmp.Compare(a.source, b.source))
	})
	for _, r := range rest {
		if err := f.flush(r, 1); err != nil {
			return err
		}
	}
	return nil
}

// addEnclosing adds the events of no session, such as a worker's span, of each trace whose sessions were all exported.
// With only some of them, such a span would count as theirs, and might tell of the others.
func (f *otlpFiles) addEnclosing(ctx context.Context) error {
	var traces []event.TraceID
	wanted := map[eventRef]bool{}
	err := f.eachResolved(ctx, f.shared, func(id event.TraceID, trace *resolve.Resolved) {
		isLeftOut := func(share *resolve.Resolved) bool {
			return share.Summary.Active && !f.isSelected(share.Summary.Session)
		}
		if len(trace.Shares) > 1 && !slices.ContainsFunc(trace.Shares, isLeftOut) {
			traces = append(traces, id)
			eachEvent(id, trace, func(ref eventRef) { wanted[ref] = true })
		}
	})
	if err != nil {
		return err
	}
	var reader bundle.Reader
	return f.eachBundle(ctx, traces, nil, store.Where("true"), func(b *pb.Bundle) error {
		to := f.requestFor(b)
		_ = reader.Each(b, func(e *event.Event) { // damage was noted with the trace's sessions
			if wanted[eventRef{e.TraceID, e.ID}] {
				f.addEvent(to, e)
			}
		})
		return f.flush(to, requestBytes)
	})
}
