package event

import (
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/proto/pb"
)

// Stored ids come from these functions, so their results must never change.

func hashOrigin(raw *pb.Origin) uint64 {
	return mix(hashMessage(resourceShape, raw.Resource, false), hashMessage(scopeShape, raw.Scope, false))
}

func hashContent(kind Kind, origin uint64, otlp []byte) SpanID {
	return SpanID(max(1, mix(origin, hashMessage(shapeOf[kind], otlp, kind == Log))))
}

// hashMessage gives one hash for every encoding of a message: fields and attributes may come in
// any order, and a default may be written or left out.
func hashMessage(s *shape, message []byte, isLog bool) (sum uint64) {
	var position, observed uint64
	timed := false
	for f := fieldsOf(message); f.next(); {
		h := f.scalar
		switch inner := s.message(f.number); {
		case inner != nil:
			h = hashMessage(inner, f.bytes, false)
			if inner == valueShape && f.number == listValues { // an array's order matters
				position++
				h = mix(h, position)
			}
		case len(f.bytes) > 0:
			h = xxh3.Hash(f.bytes)
		}
		if isLog && f.number == logObservedTime {
			observed = h
			continue
		}
		timed = timed || (f.number == logTime && h != 0)
		if h != 0 || s == valueShape { // false, 0 and "" differ
			sum += mix(h, f.number)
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
