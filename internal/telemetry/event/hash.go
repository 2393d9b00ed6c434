package event

import (
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
)

// Stored ids come from these functions, so their results must never change.

// idKey states the ID of an exported log record or point that was masked, and so no longer hashes to it.
const idKey = "synapsee.event_id"

// statedID gives 0 unless the event has idKey.
func (e *Event) statedID() SpanID {
	attrs := e.Attrs
	if e.Kind == Point {
		attrs = appendAttrs(nil, e.OTLP, metricMetadata)
	}
	return SpanID(attrs.Int(idKey))
}

// Identify gives a log record or a point its ID, from its content as it is now.
func (e *Event) Identify() {
	if e.Kind == Span {
		return
	}
	e.ID = e.statedID()
	if e.ID != 0 {
		return
	}
	if e.hash == 0 {
		e.hash = mix(hashMessage(otlp.Resource, e.Raw.Resource, false), hashMessage(otlp.Scope, e.Raw.Scope, false))
	}
	e.ID = SpanID(max(1, mix(e.hash, hashMessage(e.Kind.Message(), e.OTLP, e.Kind == Log))))
}

// hashMessage gives one hash for every encoding of a message: fields and attributes may come in
// any order, and a default may be written or left out.
func hashMessage(s *otlp.Message, message []byte, isLog bool) (sum uint64) {
	var position, observed uint64
	timed := false
	f := otlp.FieldsOf(message)
	for f.Next() {
		h := f.Scalar
		switch inner := s.Inner(f.Number); {
		case inner != nil:
			h = hashMessage(inner, f.Bytes, false)
			if inner == otlp.AnyValue && f.Number == listValues { // an array's order matters
				position++
				h = mix(h, position)
			}
		case len(f.Bytes) > 0:
			h = xxh3.Hash(f.Bytes)
		}
		if isLog && f.Number == logObservedTime {
			observed = h
			continue
		}
		timed = timed || (f.Number == logTime && h != 0)
		if h != 0 || s == otlp.AnyValue { // false, 0 and "" differ
			sum += mix(h, f.Number)
		}
	}
	// A collector may stamp the observed time anew on each delivery, so it counts only for want of another.
	if observed != 0 && !timed {
		sum += mix(observed, logObservedTime)
	}
	return sum
}

func mix(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a^0xa0761d6478bd642f, b^0xe7037ed1a0b428db)
	return hi ^ lo
}
