package imported

import (
	"cmp"
	"encoding/binary"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/zeebo/xxh3"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
)

const (
	// requestBytes is the size from which a request is sent.
	requestBytes = 1 << 20
	// remembered bounds each list of ids that an import keeps, so that its memory does not grow with the files.
	remembered = 100_000
)

// NewMemory holds something for each of the ids that an import met last, by their hashes.
func NewMemory[V any]() *simplelru.LRU[uint64, V] {
	memory, _ := simplelru.NewLRU[uint64, V](remembered, nil) // the size is positive
	return memory
}

// Attr is an attribute. Its Value is a string, a bool, an int64, or a []Attr or a list of those.
// One that is empty, false or 0 is left out, unless it is a *bool.
type Attr struct {
	Key   string
	Value any
}

// Origin is a resource and a scope.
type Origin struct{ resource, scope []byte }

// Writer packs events into OTLP requests.
type Writer struct {
	// Service and User, if set, replace those that the files name.
	Service, User string
	// Send takes a request, which it must not keep.
	Send func(otlp.Signal, []byte)
	// Muted discards events, while a reader goes over what was sent before.
	Muted bool
	// Sessions counts those that events were written for.
	Sessions int

	logs, spans request
	sessions    *simplelru.LRU[uint64, struct{}]
}

type request struct {
	// members are the events of origin, which are not yet in body.
	body, members []byte
	origin        *Origin
}

// Origin gives one for the events of a service and a user.
func (w *Writer) Origin(scope, version, service, user string, resource ...Attr) *Origin {
	const attributes, scopeName, scopeVersion = 1, 1, 2
	who := []Attr{{"service.name", cmp.Or(w.Service, service)}, {"user.id", cmp.Or(w.User, user)}}
	return &Origin{
		resource: appendAttrs(appendAttrs(nil, attributes, who), attributes, resource),
		scope:    appendText(appendText(nil, scopeName, scope), scopeVersion, version),
	}
}

// Count notes a session.
func (w *Writer) Count(session string) {
	if w.sessions == nil {
		w.sessions = NewMemory[struct{}]()
	}
	key := xxh3.HashString(session)
	if _, counted := w.sessions.Get(key); !counted && !w.Muted {
		w.sessions.Add(key, struct{}{})
		w.Sessions++
	}
}

// Event is a span, or without a TraceID a log record that is written at its End.
type Event struct {
	Name         string
	TraceID      event.TraceID
	ID, ParentID event.SpanID
	// Start and End are Unix nanoseconds.
	Start, End int64
	Attrs      []Attr
}

// The field of a request that has its resources, of those their scopes, and of those their events.
const requestGroups, groupOwner, groupMembers = 1, 1, 2

// Write adds an event with some further attributes, and may send a request.
func (w *Writer) Write(origin *Origin, e Event, more ...Attr) {
	if w.Muted {
		return
	}
	to := &w.spans
	if e.TraceID.IsZero() {
		to = &w.logs
	}
	if to.origin != origin {
		to.closeOrigin()
		to.origin = origin
	}
	to.members = appendMessage(to.members, groupMembers, func(b []byte) []byte {
		if e.TraceID.IsZero() {
			return appendLog(b, e, more)
		}
		return appendSpan(b, e, more)
	})
	w.sendIfFull()
}

// WriteLogs adds a whole request of log records.
func (w *Writer) WriteLogs(encoded []byte) {
	if !w.Muted {
		w.logs.body = append(w.logs.body, encoded...)
		w.sendIfFull()
	}
}

func (w *Writer) sendIfFull() {
	if len(w.logs.body)+len(w.logs.members)+len(w.spans.body)+len(w.spans.members) >= requestBytes {
		w.Flush()
	}
}

// Flush sends what was written.
func (w *Writer) Flush() {
	w.spans.flush(otlp.Traces, w.Send)
	w.logs.flush(otlp.Logs, w.Send)
}

func (r *request) flush(signal otlp.Signal, send func(otlp.Signal, []byte)) {
	r.closeOrigin()
	if len(r.body) > 0 {
		send(signal, r.body)
	}
	r.body = r.body[:0]
}

