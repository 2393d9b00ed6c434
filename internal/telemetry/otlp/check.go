package otlp

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

const (
	// MaxRequestBytes bounds a request, before and after inflating.
	MaxRequestBytes = 64 << 20
	// MaxEventBytes bounds an event together with its resource and scope.
	MaxEventBytes = 32 << 20
	// MaxDepth bounds how deep a value may nest in arrays and maps. A plain value has depth 1.
	MaxDepth = 100
	// maxContextBytes bounds a resource and scope, which Split repeats in every part.
	maxContextBytes = 8 << 20
)

const (
	reasonTraceID = "a trace id must be 16 bytes (32 hex digits in JSON), and a span's must not be all zeros"
	reasonSpanID  = "a span id must be 8 bytes (16 hex digits in JSON), and a span's own must not be all zeros"
	reasonDepth   = "a value nests deeper than 100 levels"
	reasonSize    = "an event with its resource and scope is larger than 32 MiB"
	reasonContext = "a resource with its scope is larger than 8 MiB"
)

// Report counts the events of a request.
type Report struct {
	Accepted, Refused int
	Reason            string // why the first refused event was refused
}

// Check validates a protobuf export request down to its last field. It returns body itself, without allocating,
// when it refuses no event, and otherwise a copy without the refused ones. An error means that body is not OTLP.
//
// A reader of clean may rely on this: every field is whole and none is a group; a known field has its wire type
// (repeated numbers come packed or not); values nest at most MaxDepth deep; an id is empty or of the right length,
// but a log record's may have any other, which means none; a span has a trace id and a span id that are not all zeros.
// Any other id may be all zeros, which means none too.
// Strings may hold invalid UTF-8, and fields may be unknown, repeated or in any order.
func Check(signal Signal, body []byte) (clean []byte, report Report, err error) {
	var w walker
	if err := w.request(signal, body); err != nil {
		if bytes.HasPrefix(bytes.TrimLeft(body, byteOrderMark+" \t\r\n"), []byte("{")) {
			err = errors.New("it looks like JSON")
		}
		return nil, Report{}, fmt.Errorf("not OTLP %s in protobuf: %w", signal, err)
	}
	if !w.flawed {
		return body, w.report, nil
	}
	if parts := repack(signal, body, math.MaxInt); len(parts) > 0 {
		clean = parts[0]
	}
	return clean, w.report, nil
}

// walker validates a request, and hands the events that it accepts to a packer if it has one.
type walker struct {
	report  Report
	flawed  bool   // something must be left out
	refusal string // why the event or holder at hand is refused
	spanIDs int    // the field numbers of the span's own ids seen so far, as bits
	packer  *packer
}

func (w *walker) request(signal Signal, body []byte) error {
	known, err := w.holder(requests[signal], body, 0, "")
	if err == nil && known == 0 && len(body) > 0 {
		return errors.New("it has none of the fields of a request")
	}
	return err
}

// holder walks a message that has events below it, and returns how many children it has. context is the size of
// what the holders above it say of their events, and refusal the reason, if any, for which they are all refused.
func (w *walker) holder(m *Message, body []byte, context int, refusal string) (children int, err error) {
	w.refusal = refusal
	if err := w.message(m, body, 0); err != nil {
		return 0, err
	}
	for own := range m.ownFields(body) {
		context += len(own)
	}
	if context > maxContextBytes {
		w.refuse(reasonContext)
	}
	refusal = w.refusal
	fields := FieldsOf(body)
	for fields.Next() {
		f, content := m.numbered(fields.Number), fields.Bytes
		if f == nil || !f.toEvents {
			continue
		}
		children++
		if f.message.isEvent {
			err = w.event(f, content, context, refusal)
		} else {
			w.packer.enter(f, content)
			_, err = w.holder(f.message, content, context, refusal)
			w.packer.leave()
		}
		if err != nil {
			return 0, err
		}
	}
	return children, nil
}

// ownFields lists, each with its tag, the fields of a holder other than its children.
func (m *Message) ownFields(body []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		fields := FieldsOf(body)
		for ; fields.Next(); body = fields.Rest {
			f := m.numbered(fields.Number)
			if (f == nil || !f.toEvents) && !yield(body[:len(body)-len(fields.Rest)]) {
				return
			}
		}
	}
}

func (w *walker) event(f *field, body []byte, context int, refusal string) error {
	w.refusal, w.spanIDs = refusal, 0
	if err := w.message(f.message, body, 0); err != nil {
		return err
	}
	switch {
	case f.message == Span && w.spanIDs&1 == 0:
		w.refuse(reasonTraceID)
	case f.message == Span && w.spanIDs&2 == 0:
		w.refuse(reasonSpanID)
	case context+len(body) > MaxEventBytes:
		w.refuse(reasonSize)
	}
	if w.refusal != "" {
		w.report.Refused++
		w.report.Reason = cmp.Or(w.report.Reason, w.refusal)
		return nil
	}
	w.report.Accepted++
	w.packer.add(f, body, context)
	return nil
}

func (w *walker) refuse(reason string) {
	w.flawed, w.refusal = true, cmp.Or(w.refusal, reason)
}

// message validates every field of m, but does not descend towards events. depth counts the values around it.
func (w *walker) message(m *Message, body []byte, depth int) error {
	if m == AnyValue {
		depth++
		if depth > MaxDepth {
			w.refuse(reasonDepth)
			return nil
		}
	}
	for len(body) > 0 {
		number, wire, content, _, size := readField(body)
		if size == 0 {
			return fmt.Errorf("a field of %s is cut short or malformed", m.name)
		}
		body = body[size:]
		switch f := m.numbered(number); {
		case f == nil:
		case wire != f.wire:
			if !f.repeated || wire != protowire.BytesType || !isPacked(f.wire, content) {
				return fmt.Errorf("%s.%s has wire type %d instead of %d; is this another signal?", m.name,
					f.protoName, wire, f.wire)
			}
		case f.message != nil:
			if f.toEvents || f.message == KeyValue && depth < MaxDepth && isShortString(content) {
				continue
			}
			if err := w.message(f.message, content, depth); err != nil {
				return err
			}
		case f.idSize != 0 && m != LogRecord: // OTLP takes a log record's invalid id as none
			w.id(f, content, m == Span && number <= 2)
		}
	}
	return nil
}

// isShortString recognises the commonest attribute at a glance: a key, then a string, in under 128 bytes.
func isShortString(kv []byte) bool {
	if len(kv) < 6 || len(kv) >= 0x80 || kv[0] != 0x0a || int(kv[1])+6 > len(kv) {
		return false
	}
	v := kv[2+int(kv[1]):]
	return v[0] == 0x12 && int(v[1]) == len(v)-2 && v[2] == 0x0a && int(v[3]) == len(v)-4
}

func (w *walker) id(f *field, id []byte, required bool) {
	var zeros [16]byte
	valid := len(id) == f.idSize || len(id) == 0
	if required {
		w.spanIDs |= int(f.number)
		valid = valid && !bytes.Equal(id, zeros[:len(id)])
	}
	switch {
	case valid:
	case f.idSize == len(zeros):
		w.refuse(reasonTraceID)
	default:
		w.refuse(reasonSpanID)
	}
}

func isPacked(wire protowire.Type, values []byte) bool {
	for len(values) > 0 {
		size := protowire.ConsumeFieldValue(1, wire, values)
		if size < 0 {
			return false
		}
		values = values[size:]
	}
	return true
}
