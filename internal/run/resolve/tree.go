package resolve

import (
	"cmp"
	"slices"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// node is an event in the tree of parent links.
type node struct {
	*pb.Facts
	key    uint64
	parent *node
	// top is the outermost known ancestor, or the node itself.
	top   *node
	depth int32
	// position is its place in order of start.
	position int32
	// inEvaluation says that it, or a span above it, is an evaluator's.
	inEvaluation bool
	// cut says that its parent link was dropped, since it closed a cycle.
	cut bool
	// holdsCalls says that a model or a tool was called within it, in its own service.
	holdsCalls bool
	// holdsFailure says that a tool call or a run within it failed.
	holdsFailure bool
	// holdsTokens says that a span within it reports tokens, in whatever service.
	holdsTokens bool
	// tokenless says that it leads the reports of a model call that have no tokens among them.
	tokenless bool
	// countsUsage says that it is a run's span whose usage counts.
	countsUsage bool

	// owner is the run that it happened in. It may be nil.
	owner *run
	// inTool and inModel are the nearest node within that run, itself included, that reports such a call.
	// A message counts as a tool call here.
	inTool, inModel *node
	call            *call
}

func (n *node) traceID() event.TraceID { return event.TraceIDOf(n.Context.TraceId) }

// buildTree gives the nodes in order of start, and again with parents before their children.
func buildTree(facts []*pb.Facts) (byStart, topDown []*node) {
	nodes := make([]node, len(facts))
	byStart = make([]*node, len(facts))
	for i, f := range facts {
		nodes[i] = node{Facts: f, key: EventKey(f)}
		byStart[i] = &nodes[i]
	}
	slices.SortFunc(byStart, compareStarts)

	spans := make(map[uint64]int, len(facts))
	for i, n := range byStart {
		n.position = int32(i)
		if !n.IsLog {
			spans[n.key] = i
		}
	}
	parents := make([]int, len(facts))
	for i, n := range byStart {
		parents[i] = NoParent
		if at, known := spans[spanKey(n.Context.TraceId, n.ParentId)]; known {
			parents[i] = at
		}
	}
	order, cut := TopDown(parents)
	for _, at := range cut {
		byStart[at].cut = true
	}
	topDown = make([]*node, len(facts))
	for i, at := range order {
		n := byStart[at]
		topDown[i], n.top = n, n
		if parents[at] != NoParent {
			n.parent = byStart[parents[at]]
			n.top, n.depth = n.parent.top, n.parent.depth+1
		}
		n.inEvaluation = n.Evaluation || (n.parent != nil && n.parent.inEvaluation)
	}
	return byStart, topDown
}

// NoParent marks a root for TopDown.
const NoParent = -1

// TopDown orders the items of a forest, given as each item's parent, with parents first. It cuts each
// cycle at its first item, in parents itself, and says which items those were.
func TopDown(parents []int) (order, cut []int) {
	const unseen, onPath, done = 0, 1, 2
	state := make([]uint8, len(parents))
	order = make([]int, 0, len(parents))
	var path []int
	for start := 0; start < len(parents); start++ {
		path = path[:0]
		at := start
		for ; at != NoParent && state[at] == unseen; at = parents[at] {
			state[at], path = onPath, append(path, at)
		}
		if at != NoParent && state[at] == onPath {
			first := slices.Min(path[slices.Index(path, at):])
			parents[first], cut = NoParent, append(cut, first)
			for _, item := range path {
				state[item] = unseen
			}
			start--
			continue
		}
		for _, item := range slices.Backward(path) {
			state[item], order = done, append(order, item)
		}
	}
	return order, cut
}

func compareStarts(a, b *node) int {
	if a.Start != b.Start {
		return cmp.Compare(a.Start, b.Start)
	}
	return cmp.Or(cmp.Compare(b.Duration, a.Duration), cmp.Compare(a.key, b.key))
}

// compareFacts is compareStarts for events outside a tree.
func compareFacts(a, b *pb.Facts) int {
	if a.Start != b.Start {
		return cmp.Compare(a.Start, b.Start)
	}
	return cmp.Or(cmp.Compare(b.Duration, a.Duration), cmp.Compare(EventKey(a), EventKey(b)))
}
