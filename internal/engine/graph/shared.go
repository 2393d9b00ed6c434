package graph

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// shared is an agent, a tool, a session or a composition. It exists for as long as something supports it.
type shared struct {
	ref
	name, service string // known if a unit of the transaction names it; a session's name is its id
	loaded        bool
	exists        bool
	handle        handle
	stored        string // the state as it was read
	sharedState
}

// sharedState changes only in the query that changes the units that it counts, so it cannot drift.
type sharedState struct {
	// Count is of units; for a composition, of sessions.
	Count int `json:"n"`
	// Members counts a session's units by agent. A composition has each member once.
	Members counts[key] `json:"m,omitempty"`
	// Names counts what a session's units, or a composition's sessions, call the composition.
	Names counts[string] `json:"c,omitempty"`
}

type counts[T cmp.Ordered] map[T]int

// add ignores the zero item.
func (c *counts[T]) add(item T, n int) {
	if item == *new(T) {
		return
	}
	if *c == nil {
		*c = counts[T]{}
	}
	(*c)[item] += n
	if (*c)[item] == 0 {
		delete(*c, item)
	}
}

func (c counts[T]) sorted() []T { return slices.Sorted(maps.Keys(c)) }

// least is a choice that does not depend on the order of arrival.
func (c counts[T]) least() (item T) {
	if len(c) > 0 {
		item = c.sorted()[0]
	}
	return item
}

// team is who works together in a session.
type team struct {
	members     []key
	composition key // zero for fewer than two members
	name        string
}

func (n *shared) team() team {
	t := team{members: n.Members.sorted(), name: n.Names.least()}
	if len(t.members) > 1 {
		t.composition = compositionKey(t.members)
	}
	return t
}

func (t *transaction) node(l label, k key) *shared {
	n := t.nodes[ref{l, k}]
	if n == nil {
		n = &shared{ref: ref{l, k}}
		t.nodes[n.ref] = n
	}
	return n
}

// load reads the nodes of a label that were named since it was last called.
func (t *transaction) load(ctx context.Context, l label) error {
	var keys []key
	for _, n := range t.nodes {
		if n.label == l && !n.loaded {
			n.loaded, keys = true, append(keys, n.key)
		}
	}
	found, err := t.db.lookUp(ctx, t.workspace, l, keys)
	for k, r := range found {
		n := t.node(l, k)
		n.exists, n.handle, n.stored, n.name = true, existing(r.int(1)), r.text(2), cmp.Or(n.name, r.text(3))
		if err := json.Unmarshal([]byte(n.stored), &n.sharedState); err != nil {
			return fmt.Errorf("read the graph's %s %s: %w", labels[l].name, k, err)
		}
	}
	return err
}

// eachSupport visits what the units supported, with -1, and what they support now, with +1.
func (t *transaction) eachSupport(visit func(s *support, sign int)) {
	for _, u := range t.units {
		if u.before != nil && u.before.Session != 0 {
			visit(&u.before.support, -1)
		}
		if u.now != nil && u.now.Session != 0 {
			visit(&u.now.support, +1)
		}
	}
}

