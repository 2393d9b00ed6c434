package resolve

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/run/facts"
)

// sharing divides a trace among its sessions. Most traces name one at most, and need none of it but the count.
type sharing struct {
	// sessions and users are those that facts[:counted] name.
	sessions, users fewNames
	counted         int

	// tree holds facts[:inTree].
	tree   *sessionTree
	inTree int

	shares  map[Label]*share
	inOrder []*share
	// rest holds the events of no session.
	rest *share
}

// fewNames counts distinct names, up to two.
type fewNames struct {
	first string
	count int
}

func (n *fewNames) add(name string) {
	switch {
	case name == "" || name == n.first:
	case n.count == 0:
		n.first, n.count = name, 1
	default:
		n.count = 2
	}
}

// share is one session's events within a trace.
type share struct {
	name  string
	label Label
	// nodes may list events that have moved on, or one twice, while resolution is nil.
	nodes      []*treeNode
	resolution *resolution
	// resolution holds nodes[:added], of which first is the earliest.
	added    int
	first    *treeNode
	received int64
	resolved *Resolved
}

// MayBeShared is false if no part of this generation's facts can have resolved into shares.
func (u *Unit) MayBeShared() bool {
	u.countNames()
	return u.sessions.count > 1 || u.users.count > 1 || len(u.rivals) > 0
}

func (u *Unit) countNames() {
	for ; u.counted < len(u.facts); u.counted++ {
		if c := u.facts[u.counted].Context; !c.SessionIsUnit {
			u.sessions.add(c.Session)
			u.users.add(c.User)
		}
	}
}

// sortOutSessions reports whether the unit is a trace of several sessions.
func (u *Unit) sortOutSessions() bool {
	u.countNames()
	byUser := u.sessions.count == 0
	if u.enclosing == nil && u.sessions.count < 2 && (!byUser || u.users.count < 2) {
		return false
	}
	fits := u.tree != nil && u.tree.byUser == byUser
	for ; fits && u.inTree < len(u.facts); u.inTree++ {
		f := u.facts[u.inTree]
		fits = f.Retracted || u.tree.add(f, f.ParentId)
	}
	if !fits {
		u.tree, u.inTree = newSessionTree(byUser, u.enclosing), len(u.facts)
		u.tree.addAll(slices.DeleteFunc(slices.Clone(u.facts), func(f versioned) bool { return f.Retracted }))
		u.shares, u.inOrder, u.rest = map[Label]*share{}, nil, &share{name: u.name}
	}
	return u.enclosing != nil || u.tree.holdsSeveral()
}

func (u *Unit) resolveShares() *Resolved {
	known := len(u.inOrder)
	for _, n := range u.tree.reseat() {
		to := u.shareOf(n.seat)
		to.resolved = nil
		if n.share == to {
			continue
		}
		if n.share != nil {
			n.share.resolution, n.share.resolved = nil, nil
		}
		n.share, to.nodes = to, append(to.nodes, n)
	}
	// A few new ones are put in place. Sorting all would cost more than all else in a trace of many sessions.
	fresh := slices.Clone(u.inOrder[known:])
	slices.SortFunc(fresh, compareShares)
	u.inOrder = u.inOrder[:known]
	for _, s := range fresh {
		at, _ := slices.BinarySearchFunc(u.inOrder, s, compareShares)
		u.inOrder = slices.Insert(u.inOrder, at, s)
	}

	own := *u.resolveShare(u.rest)
	own.Revision, own.Received = u.Revision(), u.received
	own.Summary.Session, own.Summary.Placeholder, own.Summary.Active = "", false, false
	own.Summary.Provenance = Provenance{}
	own.Shares = make([]*Resolved, 0, len(u.inOrder))
	for _, s := range u.inOrder {
		if r := u.resolveShare(s); len(r.Parts) > 0 {
			own.Shares = append(own.Shares, r)
		}
	}
	return &own
}

func compareShares(a, b *share) int { return cmp.Compare(a.name, b.name) }

func (u *Unit) shareOf(at seat) *share {
	if !at.taken {
		return u.rest
	}
	s := u.shares[at.label]
	if s == nil {
		s = &share{name: facts.ShareUnit(u.name, at.label.Session, at.label.User), label: at.label}
		u.shares[at.label], u.inOrder = s, append(u.inOrder, s)
	}
	return s
}

func (u *Unit) resolveShare(s *share) *Resolved {
	if s.resolved != nil {
		return s.resolved
	}
	if s.resolution == nil {
		seen := make(map[*treeNode]bool, len(s.nodes))
		s.nodes = slices.DeleteFunc(s.nodes, func(n *treeNode) bool {
			again := seen[n]
			seen[n] = true
			return again || n.share != s
		})
		s.resolution, s.added, s.first, s.received = newResolution(s.name, u.explain), 0, nil, 0
	}
	for _, n := range s.nodes[s.added:] {
		s.resolution.add(n.Facts)
		s.received = max(s.received, n.received)
		if s.first == nil || compareFacts(n.Facts, s.first.Facts) < 0 {
			s.first = n
		}
	}
	s.added = len(s.nodes)
	s.resolved = s.resolution.resolve()
	s.resolved.Revision, s.resolved.Received, s.resolved.Label = u.Revision(), s.received, s.label
	s.resolved.Summary.History = u.history()
	if s != u.rest && s.first != nil {
		s.describe(&s.resolved.Summary)
	}
	return s.resolved
}

// describe names a share's session, and fills in the user and attributes that only the span around it states.
func (s *share) describe(summary *Summary) {
	switch {
	case s.label.Session != "":
		summary.Session, summary.Placeholder = s.label.Session, false
	case s.label.User != "" && summary.Placeholder:
		trace := xxh3.HashString(facts.SourceUnit(s.name))
		summary.Session = derivedTrace(trace, xxh3.HashString(s.label.User)).String()
	}
	around := s.first.seat.around
	if around == nil || (around.Session != "" && around.Session != summary.Session) {
		return
	}
	summary.User = cmp.Or(summary.User, around.User)
	summary.Attributes = maps.Clone(summary.Attributes)
	for _, a := range around.Attributes {
		summary.fillAttribute(a.Key, a.Value)
	}
}
