package otlp

import (
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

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
func (b *builder) open(number uint64) int {
	b.buf = append(AppendTag(b.buf, number, protowire.BytesType), 0)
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
