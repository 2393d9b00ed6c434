package resolve

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/proto/pb"
)

// resolution resolves a growing set of facts, all of one session.
type resolution struct {
	name    string
	explain bool
	seed    uint64
	// A trace's facts go to trace, unless each event is to be explained. Those of a session's unit go to partition.
	trace     longTrace
	partition partition
	subtotals []subtotal
}

func newResolution(name string, explain bool) *resolution {
	seed := xxh3.HashString(name)
	return &resolution{name: name, explain: explain, seed: seed, trace: longTrace{seed: seed}}
}

func (r *resolution) add(f *pb.Facts) {
	if r.explain || f.Context.SessionIsUnit {
		r.partition.place(f)
	} else {
		r.trace.add(f)
	}
}

func (r *resolution) resolve() *Resolved {
	parts := r.trace.resolve()
	if parts == nil {
		parts = r.partition.resolve(func(facts []*pb.Facts) *Part { return resolvePart(r.seed, facts, r.explain) })
	}
	summary := r.sum(parts)
	summary.settleCrashes()
	// The spans around an evaluator that has a trace of its own are no part of the session's time either.
	if summary.Evaluated != 0 && !slices.ContainsFunc(parts, func(p *Part) bool { return p.works }) {
		summary.OnlyEvaluation = true
	}
	return &Resolved{Unit: r.name, Parts: parts, Summary: summary}
}

// subtotal is the sum of a stretch of parts, which holds while they stay the same.
type subtotal struct {
	parts []*Part
	sum   Summary
}

func (r *resolution) sum(parts []*Part) Summary {
	const stretch = 48
	if len(parts) == 1 {
		return parts[0].summary
	}
	count := (len(parts) + stretch - 1) / stretch
	for len(r.subtotals) < count {
		r.subtotals = append(r.subtotals, subtotal{})
	}
	sums := make([]*Summary, count)
	for i := range sums {
		held, now := &r.subtotals[i], parts[i*stretch:min(len(parts), (i+1)*stretch)]
		if !slices.Equal(held.parts, now) {
			summaries := make([]*Summary, len(now))
			for j, part := range now {
				summaries[j] = &part.summary
			}
			*held = subtotal{slices.Clone(now), Sum(summaries)}
		}
		sums[i] = &held.sum
	}
	return Sum(sums)
}
