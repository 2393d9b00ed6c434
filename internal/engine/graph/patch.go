package graph

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// patch is one atomic change to a graph. It finds nodes by FalkorDB's own ids, which costs next to nothing;
// they are good only while the graph's head is the one that they were read under.
type patch struct {
	created [labelCount]struct {
		rows  []byte
		count int64
	}
	updated []byte
	deleted map[int64]bool
	linked  [relationCount][][2]handle
	cut     []cut
}

// handle is a node: one that exists, by its id, or the nth of its label that the patch creates.
type handle struct {
	n     int64
	label label
	fresh bool
}

func existing(id int64) handle { return handle{n: id} }

type cut struct {
	from, to int64
	relation relation
}

func (p *patch) create(l label, values []any) handle {
	c := &p.created[l]
	if cap(c.rows)-len(c.rows) < 1<<10 { // append grows a large slice by a quarter, and so copies it five times
		c.rows = slices.Grow(c.rows, len(c.rows))
	}
	c.rows = must(appendList(separate(c.rows), values, 0))
	c.count++
	return handle{c.count - 1, l, true}
}

// update sets the first of a label's properties, as many as there are values.
func (p *patch) update(id int64, l label, values []any) {
	b := append(strconv.AppendInt(append(separate(p.updated), '['), id, 10), ",{"...)
	for i, value := range values {
		b = must(appendValue(append(append(separate(b), labels[l].properties[i]...), ':'), value, 0))
	}
	p.updated = append(b, "}]"...)
}

// delete takes a node's edges with it.
func (p *patch) delete(id int64) {
	if p.deleted == nil {
		p.deleted = map[int64]bool{}
	}
	p.deleted[id] = true
}

func (p *patch) link(from handle, r relation, to handle) {
	p.linked[r] = append(p.linked[r], [2]handle{from, to})
}

func (p *patch) unlink(from int64, r relation, to int64) { p.cut = append(p.cut, cut{from, to, r}) }

// must is for values of this package's own making, which can always be encoded.
func must(b []byte, err error) []byte {
	if err != nil {
		panic(err)
	}
	return b
}

// pairBase packs the two ends of an edge into one number, which is quicker to parse than a list.
const pairBase = 100_000_000

// patchQuery is the same for every patch, so it is planned once. All nodes go into one list, the existing ones
// first, and edges name their ends by position in it.
var patchQuery = func() string {
	var q strings.Builder
	add := func(format string, args ...any) { fmt.Fprintf(&q, format+"\n", args...) }
	add(`MATCH (head:_Graph) WHERE head._stamp = $stamp`)
	add(`CALL { UNWIND $known AS i MATCH (n) WHERE id(n) = i RETURN collect(n) AS known }`)
	add(`WITH head, known WHERE size(known) = size($known) SET head += $head`)
	add(`WITH known`)
	add(`CALL { WITH known UNWIND $cut AS c WITH known[c[0]] AS a, known[c[1]] AS b, c[2] AS t MATCH (a)-[e]->(b) WHERE type(e) = t DELETE e }`)
	// Before 4.20, FalkorDB leaves a deleted node in its label if that label's matrix has not been used since
	// the graph last grew (FalkorDB/FalkorDB#2103). Looking at each label first brings it up to size.
	add(`CALL { WITH known WITH 1 AS one WHERE size($deleted) > 0`)
	for l, def := range labels {
		add(`OPTIONAL MATCH (any%d:%s) WITH one LIMIT 1`, l, def.name)
	}
	add(`UNWIND $deleted AS i MATCH (n) WHERE id(n) = i DELETE n }`)
	add(`CALL { WITH known UNWIND $updated AS u WITH u[0] AS i, u[1] AS values MATCH (n) WHERE id(n) = i SET n += values }`)
	var fresh []string
	for l, def := range labels {
		properties := make([]string, len(def.properties))
		for i, name := range def.properties {
			properties[i] = fmt.Sprintf("%s: v[%d]", name, i)
		}
		add(`CALL { UNWIND $n%d AS v CREATE (n:%s {%s}) RETURN collect(n) AS fresh%[1]d }`, l, def.name,
			strings.Join(properties, ", "))
		fresh = append(fresh, fmt.Sprint("fresh", l))
	}
	add(`WITH known + %s AS nodes`, strings.Join(fresh, " + "))
	for r, name := range relations {
		add(`CALL { WITH nodes UNWIND $e%d AS e WITH nodes[e / %d] AS a, nodes[e %% %[2]d] AS b CREATE (a)-[:%s]->(b) }`, r,
			pairBase, name)
	}
	add(`RETURN [n IN nodes[size($known)..] | id(n)]`)
	return q.String()
}()

var errConflict = errors.New("another writer changed the graph")

// apply moves the graph from one head to the next, or returns errConflict. Its result gives the id of any handle.
func (db *DB) apply(ctx context.Context, workspace string, p *patch, from, to head) (func(handle) int64, error) {
	var known []int64
	positions := map[int64]int64{}
	position := func(id int64) int64 {
		at, ok := positions[id]
		if !ok {
			at = int64(len(known))
			positions[id], known = at, append(known, id)
		}
		return at
	}
	var cuts []any
	for _, c := range p.cut {
		if !p.deleted[c.from] && !p.deleted[c.to] {
			cuts = append(cuts, []any{position(c.from), position(c.to), relations[c.relation]})
		}
	}
	for _, pairs := range p.linked {
		for _, pair := range pairs {
			for _, end := range pair {
				if !end.fresh {
					position(end.n)
				}
			}
		}
	}
	deleted := slices.Sorted(maps.Keys(p.deleted))
	args := params{
		"stamp": from.stamp, "head": to.properties(), "known": known, "cut": cuts, "deleted": deleted,
		"updated": encodedList(p.updated),
	}

	var first [labelCount]int64
	var created int64
	for l, c := range p.created {
		args[fmt.Sprint("n", l)] = encodedList(c.rows)
		first[l], created = created, created+c.count
	}
	place := func(h handle) int64 {
		if h.fresh {
			return int64(len(known)) + first[h.label] + h.n
		}
		return positions[h.n]
	}
	for r, pairs := range p.linked {
		var packed []byte
		for _, pair := range pairs {
			packed = strconv.AppendInt(separate(packed), place(pair[0])*pairBase+place(pair[1]), 10)
		}
		args[fmt.Sprint("e", r)] = encodedList(packed)
	}

	parameters := must(args.header())
	rows, err := db.run(ctx, "GRAPH.QUERY", workspace, append(parameters, patchQuery...))
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, errConflict
	}
	ids := rows[0].list(0)
	return func(h handle) int64 {
		if h.fresh {
			return ids.int(int(first[h.label] + h.n))
		}
		return h.n
	}, db.noteWrite(ctx, workspace, from, to, parameters, ids)
}
