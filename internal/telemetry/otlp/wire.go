package otlp

import (
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// nextField reads the field that starts b, which is not empty. It returns the content of a length-delimited
// field, and the size of the whole field: 0 if it is cut short or malformed. OTLP has no groups.
func nextField(b []byte) (number protowire.Number, wire protowire.Type, content []byte, size int) {
	if len(b) >= 2 && b[0]&0x87 == byte(protowire.BytesType) && b[0] >= 8 && b[1] < 0x80 && int(b[1])+2 <= len(b) {
		size = int(b[1]) + 2
		return protowire.Number(b[0] >> 3), protowire.BytesType, b[2:size], size
	}
	number, wire, tagSize := protowire.ConsumeTag(b)
	if tagSize < 0 || number > protowire.MaxValidNumber {
		return 0, 0, nil, 0
	}
	switch wire {
	case protowire.BytesType:
		content, size = protowire.ConsumeBytes(b[tagSize:])
	case protowire.VarintType, protowire.Fixed32Type, protowire.Fixed64Type:
		size = protowire.ConsumeFieldValue(number, wire, b[tagSize:])
	}
	if size <= 0 {
		return 0, 0, nil, 0
	}
	return number, wire, content, tagSize + size
}

// builder writes nested messages whose lengths are not known in advance. It leaves one byte for each length,
// and finish makes room for the longer ones in a single pass, so that the cost does not grow with nesting.
type builder struct {
	buf     []byte
	lengths []length // open fields, and closed ones whose length needs more than a byte, by position
	growth  int      // what the closed ones will add to buf
}

type length struct {
	at    int
	value int // while the field is open, the builder's size at its start
}

func (b *builder) size() int { return len(b.buf) + b.growth }

// open starts a length-delimited field and returns the handle that closes it.
func (b *builder) open(number protowire.Number) int {
	b.buf = append(protowire.AppendTag(b.buf, number, protowire.BytesType), 0)
	b.lengths = append(b.lengths, length{at: len(b.buf) - 1, value: b.size()})
	return len(b.lengths) - 1
}

func (b *builder) close(handle int) {
	l := &b.lengths[handle]
	l.value = b.size() - l.value
	if l.value < 0x80 {
		b.buf[l.at] = byte(l.value)
		b.lengths = b.lengths[:handle] // whatever it holds is short too, and already gone
		return
	}
	b.growth += protowire.SizeVarint(uint64(l.value)) - 1
}

// finish returns the message and empties the builder.
func (b *builder) finish() []byte {
	end, shift := len(b.buf), b.growth
	buf := slices.Grow(b.buf, shift)[:end+shift]
	for _, l := range slices.Backward(b.lengths) {
		copy(buf[l.at+1+shift:], buf[l.at+1:end])
		shift -= protowire.SizeVarint(uint64(l.value)) - 1
		protowire.AppendVarint(buf[:l.at+shift], uint64(l.value))
		end = l.at
	}
	*b = builder{lengths: b.lengths[:0]}
	return buf
}
