package resolve

import (
	"cmp"
	"slices"

	"github.com/synapsee/synapsee/proto/pb"
)

// run is a Run while it is worked out.
type run struct {
	*Run
	key, parentKey uint64
	identity       pb.Run_Identity
	// first is its earliest event, span the one that stands for it, and above the nearest one outside it.
	first, span, above *node
	// remote is its span in the service that really ran it, where span is only the caller's.
	remote *node
	// ending reports that it finished and answered.
	ending          *node
	name, vagueName string
	// namedBy gave the name. Events before it were matched against none.
	namedBy *node

	// firm says that it is an agent for certain, and works that it has calls of its own.
	firm, works bool
	// launch is the call that delegated to it.
	launch *call
	parent *run
}

// describeRuns gives each run its span, times, outcome and name.
func (r *resolver) describeRuns() {
	for _, n := range r.byStart {
		if n.call != nil {
			n.call.owner.include(n)
		} else if n.owner != nil && n.Run != nil {
			n.owner.include(n)
		}
	}
	for _, run := range r.runs {
		if span := run.span; span != nil {
			run.above = span.parent
			run.cover(span.Facts, span.Duration > 0 || span.isExported()) // a file may not say when a trace ended
			run.Failed = run.Failed || span.Failed
			if !span.Run.GetBegins() {
				run.Reports = append(run.Reports, span.Facts)
			}
		}
	}
	r.runs = slices.DeleteFunc(r.runs, func(run *run) bool { return run.first == nil })
	sortSteps(r.runs, func(run *run) *Step { return &run.Step })
	for _, run := range r.runs {
		home := cmp.Or(run.remote, run.first).Context
		run.Agent, run.Runtime = Agent{Service: home.Service, Name: run.bestName()}, home.Runtime
	}
}

// include takes in one of the run's events; they come in order of start.
func (run *run) include(n *node) {
	if run.isTimedBy(n) {
		run.cover(n.Facts, run.first == nil)
	}
	if run.first == nil {
		run.first, run.Evaluates = n, n.inEvaluation
	}
	run.TraceID = cmp.Or(run.TraceID, n.traceID())
	says := n.Run
	if says == nil || n.owner != run {
		return
	}
	run.firm = run.firm || !says.Tentative
	run.parentKey = cmp.Or(run.parentKey, says.ParentKey)
	if says.Begins || says.Ends {
		run.Reports = append(run.Reports, n.Facts)
		run.Failed = run.Failed || n.Failed
	}
	if says.Ends {
		run.ending = n
	}
	if says.Begins && !n.IsLog && !n.Noise && run.span == nil {
		run.span = n
	}
	if outside := n.parent; run.span == nil && run.above == nil && n.isAtBoundaryOf(run) {
		run.above = outside
		// Where all of a run's spans lie within one that is nothing else, that one stands for the run.
		if run.identity == pb.Run_KEY && !n.IsLog && outside.call == nil && !outside.isRun() {
			run.span = outside
		}
	}
}

// isTimedBy is false for an evaluation of the run, which may come long after its end.
func (run *run) isTimedBy(n *node) bool { return !n.inEvaluation || run.first == nil || run.Evaluates }

// isAtBoundaryOf tells whether the event's parent is known, and lies outside a run.
func (n *node) isAtBoundaryOf(run *run) bool {
	outside := n.parent
	return outside != nil && outside.owner != run && (outside.call == nil || outside.call.owner != run)
}

func (n *node) isRun() bool {
	return n.Run.GetIdentity() == pb.Run_THIS_SPAN && !n.isStamped() || n.Run.GetBegins()
}

// isStamped tells whether the span has only an agent's name, which some instrumentations put on every span of a run.
// It stands for a run only where none of that name is around it.
func (n *node) isStamped() bool { return n.Run.GetTentative() && n.Run.GetAgent() != "" }

func (run *run) bestName() string {
	var label, tool string
	if run.span != nil {
		label = run.span.Label
	}
	if via := run.via(); via != nil {
		tool = via.toolName()
		if run.identity == pb.Run_KEY && label != "" { // within a tool, the key's name is that of the tool's place
			return label
		}
	}
	return cmp.Or(run.name, label, run.vagueName, tool, run.first.Context.Service, unknown)
}

// via is the tool call or message within which the run took place.
func (run *run) via() *call {
	if run.above == nil || run.above.inTool == nil || run.above.inTool.call.owner == run {
		return nil
	}
	return run.above.inTool.call
}

// enclosing is the run within which this one took place.
func (run *run) enclosing() *run {
	if via := run.via(); via != nil {
		return via.owner
	}
	if run.above == nil {
		return nil
	}
	if run.above.call != nil {
		return run.above.call.owner
	}
	return run.above.owner
}

const unknown = "unknown"
