package resolve

import (
	"cmp"
	"slices"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// Label tells apart the sessions of one trace: by their ids, or in a trace that names none, by their users.
// The zero Label is that of the runs that name neither.
type Label struct{ Session, User string }

// sessionTree works out which session each event of a trace is of.
//
// An outermost run or call is of the session that the outermost event within it names. A span around one
// session's work is that session's too, and its own name for it wins. A span around several is nobody's.
// Adding an event costs about as much as the events whose session it changes.
type sessionTree struct {
	byUser bool
	// enclosing holds the spans that are known to have held another session, which has been removed.
	enclosing map[event.SpanID]bool

	root    treeNode
	spans   map[uint64]*treeNode
	changed []*treeNode
}

// treeNode is an event, or with no facts a parent that has not come.
type treeNode struct {
	versioned
	span     event.SpanID
	parent   *treeNode
	children []*treeNode

	// naming is the outermost event within it that has a label, depth levels down.
	naming *pb.Facts
	depth  int
	// ownCalls says that it holds a call with no run's span between.
	ownCalls bool
	// work is what it holds, and below counts its children by theirs.
	work  work
	below map[work]int

	seat seat
	// share is the one that holds the event now.
	share *share
}

// work says whose runs and calls a span holds.
type work struct {
	any, several bool
	label        Label
}

// seat is where an event belongs, and what it passes on to those within it.
type seat struct {
	// taken is false for an event of no session. Its label is then for the runs within it that have none.
	taken bool
	label Label
	// around is the nearest span of no session that states a user or attributes.
	around *pb.Context
}

func newSessionTree(byUser bool, enclosing map[event.SpanID]bool) *sessionTree {
	return &sessionTree{byUser: byUser, enclosing: enclosing, spans: map[uint64]*treeNode{}}
}

func (t *sessionTree) labelOf(f *pb.Facts) Label {
	if t.byUser {
		return Label{User: f.GetContext().GetUser()}
	}
	return Label{Session: f.GetContext().GetSession()}
}

// addAll fills an empty tree, and cuts cycles where the resolver does.
func (t *sessionTree) addAll(all []versioned) {
	facts := make([]*pb.Facts, len(all))
	byFacts := make(map[*pb.Facts]versioned, len(all))
	for i, f := range all {
		facts[i], byFacts[f.Facts] = f.Facts, f
	}
	_, topDown := buildTree(facts)
	for _, n := range topDown {
		parent := n.ParentId
		if n.cut {
			parent = 0
		}
		t.add(byFacts[n.Facts], parent)
	}
}

// add reports false if the event closes a cycle. The tree is then of no further use.
func (t *sessionTree) add(f versioned, parentID uint64) bool {
	n, parent := new(treeNode), &t.root
	if !f.IsLog {
		n = t.span(f.EventId)
	}
	if parentID != 0 {
		parent = t.span(parentID)
	}
	if parent == n || (len(n.children) > 0 && parent.isWithin(n)) {
		return false
	}
	t.root.count(n.work, -1)
	n.versioned, n.parent, n.work = f, parent, work{}
	parent.children = append(parent.children, n)
	if t.labelOf(f.Facts) != (Label{}) {
		n.naming, n.depth = f.Facts, 0
	}
	n.ownCalls = n.ownCalls || IsCall(f.Facts)
	t.raise(n)
	return true
}

func (t *sessionTree) span(id uint64) *treeNode {
	n := t.spans[id]
	if n == nil {
		n = &treeNode{span: event.SpanID(id), parent: &t.root}
		t.spans[id] = n
	}
	return n
}

func (n *treeNode) isWithin(other *treeNode) bool {
	for n != nil && n != other {
		n = n.parent
	}
	return n != nil
}

// IsCall tells whether an event reports a model call, a tool call or a message.
func IsCall(f *pb.Facts) bool { return f.Model != nil || f.Tool != nil || f.Message != nil }

// IsWork tells whether an event is for certain a call or part of an agent's run. All within it is of its session.
func IsWork(f *pb.Facts) bool {
	return IsCall(f) || (f.Run.GetIdentity() != pb.Run_INHERITED && !f.Run.Tentative)
}

// count leaves out the children that hold no work.
func (n *treeNode) count(w work, by int) {
	if !w.any {
		return
	}
	if n.below == nil {
		n.below = map[work]int{}
	}
	n.below[w] += by
	if n.below[w] == 0 {
		delete(n.below, w)
	}
}

// raise passes on to the spans around n what has changed within it.
func (t *sessionTree) raise(n *treeNode) {
	for first := true; n != &t.root; n, first = n.parent, false {
		parent, now := n.parent, t.workOf(n)
		goesOn := now != n.work
		if goesOn {
			parent.count(n.work, -1)
			parent.count(now, +1)
			n.work = now
		}
		if goesOn || first {
			t.changed = append(t.changed, n)
		}
		if n.ownCalls && !parent.ownCalls && n.GetRun().GetIdentity() != pb.Run_THIS_SPAN {
			parent.ownCalls, goesOn = true, true
		}
		if n.naming != nil && parent.isNamedBetterBy(n) {
			parent.naming, parent.depth, goesOn = n.naming, n.depth+1, true
		}
		if !goesOn {
			return
		}
	}
}

func (n *treeNode) isNamedBetterBy(child *treeNode) bool {
	if n.naming == nil {
		return true
	}
	return cmp.Or(cmp.Compare(child.depth+1, n.depth), compareFacts(child.naming, n.naming)) < 0
}

func (t *sessionTree) workOf(n *treeNode) work {
	if n.Facts != nil && (IsWork(n.Facts) || (n.Run != nil && n.ownCalls)) {
		return work{any: true, label: t.labelOf(n.naming)}
	}
	label, several := n.labelBelow()
	switch {
	case several || t.enclosing[n.span]:
		return work{any: true, several: true}
	case len(n.below) == 0:
		return work{}
	}
	return work{any: true, label: cmp.Or(t.labelOf(n.Facts), label, t.labelOf(n.naming))}
}

// labelBelow gives the one label of the work within a span's children, unless there are several.
func (n *treeNode) labelBelow() (label Label, several bool) {
	if len(n.below) > 2 {
		return Label{}, true
	}
	for w := range n.below {
		if w.several || (w.label != Label{} && label != Label{}) {
			return Label{}, true
		}
		label = cmp.Or(label, w.label)
	}
	return label, false
}

// holdsSeveral tells whether the trace has the work of more than one session.
func (t *sessionTree) holdsSeveral() bool {
	_, several := t.root.labelBelow()
	return several
}

// reseat gives the events whose seat may have changed since the last call, some of them more than once.
func (t *sessionTree) reseat() (nodes []*treeNode) {
	pending := t.changed
	t.changed = nil
	slices.Reverse(pending) // parents tend to have been added first
	for len(pending) > 0 {
		n := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if n.Facts != nil {
			nodes = append(nodes, n)
		}
		if now := t.seatOf(n); now != n.seat {
			n.seat = now
			pending = append(pending, n.children...)
		}
	}
	return nodes
}

func (t *sessionTree) seatOf(n *treeNode) seat {
	s, own := n.parent.seat, t.labelOf(n.Facts)
	switch {
	case s.taken:
	case n.work.several:
		s.label = cmp.Or(own, s.label)
		if c := n.GetContext(); c.GetUser() != "" || len(c.GetAttributes()) > 0 {
			s.around = c
		}
	case n.work.any || own != Label{}:
		s.taken, s.label = true, cmp.Or(n.work.label, own, s.label)
	}
	return s
}
