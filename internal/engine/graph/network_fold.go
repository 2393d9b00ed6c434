package graph

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// The bounds of a Network.
const (
	maxNodesOfKind     = 500
	maxEdges           = 10_000
	maxCompositionName = 1000 // characters: by default it lists every member
)

// weight ranks what to show. A failure counts twice.
func (t Tally) weight() int64 { return t.Count + t.Failures }

// fold replaces all but the busiest nodes of each kind with one node, which takes over their tallies and edges.
func (n NetworkSum) fold() {
	into := n.foldNodes()
	if len(into) == 0 {
		return
	}
	edges := slices.Collect(maps.Values(n.edges))
	clear(n.edges)
	counted := map[[2]string]bool{}
	for _, e := range edges {
		from, to := cmp.Or(into[e.From], n.nodes[e.From]), cmp.Or(into[e.To], n.nodes[e.To])
		if e.Kind == KindMemberOf { // a session counts once, however many of its members are folded
			if counted[[2]string{from.ID, e.To}] {
				continue
			}
			counted[[2]string{from.ID, e.To}] = true
		}
		n.edge(from, to, e.Kind).add(e.Tally)
	}
}

// foldNodes gives the node that each id went into.
func (n NetworkSum) foldNodes() map[string]*NetworkNode {
	// Edges count too, or a lead that ran once and delegated to all the others would be folded.
	weights := map[string]int64{}
	for _, e := range n.edges {
		weights[e.From] += e.weight()
		weights[e.To] += e.weight()
	}
	byKind := map[string][]*NetworkNode{}
	for id, node := range n.nodes {
		weights[id] += node.weight()
		byKind[node.Kind] = append(byKind[node.Kind], node)
	}
	into := map[string]*NetworkNode{}
	for kind, nodes := range byKind {
		if len(nodes) <= maxNodesOfKind+1 { // folding a single node would save nothing
			continue
		}
		slices.SortFunc(nodes, func(a, b *NetworkNode) int {
			busier := cmp.Compare(weights[b.ID], weights[a.ID])
			return cmp.Or(busier, cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
		})
		tail := nodes[maxNodesOfKind:]
		rest := &NetworkNode{ID: kind + ":others", Kind: kind, Folded: len(tail)}
		rest.Name = fmt.Sprintf("%d other %ss", len(tail), kind)
		for _, node := range tail {
			rest.add(node.Tally)
			into[node.ID] = rest
			delete(n.nodes, node.ID)
		}
		n.nodes[rest.ID] = rest
	}
	return into
}

// keepBusiestEdges leaves out those past maxEdges.
func (n *Network) keepBusiestEdges() {
	if len(n.Edges) <= maxEdges {
		return
	}
	slices.SortFunc(n.Edges, func(a, b NetworkEdge) int {
		return cmp.Or(cmp.Compare(b.weight(), a.weight()), compareEdges(a, b))
	})
	n.OmittedEdges = len(n.Edges) - maxEdges
	n.Edges = n.Edges[:maxEdges]
}
