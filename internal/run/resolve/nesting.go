package resolve

import (
	"cmp"
	"slices"

	"github.com/synapsee/synapsee/proto/pb"
)

// isAgent is false for a graph that only holds others and that nobody handed work to.
func (run *run) isAgent() bool {
	return run.first != nil && (run.firm || run.works || run.launch != nil)
}

// nearestKept gives the run, or the nearest one around it, that is an agent's.
func (run *run) nearestKept() *run {
	if run != nil && !run.isAgent() {
		return run.parent
	}
	return run
}

// nestRuns gives each run its parent and its ids, and drops the runs that are no agent's.
func (r *resolver) nestRuns() {
	positions := make(map[*run]int, len(r.runs))
	for i, run := range r.runs {
		positions[run] = i
	}
	parents := make([]int, len(r.runs))
	for i, run := range r.runs {
		parents[i] = NoParent
		if at, known := positions[r.parentOf(run)]; known {
			parents[i] = at
		}
	}
	order, cut := TopDown(parents)
	for _, at := range cut {
		r.runs[at].Guessed = true
	}
	r.identifyRuns()
	for _, at := range order {
		run := r.runs[at]
		if parents[at] != NoParent {
			run.parent = r.runs[parents[at]].nearestKept()
		}
		if run.parent != nil {
			run.Parent = run.parent.Run
			run.TraceID = cmp.Or(run.TraceID, run.parent.TraceID)
			if via := cmp.Or(run.launch, run.via()); via != nil {
				run.Via = &via.Step
			}
		}
		if run.TraceID.IsZero() {
			run.TraceID = r.turns.traceOf(run.first)
		}
		run.show(run.span)
	}
	r.runs = slices.DeleteFunc(r.runs, func(run *run) bool { return !run.isAgent() })
	for _, calls := range [][]*call{r.models, r.tools} {
		for _, c := range calls {
			c.TraceID = cmp.Or(c.TraceID, c.owner.TraceID)
			c.Guessed = c.Guessed || (c.owner.Guessed && c.owner.identity == pb.Run_INHERITED)
		}
	}
}

func (r *resolver) parentOf(run *run) *run {
	if run.launch != nil {
		return run.launch.owner
	}
	if outer := run.enclosing(); outer != nil {
		return outer
	}
	named := r.runByKey[run.parentKey]
	if run.identity != pb.Run_KEY || !run.first.Context.SessionIsUnit {
		return named
	}
	r.part.lacksLaunch = true
	if named != nil {
		return named
	}
	run.Guessed = true
	return r.turnRun(run.first)
}

// numberedRuns is few, or no run of a long trace could be resolved without all those before it.
const numberedRuns = 4

func (r *resolver) identifyRuns() {
	var enclosed uint64
	for _, run := range r.runs {
		key := run.key
		switch inSession := run.first != nil && run.first.Context.SessionIsUnit; {
		case inSession && run.identity != pb.Run_KEY && run.identity != pb.Run_TURN:
			key = combine(key, run.first.key) // another part may have a run of this key
		case run.identity == pb.Run_ENCLOSING_SPAN && enclosed < numberedRuns:
			// Its span comes last. Numbering these runs keeps the id that it had until then.
			enclosed++
			key = combine(ofEnclosed, enclosed)
			if enclosed == numberedRuns {
				r.numberedUntil = run.Start
			}
		}
		run.ID = combine(r.seed, combine(ofRun, key))
	}
}
