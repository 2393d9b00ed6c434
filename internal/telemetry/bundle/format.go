package bundle

// A bundle's events are taken apart into streams, so that like goes with like: see docs/architecture.md.
// All of this is stored, so it must never change.
//
// Each event is a header in Refs, and then the values that its shape calls for. The header is a varint:
// the flags below, and above them the number of an earlier shape plus one, or 0 for the next in Shapes.
// A new origin comes first, as a message with a header of its own. A stored id follows its event, in Binary.
const (
	flagOrigin = 1 << iota
	flagID
	flagBits = iota
)

// A shape is a message without its lengths and values: a varint of number<<kindBits|kind for each field, and then a 0.
const (
	kindEnd       = iota
	kindMessage   // its shape follows
	kindAttribute // the length of its key and the key follow, then the one field of its value
	kindValue     // a value of package textpack
	kindEnum      // a varint that follows in the shape itself
	kindFlags     // a fixed32 that follows in the shape itself, as a varint
	kindInt       // a varint in Binary
	kindDouble    // eight bytes in Binary
	kindTime      // a fixed64, in Binary as its distance from the one before

	kindBits = 4
)

// The low two bits of a time's distance pick the unit that it is in; with 0, the time itself follows in eight bytes.
var timeUnits = [...]int64{0, 1e6, 1e3, 1}

// maxDepth is above any nesting that the gateway lets through.
const maxDepth = 400
