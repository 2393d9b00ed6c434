package bundle

import (
	"bytes"
	"encoding/binary"
	"errors"
)

// maxTextBytes bounds what a textUnpacker puts together from one list.
const maxTextBytes = 256 << 20

// errDamagedText says that streams are not as a textPacker wrote them.
var errDamagedText = errors.New("the packed values are damaged")

// A textUnpacker gives back a textPacker's values in order. They are valid until Reset, which must come first.
type textUnpacker struct {
	// The streams are what is yet to be read.
	textStreams
	// Damaged is set once anything is amiss. Values are then empty.
	Damaged bool

	distinct [][]byte
	// joined holds the values that are made of parts.
	joined []byte
}

// Reset starts on a list.
func (u *textUnpacker) Reset(streams textStreams, known ...[]byte) {
	clear(u.distinct)
	u.textStreams, u.Damaged, u.distinct, u.joined = streams, false, append(u.distinct[:0], known...), u.joined[:0]
}

// Next gives the next value.
func (u *textUnpacker) Next() (value []byte) {
	switch how := u.Varint(&u.Refs); how {
	case valueText:
		value = u.run()
	case valueOpaque:
		value = u.Take(&u.Opaque, u.Varint(&u.Refs))
	case valueBinary:
		value = u.Take(&u.Binary, u.Varint(&u.Refs))
	case valueParts:
		value = u.join()
	default:
		if u.check(how-valueRepeat < uint64(len(u.distinct))) {
			return u.distinct[how-valueRepeat]
		}
	}
	u.distinct = append(u.distinct, value)
	return value
}

func (u *textUnpacker) check(holds bool) bool {
	u.Damaged = u.Damaged || !holds
	return holds
}

// Varint reads from the start of a stream.
func (u *textUnpacker) Varint(stream *[]byte) uint64 {
	if b := *stream; len(b) > 0 && b[0] < 0x80 {
		*stream = b[1:]
		return uint64(b[0])
	}
	value, n := binary.Uvarint(*stream)
	if u.check(n > 0) {
		*stream = (*stream)[n:]
	}
	return value
}

// Take reads bytes from the start of a stream.
func (u *textUnpacker) Take(stream *[]byte, size uint64) (taken []byte) {
	if u.check(size <= uint64(len(*stream))) {
		taken, *stream = (*stream)[:size], (*stream)[size:]
	}
	return taken
}

func (u *textUnpacker) run() []byte {
	run, rest, found := bytes.Cut(u.Text, []byte{endOfRun})
	u.Text = rest
	u.check(found)
	return run
}

func (u *textUnpacker) join() []byte {
	start := len(u.joined)
	for u.check(len(u.joined) <= maxTextBytes) && !u.Damaged {
		var part []byte
		switch how := u.Varint(&u.Refs); how {
		case partEnd:
			return u.joined[start:]
		case partText:
			part = u.run()
		case partOpaque:
			part = u.Take(&u.Opaque, u.Varint(&u.Refs))
		case partCopy:
			part = u.copied(u.joined[start:])
		default:
			if back := how - partCopy; u.check(back <= uint64(len(u.distinct))) {
				part = u.copied(u.distinct[len(u.distinct)-int(back)])
			}
		}
		u.joined = append(u.joined, part...)
	}
	return nil
}

func (u *textUnpacker) copied(source []byte) []byte {
	start := u.Varint(&u.Refs)
	if start&1 == 0 {
		source = source[u.afterQuotes(source, start/2):]
	} else {
		u.Take(&source, start/2)
	}
	if quotes := u.Varint(&u.Refs); quotes > 0 {
		source = source[:u.afterQuotes(source, quotes)]
	}
	return source
}

func (u *textUnpacker) afterQuotes(text []byte, quotes uint64) (at int) {
	for _, stride := range [...]int{512, 64} {
		for at+stride <= len(text) && quotes > 3 {
			within := uint64(bytes.Count(text[at:at+stride], quote))
			if within >= quotes {
				break
			}
			at, quotes = at+stride, quotes-within
		}
	}
	for ; quotes > 0; quotes-- {
		next := bytes.IndexByte(text[at:], '"')
		if !u.check(next >= 0) {
			return 0
		}
		at += next + 1
	}
	return at
}
