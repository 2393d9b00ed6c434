package resolve

import (
	"cmp"
	"math"
	"slices"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// resolver holds one part while it is worked out.
type resolver struct {
	seed             uint64
	byStart, topDown []*node
	turns            turns

	// runs ends up with those that are an agent's, and everyRun keeps the others too.
	runs, everyRun []*run
	runByKey       map[uint64]*run
	byName         map[uint64][]*run
	models, tools  []*call
	part           *Part
	// hasTranscript says that a session's transcript was imported, beside which its telemetry may have come.
	hasTranscript bool

	// searches and numberedUntil tell a longTrace how far the result depends on other events.
	searches      []window
	numberedUntil int64
}

func resolvePart(seed uint64, facts []*pb.Facts, explain bool) *Part {
	r := newResolver(seed, facts)
	r.summarize(witnesses{})
	if r.hasTranscript { // it shows what the settings hid
		r.part.summary.HiddenBy = nil
	}
	if facts[0].Context.SessionIsUnit {
		r.emitExtents()
	}
	if explain {
		r.emitPlacements()
	}
	return r.part
}

// newResolver works out all of a part but its summary.
func newResolver(seed uint64, facts []*pb.Facts) *resolver {
	r := &resolver{seed: seed, runByKey: map[uint64]*run{}, part: &Part{}, numberedUntil: math.MaxInt64}
	r.byStart, r.topDown = buildTree(facts)
	r.turns = findTurns(seed, r.byStart)
	r.hasTranscript = r.byStart[0].Context.SessionIsUnit && slices.ContainsFunc(r.byStart, (*node).isImported)

	r.assignOwners()
	r.gatherCalls()
	r.countRunUsage()
	r.describeRuns()
	handoffs := r.matchDelegations()
	r.nestRuns()

	r.emitRuns()
	r.emitCalls()
	r.emitOperations()
	r.emitMessages(handoffs)
	r.part.RealTraces = r.turns.replaced(r.byStart)
	r.part.first = r.byStart[0].key
	return r
}

func (r *resolver) emitRuns() {
	for _, run := range r.runs {
		r.part.Runs = append(r.part.Runs, run.Run)
	}
}

func (r *resolver) emitCalls() {
	for _, c := range r.models {
		r.part.ModelCalls = append(r.part.ModelCalls, c.modelCall())
	}
	for _, c := range r.tools {
		if tool := c.toolCall(); tool != nil {
			r.part.ToolCalls = append(r.part.ToolCalls, tool)
		}
	}
}

func (r *resolver) emitPlacements() {
	for _, n := range r.byStart {
		r.part.Events = append(r.part.Events, r.placementOf(n))
	}
}

func (r *resolver) placementOf(n *node) Placement {
	p := Placement{Facts: n.Facts, TraceID: r.turns.traceOf(n), InEvaluation: n.inEvaluation}
	owner := n.owner
	if n.call != nil {
		owner = n.call.owner
	}
	owner = owner.nearestKept()
	if owner != nil {
		p.Run, p.TraceID = owner.Run, cmp.Or(n.traceID(), owner.TraceID)
	}
	return p
}

// show points a step at the span that stands for it, or with a nil span at its derived id.
func (s *Step) show(span *node) {
	if span != nil {
		s.TraceID, s.SpanID = span.traceID(), event.SpanID(span.EventId)
	}
	s.Derived = span == nil
	if s.Derived || span.Context.SessionIsUnit {
		s.DerivedID = event.SpanID(s.ID)
	}
	s.SpanID = cmp.Or(s.SpanID, s.DerivedID)
}

// cover widens a step's times to take in an event's. first says that the step has none yet.
func (s *Step) cover(f *pb.Facts, first bool) {
	if first {
		s.Start, s.End = f.Start, endOf(f)
	}
	s.Start, s.End = min(s.Start, f.Start), max(s.End, endOf(f))
}

func sortSteps[T any](items []T, step func(T) *Step) {
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(step(a).Start, step(b).Start) })
}
