package graph

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/run/resolve"
)

// transaction is one attempt to change some units. What it reads may be of different moments,
// but then the head has changed too, and nothing is written.
type transaction struct {
	db        *DB
	workspace string
	from, to  head
	patch     patch
	nodes     map[ref]*shared
	units     []*unitChange
}

// unitState is what a unit's node says of it. The counts of the shared nodes are sums over these.
type unitState struct {
	Revision uint64 `json:"r"`
	// Stamp is that of the write that last changed the unit's steps.
	Stamp int64 `json:"w"`
	Age   int64 `json:"g"`
	Size  int64 `json:"b"`
	support
}

// unitStateOf takes a row of lookUp.
func unitStateOf(r row) (*unitState, error) {
	state := new(unitState)
	if err := json.Unmarshal([]byte(r.text(2)), state); err != nil {
		return nil, fmt.Errorf("read the graph's unit %s: %w", r.key(0), err)
	}
	return state, nil
}

// support is what a unit keeps in being. A unit without runs supports nothing.
type support struct {
	Session     key    `json:"s,omitempty"`
	Agents      []key  `json:"a,omitempty"` // sorted
	Tools       []key  `json:"t,omitempty"` // sorted
	Composition string `json:"c,omitempty"`
}

type unitChange struct {
	change
	id          int64 // of the unit's node, if before is set
	before, now *unitState
	revision    *revision
}

func newTransaction(db *DB, workspace string, h head) *transaction {
	t := &transaction{db: db, workspace: workspace, from: h, to: h, nodes: map[ref]*shared{}}
	t.to.stamp, t.to.writes, t.to.written = 1+rand.Int64N(1<<53), h.writes+1, time.Now().UnixMilli()
	return t
}

func (t *transaction) plan(ctx context.Context, changes []change) error {
	if err := t.admit(ctx, changes); err != nil || len(t.units) == 0 {
		return err
	}
	var strangers []*unitChange
	for _, u := range t.units {
		ledger := u.Ledger
		if u.before == nil || ledger == nil || ledger.stamp != u.before.Stamp {
			ledger = new(Ledger)
			if u.before != nil && u.before.Session != 0 {
				strangers = append(strangers, u)
			}
		}
		if u.before != nil {
			t.to.size -= u.before.Size
		}
		if u.Resolved == nil {
			t.patch.delete(u.id)
			continue
		}
		u.revision = ledger.revise(&t.patch, u.key, u.Resolved)
		u.now = &unitState{
			u.Resolved.Revision, t.to.stamp, t.age(u.Resolved), unitBytes + u.revision.size, t.supportOf(u.Resolved),
		}
		t.to.size += u.now.Size
		values := []any{u.key, string(must(json.Marshal(u.now))), u.now.Age, u.now.Size}
		if u.before == nil {
			t.patch.create(unitLabel, values)
		} else {
			t.patch.update(u.id, unitLabel, values)
		}
	}
	if err := t.sweep(ctx, strangers); err != nil {
		return err
	}
	if err := t.settleShared(ctx); err != nil {
		return err
	}
	for _, u := range t.units {
		if u.revision != nil {
			u.revision.relink(&t.patch, func(r ref) handle { return t.nodes[r].handle })
		}
	}
	return nil
}

// admit reads the units' nodes, and keeps the changes that are due.
func (t *transaction) admit(ctx context.Context, changes []change) error {
	keys := make([]key, len(changes))
	for i, c := range changes {
		keys[i] = c.key
	}
	found, err := t.db.lookUp(ctx, t.workspace, unitLabel, keys)
	if err != nil {
		return err
	}
	for _, c := range changes {
		u := &unitChange{change: c}
		if r, ok := found[c.key]; ok {
			delete(found, c.key) // so that a unit that is named twice is removed once
			u.id = r.int(1)
			if u.before, err = unitStateOf(r); err != nil {
				return err
			}
		}
		if !t.due(u) {
			continue
		}
		if u.forBound && u.before.Session != 0 {
			t.to.horizon = max(t.to.horizon, u.before.Age)
		}
		t.units = append(t.units, u)
	}
	return nil
}

