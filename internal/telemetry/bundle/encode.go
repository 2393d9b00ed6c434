package bundle

import (
	"bytes"
	"encoding/binary"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/proto/pb"
)

// encoder takes events apart, reusing its memory.
type encoder struct {
	values textPacker
	shapes []byte
	// distinct holds where each shape ends.
	distinct []int
	time     int64
	// inOrigin keeps a resource's values out of the text that is searched.
	inOrigin bool
}

// encode fills out's streams, which are valid until the next call.
func (e *encoder) encode(g *group, out *pb.Bundle) {
	e.values.Reset(out.TraceId, []byte(out.Session))
	e.shapes, e.distinct, e.time = e.shapes[:0], e.distinct[:0], out.FirstTime
	var previous *pb.Origin
	for _, m := range g.members {
		flags := 0
		if !m.origin.EqualVT(previous) {
			origin, _ := m.origin.MarshalVT() // cannot fail for this schema
			e.inOrigin = true
			e.event(flagOrigin, otlp.Origin, origin)
			e.inOrigin, previous = false, m.origin
		}
		if g.edited && g.kind != event.Span { // otherwise the reader works it out
			flags = flagID
		}
		e.event(flags, g.kind.Message(), m.data)
		if flags == flagID {
			e.values.Binary = binary.LittleEndian.AppendUint64(e.values.Binary, uint64(m.id))
		}
	}
	streams := e.values.Finish()
	out.Shapes = e.shapes
	out.Refs = streams.Refs
	out.Text = streams.Text
	out.Opaque = streams.Opaque
	out.Binary = streams.Binary
}

// maxShapes keeps a header to one byte, which is filled in once the shape is known.
const maxShapes = 0x7f >> flagBits

func (e *encoder) event(flags int, s *otlp.Message, message []byte) {
	header, start := len(e.values.Refs), len(e.shapes)
	e.values.Refs = append(e.values.Refs, byte(flags))
	e.message(s, message, nil)
	from := 0
	for i, end := range e.distinct[:min(len(e.distinct), maxShapes)] {
		if bytes.Equal(e.shapes[from:end], e.shapes[start:]) {
			e.values.Refs[header] |= byte(i+1) << flagBits
			e.shapes = e.shapes[:start]
			return
		}
		from = end
	}
	e.distinct = append(e.distinct, len(e.shapes))
}

// message is given the key of the attribute that it lies in, if any.
func (e *encoder) message(s *otlp.Message, message, key []byte) {
	f := otlp.FieldsOf(message)
	for f.Next() {
		e.field(s, &f, key)
	}
	e.shapes = append(e.shapes, kindEnd)
}

func (e *encoder) field(s *otlp.Message, f *otlp.Fields, key []byte) {
	switch {
	case f.Type == protowire.BytesType:
		e.bytes(s, f, key)
	case f.Type == protowire.Fixed32Type:
		e.shapes = binary.AppendUvarint(e.shape(f, kindFlags), f.Scalar)
	case f.Type == protowire.Fixed64Type && s == otlp.AnyValue:
		e.shapes, e.values.Binary = e.shape(f, kindDouble), binary.LittleEndian.AppendUint64(e.values.Binary, f.Scalar)
	case f.Type == protowire.Fixed64Type:
		e.shapes = e.shape(f, kindTime)
		e.putTime(int64(f.Scalar))
	case s == otlp.AnyValue:
		e.shapes, e.values.Binary = e.shape(f, kindInt), binary.AppendUvarint(e.values.Binary, f.Scalar)
	default:
		e.shapes = binary.AppendUvarint(e.shape(f, kindEnum), f.Scalar)
	}
}

func (e *encoder) shape(f *otlp.Fields, kind uint64) []byte {
	return binary.AppendUvarint(e.shapes, f.Number<<kindBits|kind)
}

func (e *encoder) bytes(s *otlp.Message, f *otlp.Fields, key []byte) {
	if inner := s.Inner(f.Number); inner != nil {
		if inner != otlp.KeyValue || !e.attribute(inner, f) {
			e.shapes = e.shape(f, kindMessage)
			e.message(inner, f.Bytes, key)
		}
		return
	}
	e.shapes = e.shape(f, kindValue)
	switch isText := s.IsText(f.Number); {
	case isText && !e.inOrigin && !holdsID(key):
		e.values.AddText(f.Bytes)
	case !isText && s != otlp.KeyValue && (len(f.Bytes) == 8 || len(f.Bytes) == 16) && !utf8.Valid(f.Bytes):
		e.values.AddBinary(f.Bytes)
	default:
		e.values.AddOpaque(f.Bytes)
	}
}

// attribute takes the usual attribute, a key and a value of one field, and reports whether this was one.
func (e *encoder) attribute(s *otlp.Message, f *otlp.Fields) bool {
	const valueField = 2
	key, value, plain := event.SplitAttr(f.Bytes)
	only := otlp.FieldsOf(value)
	if !plain || !only.Next() || len(only.Rest) > 0 {
		return false
	}
	e.shapes = append(append(e.shape(f, kindAttribute), byte(len(key))), key...)
	e.field(s.Inner(valueField), &only, key)
	return true
}

// holdsID tells the attributes that hold ids and times, which would only swell the text that is searched.
func holdsID(key []byte) bool {
	for _, suffix := range [...]string{".id", "_id", "uuid", "timestamp"} {
		if len(key) >= len(suffix) && string(key[len(key)-len(suffix):]) == suffix {
			return true
		}
	}
	return false
}

func (e *encoder) putTime(t int64) {
	distance := t - e.time
	e.time = t
	if distance > -1<<60 && distance < 1<<60 {
		unit, n := uint64(3), distance
		if distance%1e6 == 0 {
			unit, n = 1, distance/1e6
		} else if distance%1e3 == 0 {
			unit, n = 2, distance/1e3
		}
		e.values.Binary = binary.AppendUvarint(e.values.Binary, protowire.EncodeZigZag(n)<<2|unit)
		return
	}
	e.values.Binary = binary.LittleEndian.AppendUint64(append(e.values.Binary, 0), uint64(t))
}
