package bundle

import (
	"encoding/binary"
	"fmt"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/proto/pb"
)

// Reader puts events together again, reusing its memory. The zero value is ready.
type Reader struct {
	values textUnpacker
	// shapes are those not yet read, and distinct starts at each of the others.
	shapes   []byte
	distinct [][]byte
	time     int64

	out   []byte
	event event.Event
}

// Each visits a bundle's events in order, as one Event that it overwrites. The bytes that they borrow
// are valid until the Reader's next use.
func (r *Reader) Each(b *pb.Bundle, visit func(*event.Event)) error {
	kind := event.Kind(b.Signal)
	if b.Signal < uint32(event.Span) || b.Signal > uint32(event.Point) {
		return fmt.Errorf("the bundle has the unknown signal %d", b.Signal)
	}
	r.values.Reset(textStreams{Refs: b.Refs, Text: b.Text, Opaque: b.Opaque, Binary: b.Binary},
		b.TraceId, []byte(b.Session))
	r.shapes, r.distinct, r.time, r.out = b.Shapes, r.distinct[:0], b.FirstTime, r.out[:0]
	var origin *event.Origin
	for left := b.Events; left > 0; {
		flags, message := r.next()
		var id []byte
		if flags&flagID != 0 {
			id = r.values.Take(&r.values.Binary, 8)
		}
		if r.values.Damaged || (origin == nil && flags&flagOrigin == 0) {
			return errDamagedText
		}
		if flags&flagOrigin != 0 {
			raw := &pb.Origin{}
			if raw.UnmarshalVTUnsafe(message) != nil {
				return errDamagedText
			}
			origin = event.NewOrigin(b.Topic, raw)
			continue
		}
		r.event.Read(kind, origin, message)
		if id == nil {
			r.event.Identify()
		} else {
			r.event.ID = event.SpanID(binary.LittleEndian.Uint64(id))
		}
		visit(&r.event)
		left--
	}
	return nil
}

// Events gives a bundle's events to keep.
func Events(b *pb.Bundle) ([]*event.Event, error) {
	var events []*event.Event
	var r Reader
	err := r.Each(b, func(e *event.Event) {
		kept := *e
		events, e.Attrs = append(events, &kept), make(event.Attrs, 0, len(e.Attrs))
	})
	return events, err
}

func (r *Reader) next() (flags uint64, message []byte) {
	header := r.values.Varint(&r.values.Refs)
	shape := &r.shapes
	switch number := header >> flagBits; {
	case number == 0:
		r.distinct = append(r.distinct, r.shapes)
	case number <= uint64(len(r.distinct)):
		again := r.distinct[number-1]
		shape = &again
	default:
		r.values.Damaged = true
	}
	start := len(r.out)
	for r.field(shape, 0) {
	}
	return header, slices.Clip(r.out[start:])
}

// field appends the shape's next field, and reports whether there was one.
func (r *Reader) field(shape *[]byte, depth int) bool {
	v := &r.values
	op := v.Varint(shape)
	v.Damaged = v.Damaged || depth > maxDepth || len(r.out) > maxTextBytes
	if v.Damaged {
		return false
	}
	switch number := op >> kindBits; op % (1 << kindBits) {
	case kindEnd:
		return false
	case kindMessage:
		start := r.open(number)
		for r.field(shape, depth+1) {
		}
		r.close(start)
	case kindAttribute:
		r.attribute(number, shape, depth)
	case kindValue:
		r.out = otlp.AppendBytes(r.out, number, v.Next())
	case kindEnum:
		r.out = binary.AppendUvarint(otlp.AppendTag(r.out, number, protowire.VarintType), v.Varint(shape))
	case kindFlags:
		r.out = binary.LittleEndian.AppendUint32(otlp.AppendTag(r.out, number, protowire.Fixed32Type),
			uint32(v.Varint(shape)))
	case kindInt:
		r.out = binary.AppendUvarint(otlp.AppendTag(r.out, number, protowire.VarintType), v.Varint(&v.Binary))
	case kindDouble:
		r.out = append(otlp.AppendTag(r.out, number, protowire.Fixed64Type), v.Take(&v.Binary, 8)...)
	case kindTime:
		r.out = binary.LittleEndian.AppendUint64(otlp.AppendTag(r.out, number, protowire.Fixed64Type),
			uint64(r.nextTime()))
	default:
		v.Damaged = true
	}
	return true
}

func (r *Reader) attribute(number uint64, shape *[]byte, depth int) {
	const keyField, valueField, stringField = 1, 2, 1
	key := r.values.Take(shape, r.values.Varint(shape))
	// Most hold a string, which may be long. With its length known first, nothing need be moved.
	if len(*shape) > 0 && (*shape)[0] == stringField<<kindBits|kindValue {
		*shape = (*shape)[1:]
		text := r.values.Next()
		valueSize := 1 + protowire.SizeBytes(len(text))
		r.out = otlp.AppendHead(r.out, number, 1+protowire.SizeBytes(len(key))+1+protowire.SizeBytes(valueSize))
		r.out = otlp.AppendBytes(otlp.AppendHead(otlp.AppendBytes(r.out, keyField, key), valueField, valueSize),
			stringField, text)
		return
	}
	whole := r.open(number)
	r.out = otlp.AppendBytes(r.out, keyField, key)
	value := r.open(valueField)
	r.field(shape, depth+1)
	r.close(value)
	r.close(whole)
}

// open starts a message whose length is not known yet, and gives where its content starts.
func (r *Reader) open(number uint64) int {
	r.out = otlp.AppendHead(r.out, number, 0)
	return len(r.out)
}

func (r *Reader) close(start int) {
	size := len(r.out) - start
	if size < 0x80 {
		r.out[start-1] = byte(size)
		return
	}
	var length [binary.MaxVarintLen64]byte
	r.out = slices.Replace(r.out, start-1, start, binary.AppendUvarint(length[:0], uint64(size))...)
}

func (r *Reader) nextTime() int64 {
	v := &r.values
	if n := v.Varint(&v.Binary); n&3 != 0 {
		r.time += protowire.DecodeZigZag(n>>2) * timeUnits[n&3]
	} else if whole := v.Take(&v.Binary, 8); whole != nil {
		r.time = int64(binary.LittleEndian.Uint64(whole))
	}
	return r.time
}