func (t *transaction) due(u *unitChange) bool {
	switch {
	case u.Resolved == nil:
		return u.before != nil && (u.ifAge == nil || *u.ifAge == u.before.Age) &&
			(u.below == 0 || u.before.Revision < u.below)
	case u.before == nil:
		return u.takesRoom() && (!u.restoring || t.from.horizon == 0 || t.age(u.Resolved) > t.from.horizon)
	case u.restoring:
		return u.Resolved.Revision > u.before.Revision
	default:
		return u.Resolved.Revision >= u.before.Revision
	}
}

// age orders units for Trim. A sender's clock that runs ahead must not keep a unit for ever.
func (t *transaction) age(r *resolve.Resolved) int64 { return min(millis(r.Summary.End), t.to.written) }

func hasRuns(r *resolve.Resolved) bool {
	return slices.ContainsFunc(r.Parts, func(p *resolve.Part) bool { return len(p.Runs) > 0 })
}

// supportOf also names the shared nodes, in case they have to be created.
func (t *transaction) supportOf(r *resolve.Resolved) support {
	if !hasRuns(r) {
		return support{}
	}
	s := support{Session: nameKey(r.Summary.Session), Composition: r.Summary.Composition}
	t.node(sessionLabel, s.Session).name = r.Summary.Session
	for _, agent := range r.Summary.Members() {
		n := t.node(agentLabel, agentKey(agent))
		n.name, n.service = agent.Name, agent.Service
		s.Agents = append(s.Agents, n.key)
	}
	for _, use := range r.Summary.Tools {
		n := t.node(toolLabel, nameKey(use.Tool))
		n.name = use.Tool
		s.Tools = append(s.Tools, n.key)
	}
	slices.Sort(s.Agents)
	slices.Sort(s.Tools)
	s.Tools = slices.Compact(s.Tools)
	return s
}

// sweep deletes the steps of units for which there is no ledger. They are found through their session.
func (t *transaction) sweep(ctx context.Context, units []*unitChange) error {
	if len(units) == 0 {
		return nil
	}
	bySession := map[key][]key{}
	for _, u := range units {
		bySession[u.before.Session] = append(bySession[u.before.Session], u.key)
	}
	var sessions []any
	for session, keys := range bySession {
		sessions = append(sessions, []any{session, keys})
	}
	rows, err := t.db.read(ctx, t.workspace, `
		UNWIND $sessions AS pair WITH pair[0] AS key, pair[1] AS units
		MATCH (s:Session {_key: key}) WITH s, units
		MATCH (s)<-[:IN_SESSION]-(run) WHERE run._unit IN units WITH collect(run) AS runs
		CALL { WITH runs UNWIND runs AS run WITH run MATCH (run)<-[:IN_TRACE]-(step) RETURN collect(id(step)) AS steps }
		RETURN steps + [run IN runs | id(run)]`, params{"sessions": sessions})
	for _, r := range rows {
		for ids, i := r.list(0), 0; i < len(ids); i++ {
			t.patch.delete(ids.int(i))
		}
	}
	return err
}

// lookUp returns the key, id, state and name of each node that exists.
func (db *DB) lookUp(ctx context.Context, workspace string, l label, keys []key) (map[key]row, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	rows, err := db.read(ctx, workspace,
		`UNWIND $keys AS key MATCH (n:`+labels[l].name+` {_key: key}) RETURN key, id(n), n._state, n.name`,
		params{"keys": keys})
	found := make(map[key]row, len(rows))
	for _, r := range rows {
		found[r.key(0)] = r
	}
	return found, err
}

func (t *transaction) commit(ctx context.Context) error {
	if len(t.units) == 0 {
		return nil
	}
	idOf, err := t.db.apply(ctx, t.workspace, &t.patch, t.from, t.to)
	if err != nil {
		return err
	}
	for _, u := range t.units {
		if u.revision != nil {
			u.revision.record(u.Ledger, t.to.stamp, idOf)
		}
	}
	return nil
}
