package store

import (
	"context"
	"time"
	"unsafe"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

type eventRow struct {
	workspace, traceID, session, topic string
	received                           time.Time
	sender, signal                     uint8
	firstTime, lastTime                int64
	events                             uint32
	shapes, refs, text, opaque, binary string
}

var events = table[eventRow]{"events", []column[eventRow]{
	columnOf("workspace", "String", func(r *eventRow) *string { return &r.workspace }),
	columnOf("sender", "UInt8", func(r *eventRow) *uint8 { return &r.sender }),
	columnOf("trace_id", "FixedString(16)", func(r *eventRow) *string { return &r.traceID }),
	columnOf("session", "String", func(r *eventRow) *string { return &r.session }),
	columnOf("received", "DateTime64(3, 'UTC')", func(r *eventRow) *time.Time { return &r.received }),
	columnOf("topic", "String", func(r *eventRow) *string { return &r.topic }),
	columnOf("signal", "UInt8", func(r *eventRow) *uint8 { return &r.signal }),
	columnOf("first_time", "Int64", func(r *eventRow) *int64 { return &r.firstTime }),
	columnOf("last_time", "Int64", func(r *eventRow) *int64 { return &r.lastTime }),
	columnOf("events", "UInt32", func(r *eventRow) *uint32 { return &r.events }),
	columnOf("shapes", "String", func(r *eventRow) *string { return &r.shapes }),
	columnOf("refs", "String", func(r *eventRow) *string { return &r.refs }),
	columnOf("opaque", "String", func(r *eventRow) *string { return &r.opaque }),
	columnOf("binary", "String", func(r *eventRow) *string { return &r.binary }),
	columnOf("text", "String", func(r *eventRow) *string { return &r.text }),
}}

// InsertBundles stores raw events.
func (s *Store) InsertBundles(ctx context.Context, bundles []*pb.Bundle) error {
	rows := make([]eventRow, len(bundles))
	for i, b := range bundles {
		traceID := event.TraceIDOf(b.TraceId)
		rows[i] = eventRow{
			workspace: b.Workspace, traceID: string(traceID[:]), session: b.Session, topic: b.Topic,
			received: time.Unix(0, b.Received), sender: uint8(b.Sender), signal: uint8(b.Signal), firstTime: b.FirstTime,
			lastTime: b.LastTime,
			events:   b.Events,
			shapes:   asString(b.Shapes), refs: asString(b.Refs), text: asString(b.Text), opaque: asString(b.Opaque),
			binary: asString(b.Binary),
		}
	}
	return events.insert(ctx, s.forEvents, rows)
}

// Selection picks the bundles of some traces, and those of a session that have no trace id.
type Selection struct {
	Workspace string
	Traces    []event.TraceID
	// Session, if set, adds the session's events that have no trace id. From and To, unless both 0,
	// leave out those bundles of them whose events all lie outside these Unix nanoseconds.
	Session  string
	From, To int64
	// Points asks for data points, in place of spans and log records.
	Points bool
}

// EachBundle visits the selected bundles in no order. They may repeat events, and must not be changed.
func (s *Store) EachBundle(ctx context.Context, sel Selection, visit func(*pb.Bundle) error) error {
	var sessions []string
	if sel.Session != "" {
		sessions = append(sessions, sel.Session)
	} else if len(sel.Traces) == 0 {
		return nil
	}
	where := All(InTracesOrSessions(sel.Traces, sessions),
		Where("workspace = ? AND (signal = ?) = ?", sel.Workspace, uint8(event.Point), sel.Points))
	if sel.From != 0 || sel.To != 0 {
		where = All(where, Where("NOT "+NoTrace+" OR last_time >= ? AND first_time <= ?", sel.From, sel.To))
	}
	return s.EachBundleWhere(ctx, "WHERE "+where.SQL, where.Args, visit)
}

// EachBundleWhere is EachBundle for SQL clauses over the events table that do not sort.
func (s *Store) EachBundleWhere(ctx context.Context, clauses string, args []any, visit func(*pb.Bundle) error) error {
	return events.each(ctx, s, clauses, args, asBundles(visit))
}

// EachBundleSorted is EachBundleWhere for clauses with ORDER BY. ClickHouse would send sorted rows as one block of any
// size, which the driver holds whole, so an ARRAY JOIN cuts them into a block each.
func (s *Store) EachBundleSorted(ctx context.Context, clauses string, args []any, visit func(*pb.Bundle) error) error {
	sorted := "SELECT * FROM (SELECT " + events.names() + " FROM events " + clauses + ") SETTINGS max_block_size = 65409"
	return events.eachOf(ctx, s,
		"SELECT "+events.names()+" FROM ("+sorted+") ARRAY JOIN [0] AS once SETTINGS max_block_size = 1", args,
		asBundles(visit))
}

func asBundles(visit func(*pb.Bundle) error) func(*eventRow) error {
	return func(r *eventRow) error {
		b := &pb.Bundle{
			Workspace: r.workspace, Topic: r.topic, Sender: uint32(r.sender), Signal: uint32(r.signal), Session: r.session,
			Received:  r.received.UnixNano(),
			FirstTime: r.firstTime, LastTime: r.lastTime, Events: r.events,
			Shapes: asBytes(r.shapes), Refs: asBytes(r.refs), Text: asBytes(r.text), Opaque: asBytes(r.opaque),
			Binary: asBytes(r.binary),
		}
		if id := event.TraceIDOf([]byte(r.traceID)); !id.IsZero() {
			b.TraceId = id[:]
		}
		return visit(b)
	}
}

// NoTrace is an SQL condition for the bundles that have no trace id.
const NoTrace = "trace_id = toFixedString('', 16)"

// InTracesOrSessions is an SQL condition for the bundles of some traces, and those of some sessions that have no trace
// id.
func InTracesOrSessions(traces []event.TraceID, sessions []string) Condition {
	condition, args := "0", []any(nil)
	if len(traces) > 0 {
		condition, args = "trace_id IN "+traceList, append(args, hexOf(traces))
	}
	if len(sessions) > 0 {
		condition, args = condition+" OR ("+NoTrace+" AND session IN ?)", append(args, sessions)
	}
	return Condition{condition, args}
}

// traceList is SQL for a set of trace ids, given by hexOf.
const traceList = "(SELECT toFixedString(unhex(arrayJoin(?)), 16))"

func hexOf(traces []event.TraceID) []string {
	ids := make([]string, len(traces))
	for i, id := range traces {
		ids[i] = id.String()
	}
	return ids
}

// The driver copies these once more, and payloads are the bulk of all that moves.
func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
func asBytes(s string) []byte  { return unsafe.Slice(unsafe.StringData(s), len(s)) }
