package graph

import (
	"cmp"
	"slices"

	"github.com/synapsee/synapsee/internal/run/resolve"
)

// NetworkSum makes a Network of counts, wherever they were read.
type NetworkSum struct {
	nodes map[string]*NetworkNode
	edges map[[3]string]*NetworkEdge
}

// NewNetworkSum gives an empty one.
func NewNetworkSum() NetworkSum {
	return NetworkSum{nodes: map[string]*NetworkNode{}, edges: map[[3]string]*NetworkEdge{}}
}

// AddRuns counts some runs of an agent.
func (n NetworkSum) AddRuns(by resolve.Agent, runs Tally) { n.agent(by).add(runs) }

// AddCalls counts some of an agent's calls of a tool.
func (n NetworkSum) AddCalls(by resolve.Agent, name string, calls Tally) {
	tool := n.node(KindTool, nameKey(name), name, "")
	tool.add(calls)
	n.edge(n.agent(by), tool, KindUses).add(calls)
}

// AddMessages counts some messages of one kind.
func (n NetworkSum) AddMessages(from, to resolve.Agent, kind string, messages Tally) {
	n.edge(n.agent(from), n.agent(to), kind).add(messages)
}

// Composition is some agents, and the sessions in which they worked together.
type Composition struct {
	// Name may be empty.
	Name     string
	Members  []resolve.Agent
	Sessions Tally
}

// AddComposition is called once for each.
func (n NetworkSum) AddComposition(c Composition) {
	var keys []key
	var names []string
	for _, member := range c.Members {
		keys = append(keys, agentKey(member))
		names = append(names, member.Name)
	}
	slices.Sort(keys)
	name := cmp.Or(c.Name, nameAfter(names))
	if runes := []rune(name); len(runes) > maxCompositionName {
		name = string(runes[:maxCompositionName]) + "…"
	}
	composition := n.node(KindComposition, compositionKey(keys), name, "")
	composition.Tally = c.Sessions
	composition.Members = len(c.Members)
	for _, member := range c.Members {
		n.edge(n.agent(member), composition, KindMemberOf).Tally = c.Sessions
	}
}

func (n NetworkSum) node(kind string, k key, name, service string) *NetworkNode {
	id := nodeID(kind, k)
	if n.nodes[id] == nil {
		n.nodes[id] = &NetworkNode{ID: id, Kind: kind, Name: name, Service: service}
	}
	return n.nodes[id]
}

func (n NetworkSum) agent(a resolve.Agent) *NetworkNode {
	return n.node(KindAgent, agentKey(a), a.Name, a.Service)
}

func (n NetworkSum) edge(from, to *NetworkNode, kind string) *NetworkEdge {
	id := [3]string{from.ID, to.ID, kind}
	if n.edges[id] == nil {
		n.edges[id] = &NetworkEdge{From: from.ID, To: to.ID, Kind: kind}
	}
	return n.edges[id]
}

// Network ends the sum, and folds its long tail.
func (n NetworkSum) Network() Network {
	n.fold()
	network := Network{Nodes: make([]NetworkNode, 0, len(n.nodes)), Edges: make([]NetworkEdge, 0, len(n.edges))}
	for _, node := range n.nodes {
		network.Nodes = append(network.Nodes, *node)
	}
	for _, edge := range n.edges {
		network.Edges = append(network.Edges, *edge)
	}
	slices.SortFunc(network.Nodes, func(a, b NetworkNode) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Service, b.Service),
			cmp.Compare(a.ID, b.ID))
	})
	network.keepBusiestEdges()
	slices.SortFunc(network.Edges, compareEdges)
	return network
}

func compareEdges(a, b NetworkEdge) int {
	return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To), cmp.Compare(a.Kind, b.Kind))
}
