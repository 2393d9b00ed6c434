package graph

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// Node is a node in a Result, without its bookkeeping properties. Its id holds only within that result.
type Node struct {
	Type       string         `json:"type"` // "node"
	ID         int64          `json:"id"`
	Labels     []string       `json:"labels"`
	Properties map[string]any `json:"properties"`
}

// Edge is an edge in a Result. From and To are the ids of nodes.
type Edge struct {
	Type     string `json:"type"` // "edge"
	ID       int64  `json:"id"`
	Relation string `json:"relation"`
	From     int64  `json:"from"`
	To       int64  `json:"to"`
}

// Path is a path in a Result.
type Path struct {
	Type  string `json:"type"` // "path"
	Nodes []any  `json:"nodes"`
	Edges []any  `json:"edges"`
}

// The types of value in FalkorDB's compact replies. The driver's decoder is not used for users' queries: it knows no
// dates, passes over errors, and looks up names with a call that can create a graph and takes no context.
const (
	typeNull = iota + 1
	typeString
	typeInteger
	typeBoolean
	typeDouble
	typeArray
	typeEdge
	typeNode
	typePath
	typeMap
	typePoint
	typeVector
	typeDateTime
	typeDate
	typeTime
	typeDuration
)

// decoder turns a reply into values. Replies give labels, relations and properties by number.
type decoder struct {
	fetch func(procedure string) ([]any, error)
	names map[string][]any
	err   error
}

func decodeResult(ctx context.Context, conn *redis.Client, graph string, reply []any) (Result, error) {
	result := Result{Columns: []string{}, Rows: [][]any{}}
	if len(reply) < 3 { // statistics alone
		return result, nil
	}
	d := decoder{names: map[string][]any{}, fetch: func(procedure string) ([]any, error) {
		names, err := do(ctx, conn, "GRAPH.RO_QUERY", graph, "CALL "+procedure+"()").Slice()
		if err != nil {
			return nil, err
		}
		return row(names).list(1), nil
	}}
	for columns, i := row(reply).list(0), 0; i < len(columns); i++ {
		result.Columns = append(result.Columns, columns.list(i).text(1))
	}
	rows := row(reply).list(1)
	result.Truncated = len(rows) > MaxQueryRows
	for i := range min(len(rows), MaxQueryRows) {
		result.Rows = append(result.Rows, d.values(rows.list(i)))
	}
	return result, d.err
}

func (d *decoder) values(cells row) []any {
	values := make([]any, len(cells))
	for i := range cells {
		values[i] = d.value(cells.list(i))
	}
	return values
}

// value decodes a type and what follows it.
func (d *decoder) value(cell row) any {
	parts := cell.list(1)
	switch cell.int(0) {
	case typeNull:
		return nil
	case typeString:
		return cell.text(1)
	case typeInteger:
		return cell.int(1)
	case typeBoolean:
		return cell.text(1) == "true"
	case typeDouble:
		return number(cell.text(1))
	case typeArray:
		return d.values(parts)
	case typeEdge:
		return Edge{"edge", parts.int(0), d.name("db.relationshipTypes", parts.int(1)), parts.int(2), parts.int(3)}
	case typeNode:
		return d.node(parts)
	case typePath:
		return Path{"path", d.values(parts.list(0).list(1)), d.values(parts.list(1).list(1))}
	case typeMap:
		entries := make(map[string]any, len(parts)/2)
		for i := 0; i < len(parts); i += 2 {
			entries[parts.text(i)] = d.value(parts.list(i + 1))
		}
		return entries
	case typePoint:
		return map[string]any{"latitude": number(parts.text(0)), "longitude": number(parts.text(1))}
	case typeVector:
		numbers := make([]any, len(parts))
		for i := range parts {
			numbers[i] = number(parts.text(i))
		}
		return numbers
	case typeDateTime:
		return time.Unix(cell.int(1), 0).UTC().Format("2006-01-02T15:04:05")
	case typeDate:
		return time.Unix(cell.int(1), 0).UTC().Format(time.DateOnly)
	case typeTime:
		return time.Unix(cell.int(1), 0).UTC().Format(time.TimeOnly)
	case typeDuration:
		return fmt.Sprintf("PT%dS", cell.int(1))
	}
	d.err = &QueryError{"the result holds a value that has no JSON form; convert it with toString"}
	return nil
}

func (d *decoder) node(parts row) Node {
	node := Node{"node", parts.int(0), []string{}, map[string]any{}}
	for ids, i := parts.list(1), 0; i < len(ids); i++ {
		node.Labels = append(node.Labels, d.name("db.labels", ids.int(i)))
	}
	for properties, i := parts.list(2), 0; i < len(properties); i++ {
		property := properties.list(i)
		if name := d.name("db.propertyKeys", property.int(0)); !strings.HasPrefix(name, "_") {
			node.Properties[name] = d.value(property[1:])
		}
	}
	return node
}

func (d *decoder) name(procedure string, id int64) string {
	if d.names[procedure] == nil && d.err == nil {
		d.names[procedure], d.err = d.fetch(procedure)
	}
	if names := row(d.names[procedure]); id >= 0 && id < int64(len(names)) {
		return names.list(int(id)).text(0)
	}
	return ""
}

// number is nil for what JSON cannot hold.
func number(text string) any {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return nil
	}
	return n
}
