package resolve

import (
	"math"
	"slices"

	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

// This file says how events of one trace can bear on each other, beyond being parent and child. A new rule of the
// resolver that looks further than that needs a link, a window or a field of a state here.

// eachLink visits the keys by which some events and runs find others: those that they have, and those that they seek.
func (r *resolver) eachLink(nodes []*node, runs []*run, visit func(link uint64, has bool)) {
	for _, n := range nodes {
		if !n.IsLog {
			visit(n.key, true)
		}
		if n.ParentId != 0 {
			visit(spanKey(n.Context.TraceId, n.ParentId), false)
		}
		n.eachCallLink(func(link uint64) { visit(link, true) })
	}
	for _, run := range runs {
		visit(combine(ofRun, run.key), true)
		visit(combine(ofRun, run.parentKey), false)
	}
}

func (n *node) eachCallLink(visit func(link uint64)) {
	if key := n.Model.GetKey(); key != 0 {
		visit(combine(ofModelCall, key))
	}
	if key := n.Tool.GetKey(); key != 0 {
		visit(combine(ofToolCall, key))
	}
	if n.Run.GetIdentity() == pb.Run_SIBLINGS {
		visit(n.siblingsKey())
	}
}

// window is a stretch of time in which an event may be matched with one of the same kind and another side.
type window struct {
	kind, side uint64
	from, to   int64
	node       *node
}

// The kinds of window, beside one for each name and each count of tokens, and their sides.
const (
	runSearch, modelSearch uint64 = 1, 2
	seeker, sought         uint64 = 0, 1
	// soughtTokenless is the side of a model call that may be the twin of any call with tokens.
	soughtTokenless uint64 = 2
)

func searchByName(agent string) uint64 { return combine(ofRun, nameKey(agent)) }

// seek notes that n looked for a run or a model call by time.
func (r *resolver) seek(kind uint64, n *node, from, to int64) {
	r.searches = append(r.searches, window{kind, seeker, from, to, n})
}

func (r *resolver) windows() []window {
	windows := slices.Clone(r.searches)
	for _, run := range r.everyRun {
		if run.first != nil {
			windows = append(windows,
				window{runSearch, sought, run.Start, run.Start, run.first},
				window{searchByName(run.Agent.Name), sought, run.Start, run.Start, run.first})
		}
	}
	for _, n := range r.byStart {
		if n.Model == nil {
			continue
		}
		side := sought
		if n.tokenless {
			side = soughtTokenless
		}
		windows = append(windows, window{modelSearch, side, n.Start, endOf(n.Facts), n})
		if n.tokenless {
			windows = append(windows, window{combine(0, 0), parse.Key(n.Context.Scope), n.Start, endOf(n.Facts), n})
		}
		tokens := tokensOf(n.Model.Tokens)
		if n.call != nil && n.inModel == n {
			tokens = n.call.tokens()
		}
		if tokens.Input() > 0 { // it may have a twin in another scope
			counts := combine(uint64(tokens.Input()), uint64(tokens.Generated()))
			windows = append(windows, window{counts, parse.Key(n.Context.Scope), n.Start, n.twinsUntil(), n})
		}
	}
	return windows
}

// spanState is what a span passes on to those within it.
type spanState struct {
	owner, top     uint64
	depth          int32
	inCall, isCall bool
	inEvaluation   bool
}

func (n *node) state() spanState {
	s := spanState{top: n.top.key, depth: n.depth, inCall: n.inTool != nil || n.inModel != nil, isCall: n.call != nil}
	s.inEvaluation = n.inEvaluation
	if n.owner != nil {
		s.owner = n.owner.key
	}
	return s
}

// runState is what a run passes on to its steps and to the runs below it.
type runState struct {
	id, span, remote, above, parent, launch uint64
	namedBy                                 uint64
	agent                                   Agent
	runtime                                 string
	identity                                pb.Run_Identity
	guessed, firm, works, evaluates         bool
}

func (run *run) state() runState {
	s := runState{
		id: run.ID, span: run.span.keyOrZero(), remote: run.remote.keyOrZero(), above: run.above.keyOrZero(),
		agent: run.Agent, namedBy: run.namedBy.keyOrZero(), runtime: run.Runtime, identity: run.identity,
		guessed: run.Guessed, firm: run.firm, works: run.works, evaluates: run.Evaluates,
	}
	if run.parent != nil {
		s.parent = run.parent.ID
	}
	if run.launch != nil {
		s.launch = run.launch.ID
	}
	return s
}

func (n *node) keyOrZero() uint64 {
	if n == nil {
		return 0
	}
	return n.key
}

// runEvent is a sort of event in a run. Only the first of each sort can decide anything about the run but its end.
type runEvent struct {
	run, parentKey                                uint64
	agent                                         string
	identity                                      pb.Run_Identity
	says, vague, tentative, countsUsage           bool
	isCall, isLog, torn, atBoundary, inEvaluation bool
}

// eachRun visits the runs that an event counts for, with its sort in each.
func (n *node) eachRun(visit func(*run, runEvent)) {
	sort := runEvent{
		parentKey: n.Run.GetParentKey(), agent: n.Run.GetAgent(), identity: n.Run.GetIdentity(),
		says: n.Run != nil, vague: n.Run.GetVague(), tentative: n.Run.GetTentative(), isLog: n.IsLog,
		inEvaluation: n.inEvaluation, countsUsage: n.countsUsage,
	}
	if n.owner != nil && (n.call == nil || n.call.owner != n.owner) {
		sort.run, sort.atBoundary = n.owner.key, n.isAtBoundaryOf(n.owner)
		sort.torn = n.call != nil // it names the run, but its call is another's
		visit(n.owner, sort)
	}
	if n.call != nil {
		owner := n.call.owner
		sort.run, sort.atBoundary, sort.isCall = owner.key, n.isAtBoundaryOf(owner), true
		sort.torn = n.owner != owner
		visit(owner, sort)
	}
}

// covers tells whether the times of an event of this sort count towards those of a run, which has no span.
func (e runEvent) covers(run *run) bool {
	return run.span == nil && (e.isCall || (e.says && !e.torn)) && (!e.inEvaluation || run.Evaluates)
}

// activeState is what settled chunks may rely on.
type activeState struct {
	spans  map[uint64]*node
	runs   map[uint64]*run
	firsts map[runEvent]*pb.Facts
	// numberedUntil is the start of the last run whose id is its rank, if there are as many as can be.
	numberedUntil int64
}

func (r *resolver) state() activeState {
	s := activeState{
		spans: make(map[uint64]*node, len(r.byStart)), runs: r.runByKey, firsts: map[runEvent]*pb.Facts{},
		numberedUntil: r.numberedUntil,
	}
	for _, n := range r.byStart {
		s.spans[n.key] = n
		n.eachRun(func(_ *run, sort runEvent) {
			if s.firsts[sort] == nil {
				s.firsts[sort] = n.Facts
			}
		})
	}
	return s
}

// supports tells whether all that a chunk relies on still holds.
func (s activeState) supports(c *chunk) bool {
	for key, was := range c.spans {
		if n := s.spans[key]; n == nil || n.state() != was {
			return false
		}
	}
	for key, was := range c.runs {
		if run := s.runs[key]; run == nil || run.state() != was {
			return false
		}
	}
	for key, end := range c.ends {
		if s.runs[key].End < end {
			return false
		}
	}
	for sort, first := range c.firsts {
		if active := s.firsts[sort]; active == nil || compareFacts(active, first) > 0 {
			return false
		}
	}
	return c.enclosedFrom == math.MaxInt64 || c.enclosedFrom > s.numberedUntil
}
