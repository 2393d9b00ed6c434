package bundle

// textStreams hold a list of values so that each distinct piece of their text stands once.
//
// Agents resend their whole history with every step, so nearly all of their text repeats. Cut at double
// quotes, which works for JSON at any depth without parsing it, each distinct piece goes into Text
// whole. That is what is searched and scanned for secrets. Like goes with like, so each stream compresses well.
type textStreams struct {
	// Refs says, in varints, how each value is made from the other streams and from earlier values.
	Refs []byte
	// Text is runs of distinct text, each ended by a zero byte, and then the words that the index would not see in
	// them.
	Text []byte
	// Opaque is what nobody searches, such as ids.
	Opaque []byte
	// Binary is what does not compress.
	Binary []byte
}

// How a value starts in Refs. These and the next are stored, so they must never change.
const (
	valueText   = iota // the next run of Text
	valueOpaque        // a length, and that much of Opaque
	valueBinary        // a length, and that much of Binary
	valueParts         // parts, until partEnd
	valueRepeat        // plus the number of a distinct value before
)

// How a part starts in Refs.
const (
	partEnd    = iota
	partText   // the next run of Text
	partOpaque // a length, and that much of Opaque
	// partCopy plus how many distinct values back the source is, where 0 is this one. Then where the copy starts:
	// twice the quotes before it, or twice its offset plus one.
	// Then the quotes that it takes in, or 0 for all the rest.
	partCopy
)

const endOfRun = 0
