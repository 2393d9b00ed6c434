package resolve

import (
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/parsers/parse"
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

	// firm says that it is an agent for certain, and works that it has calls of its own.
	firm, works bool
	// launch is the call that delegated to it.
	launch *call
	parent *run
}

func (r *resolver) runFor(key uint64, identity pb.Run_Identity) *run {
	found := r.runByKey[key]
	if found == nil {
		found = &run{Run: &Run{}, key: key, identity: identity}
		r.runByKey[key], r.runs = found, append(r.runs, found)
	}
	return found
}

// assignOwners says which run each event happened in, from its own facts or else its parent's.
func (r *resolver) assignOwners() {
	r.markCallHolders()
	for _, n := range r.topDown {
		var outer *run
		if n.parent != nil {
			outer = n.parent.owner
		}
		n.owner = r.ownerOf(n, outer)
		if n.parent != nil && n.owner == outer {
			n.inTool, n.inModel = n.parent.inTool, n.parent.inModel
		}
		if n.Tool != nil || n.Message != nil {
			n.inTool, n.inModel = n, nil
		} else if n.Model != nil {
			n.inModel = n
		}
	}
}

func (r *resolver) ownerOf(n *node, outer *run) *run {
	says := n.Run
	if says == nil {
		return outer
	}
	var owner *run
	switch says.Identity {
	case pb.Run_THIS_SPAN:
		if outer != nil && n.parent.inTool == nil && n.parent.inModel == nil && outer.isRepeatedBy(n) {
			return outer
		}
		if outer != nil && outer.isClientOf(n) {
			outer.remote = n
			return outer
		}
		if owner = r.runFor(n.key, says.Identity); !n.IsLog {
			owner.span = n
		}
	case pb.Run_ENCLOSING_SPAN:
		owner = r.enclosingRun(n, outer)
	case pb.Run_KEY:
		owner = r.runFor(says.Key, says.Identity)
	case pb.Run_TURN:
		owner = r.turnRun(n)
	default:
		if says.Agent == "" || (outer != nil && (says.Vague || outer.name == "" || outer.name == says.Agent)) {
			owner = outer
		} else {
			owner = r.namedRun(n, outer)
		}
	}
	if owner != nil && says.Vague {
		owner.vagueName = cmp.Or(owner.vagueName, says.Agent)
	} else if owner != nil {
		owner.name = cmp.Or(owner.name, says.Agent)
	}
	return owner
}

// isRepeatedBy tells whether n, a span right within the run, is a second instrumentation's span for it.
func (run *run) isRepeatedBy(n *node) bool {
	return run.span != nil && run.span.Report != n.Report && run.name == n.Run.Agent && run.span.Label == n.Label &&
		run.span.Context.Service == n.Context.Service
}

// isClientOf tells whether the run's span only stands for a request to the service whose span n is the run itself.
func (run *run) isClientOf(n *node) bool {
	return run.span != nil && run.remote == nil && !run.span.holdsCalls && run.name != "" && run.name == n.Run.Agent &&
		run.span.Context.Service != n.Context.Service
}

func (r *resolver) markCallHolders() {
	for _, n := range slices.Backward(r.topDown) {
		if n.parent != nil && (n.holdsCalls || n.Model != nil || n.Tool != nil) && n.parent.Context.Service == n.Context.Service {
			n.parent.holdsCalls = true
		}
	}
}

func (r *resolver) enclosingRun(n *node, outer *run) *run {
	switch {
	case n.parent == nil: // one run for all the pieces whose enclosing span has not come
		return r.runFor(combine(ofEnclosed, spanKey(n.Context.TraceId, parse.Key(n.Run.Agent))), pb.Run_ENCLOSING_SPAN)
	case n.parent.Run.GetIdentity() == pb.Run_ENCLOSING_SPAN || (outer != nil && outer.span == n.parent):
		return outer
	}
	owner := r.runFor(n.parent.key, pb.Run_ENCLOSING_SPAN)
	owner.span = n.parent
	return owner
}

func (r *resolver) turnRun(n *node) *run {
	trace := r.turns.traceOf(n)
	owner := r.runFor(combine(ofTurn, xxh3.Hash(trace[:])), pb.Run_TURN)
	owner.TraceID = trace
	return owner
}

// namedRun is the run of an agent that an event names although no span around it is that agent's.
func (r *resolver) namedRun(n *node, outer *run) *run {
	if outer == nil && n.top.ParentId != 0 {
		// Most likely the missing parent is the run, and with its key the run keeps its id when it comes.
		key := spanKey(n.Context.TraceId, n.top.ParentId)
		if held := r.runByKey[key]; held == nil || held.name == n.Run.Agent {
			return r.runFor(key, pb.Run_INHERITED)
		}
	}
	within := spanKey(n.Context.TraceId, 0)
	if outer != nil {
		within = outer.key
	}
	return r.runFor(combine(within, parse.Key(n.Run.Agent)), pb.Run_INHERITED)
}

// guessedRun is for a call that no run claims.
func (r *resolver) guessedRun(n *node) *run {
	if n.Context.SessionIsUnit {
		return r.turnRun(n)
	}
	owner := r.runFor(combine(ofUnclaimedWork, spanKey(n.Context.TraceId, parse.Key(n.Context.Service))), pb.Run_INHERITED)
	owner.Guessed = true
	return owner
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
			run.cover(span.Facts, true)
			run.Failed = run.Failed || span.Failed
			if !span.Run.GetBegins() {
				run.Reports = append(run.Reports, span.Facts)
			}
		}
	}
	r.runs = keep(r.runs, func(run *run) bool { return run.first != nil })
	sortSteps(r.runs, func(run *run) *Step { return &run.Step })
	for _, run := range r.runs {
		home := cmp.Or(run.remote, run.first).Context
		run.Agent, run.Runtime = Agent{Service: home.Service, Name: run.bestName()}, home.Runtime
	}
}

// include takes in one of the run's events; they come in order of start.
func (run *run) include(n *node) {
	run.cover(n.Facts, run.first == nil)
	if run.first == nil {
		run.first = n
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
	if says.Begins && !n.IsLog && run.span == nil {
		run.span = n
	}
	if outside := n.parent; run.span == nil && run.above == nil && outside != nil && outside.owner != run && (outside.call == nil || outside.call.owner != run) {
		run.above = outside
		// Where all of a run's spans lie within one that is nothing else, that one stands for the run.
		if run.identity == pb.Run_KEY && !n.IsLog && outside.call == nil && !outside.isRun() {
			run.span = outside
		}
	}
}

func (n *node) isRun() bool { return n.Run.GetIdentity() == pb.Run_THIS_SPAN || n.Run.GetBegins() }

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

func keep[T any](items []T, wanted func(T) bool) []T {
	kept := items[:0]
	for _, item := range items {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
