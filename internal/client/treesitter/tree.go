package treesitter

import (
	"encoding/binary"
	"iter"
)

// nodeSize is that of Node in wasm/flatten.c.
const nodeSize = 16

// A Tree holds a file's named nodes in pre-order.
type Tree struct {
	src   string
	names *names
	nodes []node
}

type node struct {
	kind, field       uint16
	depth, start, end uint32
	parent, after     int32 // after is the first node that is no descendant
}

func newTree(src string, flat []byte, names *names) *Tree {
	nodes := make([]node, len(flat)/nodeSize)
	open := int32(-1)
	for i := range nodes {
		b, le := flat[i*nodeSize:], binary.LittleEndian
		n := node{
			kind: le.Uint16(b), field: le.Uint16(b[2:]), depth: le.Uint32(b[4:]), start: le.Uint32(b[8:]),
			end: le.Uint32(b[12:]),
		}
		for ; open >= 0 && nodes[open].depth >= n.depth; open = nodes[open].parent {
			nodes[open].after = int32(i)
		}
		n.parent, n.after = open, int32(len(nodes))
		nodes[i], open = n, int32(i)
	}
	return &Tree{src, names, nodes}
}

// Nodes gives every node, each before its children.
func (t *Tree) Nodes() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for i := range t.nodes {
			if !yield(Node{t, int32(i)}) {
				return
			}
		}
	}
}

// A Node is a place in a tree. The zero Node stands for one that is absent: it has no kind, text or relatives.
type Node struct {
	tree *Tree
	at   int32
}

// Kind is the grammar's name for the node, or ERROR.
func (n Node) Kind() string {
	if n.tree == nil {
		return ""
	}
	if kind := int(n.tree.nodes[n.at].kind); kind < len(n.tree.names.kinds) {
		return n.tree.names.kinds[kind]
	}
	return "ERROR"
}

// Span gives the node's byte offsets.
func (n Node) Span() (start, end int) {
	if n.tree == nil {
		return 0, 0
	}
	return int(n.tree.nodes[n.at].start), int(n.tree.nodes[n.at].end)
}

// Text is the node's source.
func (n Node) Text() string {
	if n.tree == nil {
		return ""
	}
	start, end := n.Span()
	return n.tree.src[start:end]
}

// Parent is absent for the root.
func (n Node) Parent() Node {
	if n.tree == nil || n.tree.nodes[n.at].parent < 0 {
		return Node{}
	}
	return Node{n.tree, n.tree.nodes[n.at].parent}
}

// Children gives each child with the name of its field, which may be empty.
func (n Node) Children() iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) {
		if n.tree == nil {
			return
		}
		nodes := n.tree.nodes
		for i := n.at + 1; i < nodes[n.at].after; i = nodes[i].after {
			if !yield(n.tree.names.fields[nodes[i].field], Node{n.tree, i}) {
				return
			}
		}
	}
}

// Field gives the first child in the named field; with an empty name, the first in none.
func (n Node) Field(name string) Node {
	for field, child := range n.Children() {
		if field == name {
			return child
		}
	}
	return Node{}
}