// settleShared adds to the patch what the units' changes mean for the shared nodes and the edges among them.
func (t *transaction) settleShared(ctx context.Context) error {
	t.eachSupport(func(s *support, _ int) {
		t.node(sessionLabel, s.Session)
		for _, tool := range s.Tools {
			t.node(toolLabel, tool)
		}
	})
	if err := t.load(ctx, sessionLabel); err != nil {
		return err
	}
	before, now := map[*shared]team{}, map[*shared]team{}
	for _, n := range t.nodes {
		if n.label == sessionLabel {
			before[n] = n.team()
		}
	}
	t.eachSupport(func(s *support, sign int) {
		session := t.node(sessionLabel, s.Session)
		session.Count += sign
		session.Names.add(s.Composition, sign)
		for _, agent := range s.Agents {
			session.Members.add(agent, sign)
			t.node(agentLabel, agent)
		}
	})
	for session := range before {
		now[session] = session.team()
		for _, team := range []team{before[session], now[session]} {
			for _, agent := range team.members {
				t.node(agentLabel, agent)
			}
			if team.composition != 0 {
				t.node(compositionLabel, team.composition)
			}
		}
	}
	for _, l := range []label{agentLabel, toolLabel, compositionLabel} {
		if err := t.load(ctx, l); err != nil {
			return err
		}
	}

	t.eachSupport(func(s *support, sign int) {
		for _, agent := range s.Agents {
			t.node(agentLabel, agent).Count += sign
		}
		for _, tool := range s.Tools {
			t.node(toolLabel, tool).Count += sign
		}
	})
	for session := range before {
		t.countTeam(before[session], -1)
		t.countTeam(now[session], +1)
	}
	for _, n := range t.nodes {
		// What was supported must exist. If not, another writer came between the reads.
		if !n.exists && n.Count <= 0 {
			return errConflict
		}
	}
	for _, n := range t.nodes {
		t.place(n)
	}
	t.linkTeams(before, now)
	return nil
}

func (t *transaction) countTeam(team team, sign int) {
	if team.composition == 0 {
		return
	}
	composition := t.node(compositionLabel, team.composition)
	composition.Count += sign
	composition.Names.add(team.name, sign)
	if composition.Members == nil {
		for _, member := range team.members {
			composition.Members.add(member, 1)
		}
	}
}

// place creates, updates or deletes a node.
func (t *transaction) place(n *shared) {
	if n.Count <= 0 {
		t.patch.delete(n.handle.n)
		return
	}
	state := string(must(json.Marshal(n.sharedState)))
	if state == n.stored {
		return
	}
	var values []any
	mutable := 3 // how many of them can change
	switch n.label {
	case agentLabel:
		values, mutable = []any{n.key, state, n.name, n.service}, 2
	case toolLabel:
		values, mutable = []any{n.key, state, n.name}, 2
	case sessionLabel:
		values = []any{n.key, state, n.team().composition, n.name}
	default:
		values = []any{n.key, state, t.compositionName(n)}
	}
	if n.exists {
		t.patch.update(n.handle.n, n.label, values[:mutable])
	} else {
		n.handle = t.patch.create(n.label, values)
	}
}

func (t *transaction) compositionName(n *shared) string {
	if name := n.Names.least(); name != "" {
		return name
	}
	var names []string
	for member := range n.Members {
		names = append(names, t.nodes[ref{agentLabel, member}].name)
	}
	return nameAfter(names)
}

// nameAfter names a composition after its members, which it sorts.
func nameAfter(members []string) string {
	slices.Sort(members)
	return strings.Join(members, " + ")
}

func (t *transaction) linkTeams(before, now map[*shared]team) {
	agent := func(k key) handle { return t.node(agentLabel, k).handle }
	for session, was := range before {
		is := now[session]
		for _, member := range was.members {
			if _, stays := slices.BinarySearch(is.members, member); !stays {
				t.patch.unlink(agent(member).n, participatesIn, session.handle.n)
			}
		}
		for _, member := range is.members {
			if _, stays := slices.BinarySearch(was.members, member); !stays {
				t.patch.link(agent(member), participatesIn, session.handle)
			}
		}
		if was.composition != is.composition && was.composition != 0 {
			t.patch.unlink(session.handle.n, forms, t.node(compositionLabel, was.composition).handle.n)
		}
		if was.composition != is.composition && is.composition != 0 {
			t.patch.link(session.handle, forms, t.node(compositionLabel, is.composition).handle)
		}
	}
	for _, n := range t.nodes {
		if n.label == compositionLabel && !n.exists {
			for member := range n.Members {
				t.patch.link(agent(member), memberOf, n.handle)
			}
		}
	}
}
