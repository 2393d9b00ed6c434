package resolve

import (
	"cmp"
	"slices"

	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// Extent is what a trace or a turn covers, within a unit that is a session.
type Extent struct {
	// ID is that of a turn's run, and TraceID its trace.
	ID      uint64
	TraceID event.TraceID
	// Start and End are Unix nanoseconds.
	Start, End int64
	Events     int64
	// Errors counts failed runs and calls.
	Errors int64
	// Traces, for a turn, holds those of all its runs, real or derived. Agents is for a trace. Both are sorted.
	Traces []event.TraceID
	Agents []string
}

// extents keeps them in the order in which they were first asked for.
type extents[Key comparable] struct {
	byKey map[Key]*Extent
	all   []*Extent
}

// widen gives the extent for a key. Only the first of an evaluation's times can count, for want of any other.
func (e *extents[Key]) widen(key Key, start, end int64, isEvaluation bool) *Extent {
	x := e.byKey[key]
	if x == nil {
		if e.byKey == nil {
			e.byKey = map[Key]*Extent{}
		}
		x = &Extent{Start: start, End: end}
		e.byKey[key], e.all = x, append(e.all, x)
	}
	if !isEvaluation {
		x.Start, x.End = min(x.Start, start), max(x.End, end)
	}
	return x
}

// emitExtents lists the part's traces and turns, which a session's summary does not tell apart.
func (r *resolver) emitExtents() {
	var traces extents[event.TraceID]
	var turns extents[*Run]
	tops := make(map[*Run]*Run, len(r.runs))
	var topOf func(*Run) *Run
	topOf = func(run *Run) *Run {
		if run.Parent == nil {
			return run
		}
		if tops[run] == nil {
			tops[run] = topOf(run.Parent)
		}
		return tops[run]
	}
	for _, n := range r.byStart {
		p := r.placementOf(n)
		trace := traces.widen(p.TraceID, n.Start, endOf(n.Facts), n.inEvaluation)
		trace.TraceID = p.TraceID
		trace.Events++
		if p.Run == nil {
			continue
		}
		top := topOf(p.Run)
		turn := turns.widen(top, n.Start, endOf(n.Facts), n.inEvaluation)
		turn.ID, turn.TraceID = top.ID, top.TraceID
		turn.Events++
		turn.Traces = appendNew(turn.Traces, p.TraceID)
	}
	step := func(s *Step, run *Run) {
		trace := traces.widen(s.TraceID, s.Start, s.End, s.Evaluates)
		trace.TraceID, trace.Agents = s.TraceID, appendNew(trace.Agents, run.Agent.Name)
		if s.Failed {
			trace.Errors++
		}
		if turn := turns.byKey[topOf(run)]; turn != nil {
			turn.Traces = appendNew(turn.Traces, s.TraceID)
		}
	}
	for _, run := range r.part.Runs {
		step(&run.Step, run)
	}
	for _, call := range r.part.ModelCalls {
		step(&call.Step, call.Run)
	}
	for _, call := range r.part.ToolCalls {
		step(&call.Step, call.Run)
	}
	for _, x := range slices.Concat(traces.all, turns.all) {
		slices.SortFunc(x.Traces, compareTraces)
		slices.SortFunc(x.Agents, cmp.Compare)
		x.Traces, x.Agents = slices.Compact(x.Traces), slices.Compact(x.Agents)
	}
	// The summary leaves out the turn of events that are part of no run, such as those of start-up.
	r.part.Turns = turns.all
	r.part.Traces = slices.DeleteFunc(traces.all, func(x *Extent) bool {
		_, listed := slices.BinarySearchFunc(r.part.summary.Traces, x.TraceID, compareTraces)
		return !listed
	})
}

// appendNew leaves out only a repeat of the last item.
func appendNew[T comparable](items []T, item T) []T {
	if len(items) > 0 && items[len(items)-1] == item {
		return items
	}
	return append(items, item)
}
