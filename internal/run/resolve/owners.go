package resolve

import (
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

func (r *resolver) runFor(key uint64, identity pb.Run_Identity) *run {
	found := r.runByKey[key]
	if found == nil {
		found = &run{Run: &Run{}, key: key, identity: identity}
		r.runByKey[key], r.runs = found, append(r.runs, found)
		r.everyRun = append(r.everyRun, found)
	}
	return found
}

// assignOwners says which run each event happened in, from its own facts or else its parent's.
func (r *resolver) assignOwners() {
	r.markCallHolders()
	r.findStretches()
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
		if outer != nil && n.isStamped() && outer.name == says.Agent {
			return outer
		}
		if outer != nil && n.parent.inTool == nil && n.parent.inModel == nil && outer.isRepeatedBy(n) {
			return outer
		}
		if outer != nil && outer.isClientOf(n) {
			outer.remote = n
			return outer
		}
		owner = r.runFor(n.key, says.Identity)
		if !n.IsLog {
			owner.span = n
		}
	case pb.Run_ENCLOSING_SPAN:
		owner = r.enclosingRun(n, outer)
	case pb.Run_KEY:
		owner = r.runFor(says.Key, says.Identity)
	case pb.Run_TURN:
		owner = r.turnRun(n)
	case pb.Run_SIBLINGS:
		owner = n.owner
	default:
		if says.Agent == "" || (outer != nil && (says.Vague || outer.name == "" || outer.name == says.Agent)) {
			owner = outer
		} else {
			owner = r.namedRun(n, outer)
		}
	}
	if owner != nil && says.Vague {
		owner.vagueName = cmp.Or(owner.vagueName, says.Agent)
	} else if owner != nil && owner.name == "" && says.Agent != "" {
		owner.name, owner.namedBy = says.Agent, n
	}
	return owner
}

// isRepeatedBy tells whether n, a span right within the run, is a second instrumentation's span for it.
func (run *run) isRepeatedBy(n *node) bool {
	return run.span != nil && !run.span.isStamped() && run.span.Report != n.Report && SameName(run.name, n.Run.Agent) &&
		run.span.Label == n.Label && run.span.Context.Service == n.Context.Service
}

// findStretches gives a run to each event that says SIBLINGS.
func (r *resolver) findStretches() {
	type stretch struct {
		*run
		agent string
	}
	var latest map[uint64]stretch
	for _, n := range r.byStart {
		if n.Run.GetIdentity() != pb.Run_SIBLINGS {
			continue
		}
		if latest == nil {
			latest = map[uint64]stretch{}
		}
		s := latest[n.siblingsKey()]
		if s.run == nil || s.agent != "" && n.Run.Agent != "" && s.agent != n.Run.Agent {
			s = stretch{run: r.runFor(combine(ofSiblings, n.key), pb.Run_SIBLINGS)}
		}
		s.agent = cmp.Or(s.agent, n.Run.Agent)
		n.owner, latest[n.siblingsKey()] = s.run, s
	}
}

func (n *node) siblingsKey() uint64 {
	return combine(ofSiblings, spanKey(n.Context.TraceId, n.ParentId))
}

// isClientOf tells whether the run's span only stands for a request to the service whose span n is the run itself.
func (run *run) isClientOf(n *node) bool {
	return run.span != nil && run.remote == nil && !run.span.holdsCalls && run.name != "" && run.name == n.Run.Agent &&
		run.span.Context.Service != n.Context.Service
}

func (r *resolver) markCallHolders() {
	for _, n := range slices.Backward(r.topDown) {
		if parent := n.parent; parent != nil {
			parent.holdsCalls = parent.holdsCalls || n.passesOnCalls()
			parent.holdsFailure = parent.holdsFailure || n.passesOnFailure()
			parent.holdsTokens = parent.holdsTokens || n.passesOnTokens()
		}
	}
}

func (n *node) passesOnCalls() bool {
	return (n.holdsCalls || n.Model != nil || n.Tool != nil) && n.parent.Context.Service == n.Context.Service
}

func (n *node) passesOnTokens() bool {
	return n.holdsTokens || n.Run.GetUsage() != nil || tokensOf(n.Model.GetTokens()) != Tokens{}
}

func (n *node) passesOnFailure() bool {
	return n.holdsFailure || n.Failed && (n.Tool != nil || n.Message != nil || n.isRun())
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
	owner := r.runFor(combine(ofUnclaimedWork, spanKey(n.Context.TraceId, parse.Key(n.Context.Service))),
		pb.Run_INHERITED)
	owner.Guessed = true
	return owner
}
