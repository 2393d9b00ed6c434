package graph

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/synapsee/synapsee/internal/run/resolve"
)

// Filter picks runs, tool calls and messages. A zero field does not narrow.
type Filter struct {
	// From and To bound a step's start, to the millisecond. To is exclusive.
	From, To time.Time
	Session  string
	// Agent is a name. It picks the agent's runs and calls, and the messages that it sent or was sent.
	Agent   string
	Runtime string
	// Service is that of the agent that ran, called or sent.
	Service string
}

// Network is who worked with whom and with what. Its lists are sorted, bounded, and never nil.
type Network struct {
	Nodes []NetworkNode `json:"nodes"`
	Edges []NetworkEdge `json:"edges"`

	OmittedEdges int `json:"omitted_edges,omitempty" doc:"How many edges are left out, past the 10,000 busiest."`
}

// The kinds of NetworkNode.
const (
	KindAgent       = "agent"
	KindTool        = "tool"
	KindComposition = "composition"
)

// The kinds of NetworkEdge, besides those of messages: delegation, message and reply.
const (
	KindUses     = "uses"
	KindMemberOf = "member_of"
)

// NetworkNode is an agent, a tool or a composition.
type NetworkNode struct {
	// ID is the same in every answer.
	ID      string `json:"id"`
	Kind    string `json:"kind" enum:"agent,tool,composition"`
	Name    string `json:"name"`
	Service string `json:"service,omitempty"`
	Members int    `json:"members,omitempty" doc:"How many agents a composition has."`
	Folded  int    `json:"folded,omitempty" doc:"If set, this node adds up so many of its kind, past the 500 busiest."`
	// Tally is of an agent's runs, a tool's calls or a composition's sessions. A session fails if one of its runs does.
	Tally
}

// NetworkEdge leads from an agent to a tool, another agent or a composition.
type NetworkEdge struct {
	From string `json:"from"`
	To   string `json:"to"`
	Kind string `json:"kind" enum:"uses,delegation,message,reply,member_of"`
	// Tally is of calls, messages or sessions.
	Tally
}

// Tally is the traffic behind a node or an edge. Count includes Failures.
type Tally struct {
	Count    int64 `json:"count"`
	Failures int64 `json:"failures"`
}

func (t *Tally) add(other Tally) {
	t.Count, t.Failures = t.Count+other.Count, t.Failures+other.Failures
}

func nodeID(kind string, k key) string { return kind + ":" + k.String() }

// conditions are what a step n must meet.
type conditions struct {
	// match is the clause that finds them.
	match string
	terms []string
	args  params
}

func (c *conditions) add(term, param string, value any) {
	c.terms, c.args[param] = append(c.terms, term), value
}

func (c *conditions) where() string {
	if len(c.terms) == 0 {
		return " "
	}
	return " WHERE " + strings.Join(c.terms, " AND ") + " "
}

func (f Filter) conditions(l label) *conditions {
	c := &conditions{match: "MATCH (n:" + labels[l].name + ")", args: params{}}
	if f.Session != "" { // few enough to reach by their edges
		const runs = `MATCH (s:Session {_key: $session_key}) WITH s MATCH (s)<-[:IN_SESSION]-(n)`
		c.match, c.args["session_key"] = runs, nameKey(f.Session)
		if l != traceLabel {
			c.match += ` WITH n AS run MATCH (run)<-[:IN_TRACE]-(n) WITH n WHERE '` + labels[l].name + `' IN labels(n) WITH n`
		}
	}
	if !f.From.IsZero() {
		c.add("n.started_at >= $from", "from", f.From.UnixMilli())
	}
	if !f.To.IsZero() {
		c.add("n.started_at < $to", "to", f.To.Add(time.Millisecond-1).UnixMilli())
	}
	for _, field := range [][2]string{{"session", f.Session}, {"runtime", f.Runtime}, {"service", f.Service}} {
		if name, value := field[0], field[1]; value != "" {
			c.add("n."+name+" = $"+name, name, value)
		}
	}
	if f.Agent != "" && l == messageLabel {
		c.add("(n.agent = $agent OR n.to_agent = $agent)", "agent", f.Agent)
	} else if f.Agent != "" {
		c.add("n.agent = $agent", "agent", f.Agent)
	}
	return c
}

