package graph

import (
	"encoding/binary"
	"encoding/hex"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/run/resolve"
)

// label is a sort of node. Labels and properties that start with an underscore are bookkeeping.
type label uint8

const (
	traceLabel label = iota
	toolCallLabel
	messageLabel
	agentLabel
	toolLabel
	sessionLabel
	compositionLabel
	unitLabel
	labelCount
)

// labels gives each label's properties, in the order in which their values are passed.
var labels = [labelCount]struct {
	name       string
	properties []string
}{
	traceLabel:       {"Trace", stepProperties("_unit")},
	toolCallLabel:    {"ToolCall", stepProperties("tool", "denied")},
	messageLabel:     {"Message", stepProperties("kind", "to_agent", "to_service")},
	agentLabel:       {"Agent", []string{"_key", "_state", "name", "service"}},
	toolLabel:        {"Tool", []string{"_key", "_state", "name"}},
	sessionLabel:     {"Session", []string{"_key", "_state", "_composition", "id"}},
	compositionLabel: {"Composition", []string{"_key", "_state", "name"}},
	unitLabel:        {"_Unit", []string{"_key", "_state", "_age", "_size"}},
}

func stepProperties(own ...string) []string {
	return append([]string{"started_at", "ended_at", "ok", "agent", "service", "session", "runtime", "id", "trace_id",
		"span_id", "guessed"}, own...)
}

// relation is a type of edge.
type relation uint8

const (
	inSession relation = iota
	childOf
	runBy
	madeBy
	uses
	inTrace
	sentBy
	sentTo
	participatesIn
	memberOf
	forms
	relationCount
)

var relations = [relationCount]string{
	inSession: "IN_SESSION", childOf: "CHILD_OF", runBy: "RUN_BY", madeBy: "MADE_BY", uses: "USES", inTrace: "IN_TRACE",
	sentBy: "SENT_BY", sentTo: "SENT_TO", participatesIn: "PARTICIPATES_IN", memberOf: "MEMBER_OF", forms: "FORMS",
}

// key tells the nodes of one label apart. Zero is none.
type key uint64

// ref names a node, whether or not it exists.
type ref struct {
	label label
	key   key
}

func nameKey(name string) key { return key(xxh3.HashString(name)) }

func agentKey(a resolve.Agent) key {
	return key(xxh3.HashStringSeed(a.Name, xxh3.HashString(a.Service)))
}

// compositionKey takes the members in order.
func compositionKey(members []key) key {
	var b []byte
	for _, member := range members {
		b = binary.BigEndian.AppendUint64(b, uint64(member))
	}
	return key(xxh3.Hash(b))
}

func (k key) String() string {
	var b [8]byte
	binary.BigEndian.PutUint64(b[:], uint64(k))
	return hex.EncodeToString(b[:])
}

// parseKey gives zero for anything but a key.
func parseKey(s string) key {
	k, _ := strconv.ParseUint(s, 16, 64)
	return key(k)
}
