package graph

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/run/resolve"
)

// Selection is a node of a Network, or one of its edges.
type Selection struct {
	// Node is a NetworkNode's id. Leave it empty to select an edge.
	Node string
	// From, To and Kind are a NetworkEdge's.
	From, To, Kind string
	// Failed keeps only the steps that failed.
	Failed bool
}

// Step is a run, a tool call or a message.
type Step struct {
	ID string `json:"id"`
	// Kind is run, tool_call, or the kind of a message.
	Kind    string `json:"kind" enum:"run,tool_call,delegation,message,reply"`
	Agent   string `json:"agent"`
	Service string `json:"service"`
	// Target is the tool that was called, or the agent that a message was sent to.
	Target     string    `json:"target,omitempty"`
	Session    string    `json:"session_id"`
	TraceID    string    `json:"trace_id"`
	SpanID     string    `json:"span_id"`
	Time       time.Time `json:"time"`
	DurationMS int64     `json:"duration_ms"`
	OK         bool      `json:"ok"`
	Guessed    bool      `json:"guessed"`
}

const defaultPage, maxPage = 50, 1000

// Behind lists, newest first, the steps behind a node or an edge of the Network for the same filter: runs for an
// agent, a composition or a membership, calls for a tool or its use, and messages for an edge between agents.
// Pass next as the cursor for the following page; it is empty after the last. A malformed selection or cursor
// gives a *QueryError, and a node that no longer exists an empty list.
func (db *DB) Behind(
	ctx context.Context, workspace string, of Selection, filter Filter, limit int, cursor string,
) (steps []Step, next string, err error) {
	l, ends, err := of.parse()
	if err != nil {
		return nil, "", err
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	c := filter.conditions(l)
	for i, end := range ends {
		rows, err := db.read(ctx, workspace, `MATCH (n:`+labels[end.label].name+` {_key: $key}) RETURN n.name, n.service`,
			params{"key": end.key})
		if err != nil || len(rows) == 0 {
			return []Step{}, "", err
		}
		name, service := rows[0].text(0), rows[0].text(1)
		switch {
		case end.label == compositionLabel:
			c.match = `MATCH (c:Composition {_key: $composition}) WITH c MATCH (c)<-[:FORMS]-(s) WITH s MATCH (s)<-[:IN_SESSION]-(n)`
			c.args["composition"] = end.key
		case end.label == toolLabel:
			c.add("n.tool = $tool", "tool", name)
		case i == 0:
			c.add("n.agent = $from_agent", "from_agent", name)
			c.add("n.service = $from_service", "from_service", service)
		default:
			c.add("n.to_agent = $to_agent", "to_agent", name)
			c.add("n.to_service = $to_service", "to_service", service)
			c.add("n.kind = $kind", "kind", of.Kind)
		}
	}
	if of.Failed {
		c.add("n.ok = $ok", "ok", false)
	}
	if cursor != "" {
		at, id, found := strings.Cut(cursor, ".")
		c.args["before"], err = strconv.ParseInt(at, 10, 64)
		if err != nil || !found {
			return nil, "", &QueryError{"the cursor is not one that this list gave"}
		}
		c.add("n.started_at <= $before AND (n.started_at < $before OR n.id < $id)", "id", id)
	}
	limit = min(cmp.Or(max(0, limit), defaultPage), maxPage)
	c.args["limit"] = limit + 1
	rows, err := db.read(ctx, workspace, c.match+c.where()+`WITH n ORDER BY n.started_at DESC, n.id DESC LIMIT $limit
		RETURN n.id, n.kind, n.agent, n.service, coalesce(n.tool, n.to_agent), n.session, n.trace_id, n.span_id, n.started_at, n.ended_at, n.ok, n.guessed`, c.args)
	if err != nil {
		return nil, "", err
	}
	if len(rows) > limit {
		rows, next = rows[:limit], fmt.Sprintf("%d.%s", rows[limit-1].int(8), rows[limit-1].text(0))
	}
	steps = make([]Step, len(rows))
	for i, r := range rows {
		steps[i] = Step{
			ID: r.text(0), Kind: cmp.Or(stepKinds[l], r.text(1)), Agent: r.text(2), Service: r.text(3), Target: r.text(4),
			Session: r.text(5),
			TraceID: r.text(6), SpanID: r.text(7), Time: r.at(8), DurationMS: r.int(9) - r.int(8), OK: r.bool(10),
			Guessed: r.bool(11),
		}
	}
	return steps, next, nil
}

var (
	stepKinds = map[label]string{traceLabel: "run", toolCallLabel: "tool_call"}
	nodeKinds = map[string]label{KindAgent: agentLabel, KindTool: toolLabel, KindComposition: compositionLabel}
	// edgeKinds gives what each kind of edge leads to, and what is behind it.
	edgeKinds = map[string]struct{ to, steps label }{
		KindUses:                   {toolLabel, toolCallLabel},
		KindMemberOf:               {compositionLabel, traceLabel},
		string(resolve.Delegation): {agentLabel, messageLabel},
		string(resolve.Note):       {agentLabel, messageLabel},
		string(resolve.Reply):      {agentLabel, messageLabel},
	}
)

// parse gives the label of the steps, and the node or the edge's two ends.
func (s Selection) parse() (steps label, ends []ref, err error) {
	ids := []string{s.From, s.To}
	if s.Node != "" {
		ids = []string{s.Node}
	}
	for _, id := range ids {
		kind, hex, _ := strings.Cut(id, ":")
		l, known := nodeKinds[kind]
		if !known || parseKey(hex) == 0 {
			return 0, nil, &QueryError{fmt.Sprintf("%q is not the id of a node of the network", id)}
		}
		ends = append(ends, ref{l, parseKey(hex)})
	}
	switch edge, known := edgeKinds[s.Kind]; {
	case s.Node != "" && ends[0].label == toolLabel:
		return toolCallLabel, ends, nil
	case s.Node != "":
		return traceLabel, ends, nil
	case known && ends[0].label == agentLabel && ends[1].label == edge.to:
		return edge.steps, ends, nil
	}
	return 0, nil, &QueryError{fmt.Sprintf("no edge of kind %q leads from %s to %s", s.Kind, s.From, s.To)}
}