func (r *request) closeOrigin() {
	if len(r.members) == 0 {
		return
	}
	r.body = appendMessage(r.body, requestGroups, func(b []byte) []byte {
		return appendMessage(otlp.AppendBytes(b, groupOwner, r.origin.resource), groupMembers, func(b []byte) []byte {
			return append(otlp.AppendBytes(b, groupOwner, r.origin.scope), r.members...)
		})
	})
	r.members = r.members[:0]
}

func appendSpan(b []byte, e Event, more []Attr) []byte {
	const traceID, spanID, parentID, name, start, end, attributes = 1, 2, 4, 5, 7, 8, 9
	b = otlp.AppendBytes(b, traceID, e.TraceID[:])
	b = binary.BigEndian.AppendUint64(otlp.AppendHead(b, spanID, 8), uint64(e.ID))
	if e.ParentID != 0 {
		b = binary.BigEndian.AppendUint64(otlp.AppendHead(b, parentID, 8), uint64(e.ParentID))
	}
	b = appendTime(appendTime(appendText(b, name, e.Name), start, e.Start), end, e.End)
	return appendAttrs(appendAttrs(b, attributes, e.Attrs), attributes, more)
}

func appendLog(b []byte, e Event, more []Attr) []byte {
	const time, attributes, name = 1, 6, 12
	b = appendText(appendTime(b, time, e.End), name, e.Name)
	b = appendAttrs(b, attributes, []Attr{{keyDuration, e.End - e.Start}})
	return appendAttrs(appendAttrs(b, attributes, e.Attrs), attributes, more)
}

func appendTime(b []byte, number uint64, nanos int64) []byte {
	return binary.LittleEndian.AppendUint64(otlp.AppendTag(b, number, protowire.Fixed64Type), uint64(nanos))
}

func appendText(b []byte, number uint64, text string) []byte {
	return append(otlp.AppendHead(b, number, len(text)), text...)
}

// appendMessage adds a field whose size is known only once it is written.
func appendMessage(b []byte, number uint64, write func([]byte) []byte) []byte {
	b = append(otlp.AppendTag(b, number, protowire.BytesType), 0)
	start := len(b)
	b = write(b)
	size := len(b) - start
	if more := protowire.SizeVarint(uint64(size)) - 1; more > 0 {
		b = append(b, make([]byte, more)...)
		copy(b[start+more:], b[start:])
	}
	binary.PutUvarint(b[start-1:], uint64(size))
	return b
}

func appendAttrs(b []byte, number uint64, attrs []Attr) []byte {
	const key, value = 1, 2
	for _, a := range attrs {
		if isEmpty(a.Value) {
			continue
		}
		b = appendMessage(b, number, func(b []byte) []byte {
			return appendMessage(appendText(b, key, a.Key), value, func(b []byte) []byte { return appendValue(b, a.Value) })
		})
	}
	return b
}

func isEmpty(value any) bool {
	switch v := value.(type) {
	case string:
		return v == ""
	case bool:
		return !v
	case *bool:
		return v == nil
	case int64:
		return v == 0
	case [][]Attr:
		return len(v) == 0
	}
	return false
}

func appendValue(b []byte, value any) []byte {
	const text, boolean, integer, array, entries, items = 1, 2, 3, 5, 6, 1
	switch v := value.(type) {
	case string:
		return appendText(b, text, v)
	case bool:
		return binary.AppendUvarint(otlp.AppendTag(b, boolean, protowire.VarintType), protowire.EncodeBool(v))
	case *bool:
		return appendValue(b, *v)
	case int64:
		return binary.AppendUvarint(otlp.AppendTag(b, integer, protowire.VarintType), uint64(v))
	case []Attr:
		return appendMessage(b, entries, func(b []byte) []byte { return appendAttrs(b, items, v) })
	case [][]Attr:
		return appendMessage(b, array, func(b []byte) []byte {
			for _, item := range v {
				b = appendMessage(b, items, func(b []byte) []byte { return appendValue(b, item) })
			}
			return b
		})
	}
	return b
}
