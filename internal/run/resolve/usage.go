package resolve

import (
	"slices"
	"sort"

	"github.com/synapsee/synapsee/proto/pb"
)

// countRunUsage counts what a run's span says that it used, where no span within it reports tokens: a hosted agent
// shows no model calls at all, and a stream may leave the counts out.
func (r *resolver) countRunUsage() {
	var added []*call
	for _, n := range r.byStart {
		usage := n.Run.GetUsage()
		if usage == nil || n.holdsTokens || n.owner == nil || n.call != nil {
			continue
		}
		last, counts := r.lastCallDuring(n)
		if !counts {
			continue
		}
		n.countsUsage, n.owner.works = true, true
		if last == nil {
			last = r.callAtEndOf(n)
			added = append(added, last)
		}
		last.usage = usage
	}
	if added != nil {
		r.models = append(r.models, added...)
		sortSteps(r.models, func(c *call) *Step { return &c.Step })
	}
}

// lastCallDuring gives the last of a run's own model calls that worked, if it has any. The run's usage does not count
// if they all failed, when it is left from earlier turns, or if a call that has lost its parent reports tokens.
func (r *resolver) lastCallDuring(span *node) (last *call, counts bool) {
	end := endOf(span.Facts)
	r.seek(modelSearch, span, span.Start, end)
	during := r.models[:sort.Search(len(r.models), func(i int) bool { return r.models[i].Start > end })]
	failed := false
	for i, c := range slices.Backward(during) {
		if c.Start < span.Start || len(during)-i > maxCandidates {
			break
		}
		switch own := c.owner == span.owner; {
		case (own || c.Guessed) && (c.usage != nil || c.tokens() != Tokens{}):
			return nil, false
		case own && c.Failed:
			failed = true
		case own && last == nil:
			last = c
		}
	}
	return last, last != nil || !failed
}

// callAtEndOf stands for model calls that have no spans. It comes after the run's tools, as the answer does.
func (r *resolver) callAtEndOf(span *node) *call {
	end := endOf(span.Facts)
	c := &call{owner: span.owner, Step: Step{
		ID: combine(r.seed, combine(ofUsage, span.key)), TraceID: span.traceID(), Start: end, End: end,
		Evaluates: span.inEvaluation, Reports: []*pb.Facts{span.Facts},
	}}
	c.show(nil)
	return c
}
