// Package facts names the unit that facts belong to, and encodes a unit's facts for Kafka and ClickHouse.
package facts

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

const sessionPrefix, expiredPrefix, sharePrefix = "session/", "expired/", "share/"

// TraceUnit names the unit that is a trace.
func TraceUnit(id event.TraceID) string { return id.String() }

// SessionUnit names the unit that is a whole session.
func SessionUnit(session string) string { return sessionPrefix + session }

// SessionOfUnit is the inverse of SessionUnit.
func SessionOfUnit(unit string) (session string, ok bool) {
	return strings.CutPrefix(unit, sessionPrefix)
}

// ExpiredUnit names the unit that keeps the summary of a session's expired events, which began to arrive at some Unix
// nanoseconds.
func ExpiredUnit(unit string, since int64) string { return fmt.Sprint(expiredPrefix, since, "/", unit) }

// IsExpiredUnit tells the names that ExpiredUnit gives.
func IsExpiredUnit(unit string) bool { return strings.HasPrefix(unit, expiredPrefix) }

// ShareUnit names one session's share of a trace that holds several. It has a summary and a graph, but its facts are
// stored under the trace's unit. One of session and user is set, or neither for the runs that name none.
func ShareUnit(traceUnit, session, user string) string {
	return fmt.Sprintf("%s%s/%016x", sharePrefix, traceUnit, xxh3.HashStringSeed(session, xxh3.HashString(user)))
}

// IsShareUnit tells the names that ShareUnit gives.
func IsShareUnit(unit string) bool { return strings.HasPrefix(unit, sharePrefix) }

// SourceUnit names the unit under which a unit's facts are stored: its own, or for a share its trace's.
func SourceUnit(unit string) string {
	rest, isShare := strings.CutPrefix(unit, sharePrefix)
	if !isShare {
		return unit
	}
	trace, _, _ := strings.Cut(rest, "/")
	return trace
}

// TraceOfUnit gives the trace that a unit is, or is a share of.
func TraceOfUnit(unit string) (id event.TraceID, ok bool) {
	err := id.UnmarshalText([]byte(SourceUnit(unit)))
	return id, err == nil
}

// UnitOf names the unit of an event. It is empty for one that has neither a trace nor a session.
func UnitOf(c *pb.Context) string {
	if c.SessionIsUnit {
		return SessionUnit(c.Session)
	}
	return TraceUnit(event.TraceIDOf(c.TraceId))
}

// Record is some of a unit's facts as a UnitFacts message, with what the message says of itself.
type Record struct {
	Workspace, Unit string
	Generation      uint32
	Received        int64
	Encoded         []byte
}

// Key is the record's key on the parsed topic, by which one ingestor owns the unit.
func (r Record) Key() []byte { return []byte(r.Workspace + "/" + r.Unit) }

// Encoder builds a UnitFacts message one event at a time. It keeps nothing that it is given.
type Encoder struct {
	encoded []byte
	context []byte
	scratch []byte
	start   int64
}

const factsField = 5

// Add appends facts. It changes f while it works, so nobody else may be reading it.
func (e *Encoder) Add(f *pb.Facts) {
	context, start := f.Context, f.Start
	e.scratch = appendMessage(e.scratch[:0], context)
	if len(e.encoded) > 0 && slices.Equal(e.scratch, e.context) {
		f.Context = nil
	} else {
		e.context, e.scratch = e.scratch, e.context
	}
	f.Start -= e.start
	size := f.SizeVT()
	e.encoded = protowire.AppendVarint(protowire.AppendTag(e.encoded, factsField, protowire.BytesType), uint64(size))
	e.encoded = appendSized(e.encoded, f, size)
	f.Context, f.Start, e.start = context, start, start
}

// Size is about the length of the message so far.
func (e *Encoder) Size() int { return len(e.encoded) }

// Finish gives the message, with the head's fields but not its facts, and empties the Encoder.
func (e *Encoder) Finish(head *pb.UnitFacts) Record {
	encoded := appendMessage(e.encoded, &pb.UnitFacts{
		Workspace: head.Workspace, Generation: head.Generation, Received: head.Received,
	})
	e.encoded, e.start = nil, 0
	return Record{
		Workspace: head.Workspace, Unit: head.Unit, Generation: head.Generation, Received: head.Received, Encoded: encoded,
	}
}

// Encode is an Encoder at one go. The caveat of Add holds.
func Encode(batch *pb.UnitFacts) []byte { return RecordOf(batch).Encoded }

// RecordOf is Encode with the batch's head beside the message.
func RecordOf(batch *pb.UnitFacts) Record {
	e := Encoder{encoded: make([]byte, 0, 256+64*len(batch.Facts))}
	for _, f := range batch.Facts {
		e.Add(f)
	}
	return e.Finish(batch)
}

// Decode gives facts that each have their Context. They share no memory with encoded.
func Decode(encoded []byte) (*pb.UnitFacts, error) {
	batch := &pb.UnitFacts{}
	// One copy, which all the strings borrow, is cheaper than a copy of each.
	if err := batch.UnmarshalVTUnsafe(slices.Clone(encoded)); err != nil {
		return nil, fmt.Errorf("not a unit's facts: %w", err)
	}
	if len(batch.Facts) == 0 || batch.Facts[0].Context == nil || batch.Workspace == "" {
		return nil, errors.New("not a unit's facts: no workspace, or no facts with a context")
	}
	for i, f := range batch.Facts[1:] {
		before := batch.Facts[i]
		f.Start += before.Start
		if f.Context == nil {
			f.Context = before.Context
		}
	}
	batch.Unit = UnitOf(batch.Facts[0].Context)
	return batch, nil
}

type message interface {
	SizeVT() int
	MarshalToSizedBufferVT([]byte) (int, error)
}

func appendMessage(to []byte, m message) []byte { return appendSized(to, m, m.SizeVT()) }

func appendSized(to []byte, m message, size int) []byte {
	to = slices.Grow(to, size)[:len(to)+size]
	_, _ = m.MarshalToSizedBufferVT(to) // fails only on types that these schemas do not use
	return to
}
