package resolve

import (
	"slices"

	"github.com/synapsee/synapsee/proto/pb"
)

// defaultPieceSize is about the most events that two more spans cause to be resolved again.
const defaultPieceSize = 512

// pieceSize is a variable only so that tests can settle small traces.
var pieceSize = defaultPieceSize

// longTrace resolves a trace at a cost that does not grow with it.
//
// Once a trace is long, the subtrees that stand alone are settled: their steps are kept, and their events leave the
// active set. The spans and runs around them stay active, with the few events that decide what those are. Each settled
// chunk notes what it relies on, and returns to the active set as soon as new events could change it.
type longTrace struct {
	seed   uint64
	active []*pb.Facts
	// settleAt is the size of the active set at which it is next worth looking for what to settle.
	settleAt int
	chunks   []*chunk
	// owners leads from the links that chunks have to the chunk, and waiting from those that they lack.
	owners  map[uint64]*chunk
	waiting map[uint64][]*chunk
	tracks  map[uint64][]*track
	// witnesses are the chunks' events that may give the trace's provenance.
	witnesses witnesses
	last      []*Part
}

// chunk is some settled subtrees.
type chunk struct {
	facts []*pb.Facts
	part  *Part

	// owns holds the links of its spans, runs and calls, and awaits those of the parents that they lack.
	owns, awaits []uint64
	windows      []window
	witnesses    witnesses

	// spans and runs are the active ones that it hangs from, as they were.
	spans map[uint64]spanState
	runs  map[uint64]runState
	// ends gives the latest end of its events in each of those runs, and firsts the earliest of each sort.
	ends   map[uint64]int64
	firsts map[runEvent]*pb.Facts
	// enclosedFrom is the earliest start of its runs whose id would be their rank, were they among the first.
	enclosedFrom int64
}

// track lists the settled windows of one kind and side.
type track struct {
	window
	windows []settledWindow
}

type settledWindow struct {
	from, to int64
	chunk    *chunk
}

func (t *longTrace) add(f *pb.Facts) { t.active, t.last = append(t.active, f), nil }

func (t *longTrace) resolve() []*Part {
	if t.last != nil || len(t.active) == 0 {
		return t.last
	}
	r := t.resolveActive()
	if len(t.active) > max(t.settleAt, pieceSize) {
		if t.settle(r) {
			r = t.resolveActive()
		}
		t.settleAt = len(t.active) + max(len(t.active)/2, pieceSize/2)
	}
	r.summarize(t.witnesses)
	t.last = make([]*Part, 0, len(t.chunks)+1)
	for _, c := range t.chunks {
		t.last = append(t.last, c.part)
	}
	t.last = append(t.last, r.part)
	return t.last
}

// resolveActive takes back the chunks that the active events bear on, until there are none.
func (t *longTrace) resolveActive() *resolver {
	for round := 0; ; round++ {
		r := newResolver(t.seed, t.active)
		if len(t.chunks) == 0 {
			return r
		}
		touched := t.touchedBy(r)
		if len(touched) == 0 {
			return r
		}
		// Where one chunk leads to the next, a round for each would cost the square.
		const maxRounds = 8
		t.reopen(func(c *chunk) bool { return touched[c] || round >= maxRounds })
	}
}

func (t *longTrace) touchedBy(r *resolver) map[*chunk]bool {
	touched := map[*chunk]bool{}
	r.eachLink(r.byStart, r.everyRun, func(link uint64, has bool) {
		if c := t.owners[link]; c != nil {
			touched[c] = true
		}
		if has {
			for _, c := range t.waiting[link] {
				touched[c] = true
			}
		}
	})
	for _, w := range r.windows() {
		for _, other := range t.tracks[w.kind] {
			if other.side == w.side || other.to < w.from || other.from > w.to {
				continue
			}
			for _, settled := range other.windows {
				if settled.to >= w.from && settled.from <= w.to {
					touched[settled.chunk] = true
				}
			}
		}
	}
	now := r.state()
	for _, c := range t.chunks {
		if !now.supports(c) {
			touched[c] = true
		}
	}
	return touched
}

func (t *longTrace) reopen(picked func(*chunk) bool) {
	kinds := map[uint64]bool{}
	for _, c := range t.chunks {
		if !picked(c) {
			continue
		}
		t.active = append(t.active, c.facts...)
		for _, link := range c.owns {
			delete(t.owners, link)
		}
		for _, link := range c.awaits {
			t.waiting[link] = slices.DeleteFunc(t.waiting[link], picked)
		}
		for _, w := range c.windows {
			kinds[w.kind] = true
		}
	}
	for kind := range kinds {
		for _, track := range t.tracks[kind] {
			track.windows = slices.DeleteFunc(track.windows, func(w settledWindow) bool { return picked(w.chunk) })
		}
	}
	t.chunks, t.witnesses = slices.DeleteFunc(t.chunks, picked), witnesses{}
	t.gatherWitnesses(t.chunks)
}

func (t *longTrace) gatherWitnesses(chunks []*chunk) {
	for _, c := range chunks {
		t.witnesses.add(c.witnesses)
	}
	t.witnesses = t.witnesses.decisive()
}

// settle reports whether it found anything to settle.
func (t *longTrace) settle(r *resolver) bool {
	chunks, active := r.divide(t.chunks)
	if len(chunks) == 0 {
		return false
	}
	if t.owners == nil {
		t.owners, t.waiting, t.tracks = map[uint64]*chunk{}, map[uint64][]*chunk{}, map[uint64][]*track{}
	}
	for _, c := range chunks {
		for _, link := range c.owns {
			t.owners[link] = c
		}
		for _, link := range c.awaits {
			t.waiting[link] = append(t.waiting[link], c)
		}
		for _, w := range c.windows {
			track := t.trackOf(w)
			track.from, track.to = min(track.from, w.from), max(track.to, w.to)
			track.windows = append(track.windows, settledWindow{w.from, w.to, c})
		}
	}
	t.chunks, t.active = append(t.chunks, chunks...), active
	t.gatherWitnesses(chunks)
	return true
}

func (t *longTrace) trackOf(w window) *track {
	for _, track := range t.tracks[w.kind] {
		if track.side == w.side {
			return track
		}
	}
	fresh := &track{window: w}
	t.tracks[w.kind] = append(t.tracks[w.kind], fresh)
	return fresh
}