// Network adds up the steps that the filter picks. A composition shows if one of its sessions has such a run.
//
// It scans the steps' own properties, several labels at once, which is much faster than following their edges.
func (db *DB) Network(ctx context.Context, workspace string, filter Filter) (Network, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	var runs, calls, messages, sessions, teams []row
	group, scanning := errgroup.WithContext(ctx)
	read := func(into *[]row, query string, args params) {
		group.Go(func() (err error) {
			*into, err = db.read(scanning, workspace, query, args)
			return err
		})
	}
	scan := func(into *[]row, l label, then string) {
		c := filter.conditions(l)
		read(into, c.match+c.where()+then, c.args)
	}
	scan(&runs, traceLabel, `RETURN count(n), n.ok, n.service, n.agent`)
	scan(&calls, toolCallLabel, `RETURN count(n), n.ok, n.service, n.agent, n.tool`)
	scan(&messages, messageLabel, `RETURN count(n), n.ok, n.service, n.agent, n.to_service, n.to_agent, n.kind`)
	scan(&sessions, traceLabel, `RETURN n.ok, collect(DISTINCT n.session)`)
	picked := "MATCH (s:Session)"
	if filter.Session != "" {
		picked = "MATCH (s:Session {_key: $session})"
	}
	read(&teams, picked+` WHERE s._composition <> $none RETURN s._composition, collect(s.id)`, params{
		"none": key(0), "session": nameKey(filter.Session),
	})
	if err := group.Wait(); err != nil {
		return Network{}, err
	}

	n := NewNetworkSum()
	for _, r := range runs {
		n.AddRuns(agentAt(r, 2), tallyOf(r))
	}
	for _, r := range calls {
		n.AddCalls(agentAt(r, 2), r.text(4), tallyOf(r))
	}
	for _, r := range messages {
		n.AddMessages(agentAt(r, 2), agentAt(r, 4), r.text(6), tallyOf(r))
	}
	formed := sessionsByComposition(sessions, teams)
	compositions, err := db.readCompositions(ctx, workspace, slices.Collect(maps.Keys(formed)))
	if err != nil {
		return Network{}, err
	}
	for _, r := range compositions {
		c := Composition{Name: r.text(1), Sessions: formed[r.key(0)]}
		members := r.list(2)
		for i := range members {
			c.Members = append(c.Members, agentAt(members.list(i), 0))
		}
		n.AddComposition(c)
	}
	return n.Network(), nil
}

// agentAt reads a service and a name from a row.
func agentAt(r row, at int) resolve.Agent {
	return resolve.Agent{Service: r.text(at), Name: r.text(at + 1)}
}

// readCompositions gives one row for each: a row for each member would repeat a name that lists them all.
func (db *DB) readCompositions(ctx context.Context, workspace string, keys []key) ([]row, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	return db.read(ctx, workspace, `UNWIND $keys AS key MATCH (c:Composition {_key: key})
		WITH c MATCH (c)<-[:MEMBER_OF]-(a) WITH c, collect([a.service, a.name]) AS members
		RETURN c._key, left(c.name, $length), members`, params{"keys": keys, "length": maxCompositionName + 1})
}

// tallyOf reads a row that starts with a count and whether those steps were ok.
func tallyOf(r row) Tally {
	if r.bool(1) {
		return Tally{Count: r.int(0)}
	}
	return Tally{Count: r.int(0), Failures: r.int(0)}
}

func sessionsByComposition(sessions, teams []row) map[key]Tally {
	failures := map[string]int64{}
	for _, r := range sessions {
		for ids, i := r.list(1), 0; i < len(ids); i++ {
			failures[ids.text(i)] |= tallyOf(row{int64(1), r[0]}).Failures
		}
	}
	formed := map[key]Tally{}
	for _, r := range teams {
		var tally Tally
		for ids, i := r.list(1), 0; i < len(ids); i++ {
			if failed, picked := failures[ids.text(i)]; picked {
				tally.add(Tally{1, failed})
			}
		}
		if tally.Count > 0 {
			formed[r.key(0)] = tally
		}
	}
	return formed
}
