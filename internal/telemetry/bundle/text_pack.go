package bundle

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/zeebo/xxh3"
)

const (
	// A shorter piece is not worth looking up, and a shorter repeat not worth a part.
	minPiece = 8
	minCopy  = 24
	// Counts of quotes recur from run to run, where offsets differ. But the reader must count them, so not far.
	maxCounted = 16 << 10

	tableSize = 1 << 12
)

var quote = []byte{'"'}

// A textPacker borrows its values until Reset, and reuses its memory. Call Reset first.
type textPacker struct {
	textStreams
	// words go after all the runs of Text.
	words    []byte
	distinct [][]byte
	// tight spells out only the words that have an escape in them, and not the whole run around them.
	tight bool
	// runBytes is how much of the finished Text is runs. The rest serves searches alone.
	runBytes int

	round  uint32
	whole  [tableSize]seen
	pieces [tableSize]place
}

// place is where a piece stood last.
type place struct{ round, hash, value, offset, quotes uint32 }

// seen is a distinct value, and whether it is in Text.
type seen struct {
	round, hash, value uint32
	isText             bool
}

// Reset starts a new list, in which the known values need not be stored. The textUnpacker must know them too.
func (p *textPacker) Reset(known ...[]byte) {
	p.Refs, p.Text, p.Opaque, p.Binary, p.words = p.Refs[:0], p.Text[:0], p.Opaque[:0], p.Binary[:0], p.words[:0]
	clear(p.distinct)
	p.distinct = p.distinct[:0]
	p.round++
	if p.round == 0 {
		p.round, p.whole, p.pieces = 1, [tableSize]seen{}, [tableSize]place{}
	}
	for _, value := range known {
		p.number(xxh3.Hash(value), value, false)
	}
}

// Finish gives the streams, which are valid until Reset.
func (p *textPacker) Finish() textStreams {
	p.runBytes = len(p.Text)
	p.Text = append(p.Text, p.words...)
	p.Text = appendForeignWords(p.Text, p.Text)
	return p.textStreams
}

// swap notes where key stands now, and gives where the same hash stood before.
func (p *textPacker) swap(key []byte, now place) (before place, found bool) {
	hash := xxh3.Hash(key)
	slot := &p.pieces[hash%tableSize]
	now.round, now.hash = p.round, uint32(hash>>32)
	before, *slot = *slot, now
	return before, before.round == now.round && before.hash == now.hash
}

// repeats refers to an equal value if there was one, and otherwise numbers this one. A value that
// was only stored as opaque is no repeat for one that must be found.
func (p *textPacker) repeats(value []byte, isText bool) bool {
	hash := xxh3.Hash(value)
	slot := &p.whole[hash%tableSize]
	if slot.round == p.round && slot.hash == uint32(hash>>32) && (slot.isText || !isText) &&
		bytes.Equal(p.distinct[slot.value], value) {
		p.ref(valueRepeat + int(slot.value))
		return true
	}
	p.number(hash, value, isText)
	return false
}

func (p *textPacker) number(hash uint64, value []byte, isText bool) {
	p.whole[hash%tableSize] = seen{p.round, uint32(hash >> 32), uint32(len(p.distinct)), isText}
	p.distinct = append(p.distinct, value)
}

func (p *textPacker) ref(n int) { p.Refs = binary.AppendUvarint(p.Refs, uint64(n)) }

// AddOpaque adds a value that nobody searches.
func (p *textPacker) AddOpaque(value []byte) {
	if !p.repeats(value, false) {
		p.putOpaque(valueOpaque, value)
	}
}

// AddBinary adds a value of random bytes.
func (p *textPacker) AddBinary(value []byte) {
	if !p.repeats(value, false) {
		p.ref(valueBinary)
		p.ref(len(value))
		p.Binary = append(p.Binary, value...)
	}
}

// AddText adds a value whose every piece can then be found in Text.
func (p *textPacker) AddText(value []byte) {
	if p.repeats(value, true) {
		return
	}
	number := len(p.distinct) - 1
	fresh, quotes := 0, 0
	for at := 0; at < len(value) && len(value) >= minCopy; {
		size := bytes.IndexByte(value[at:], '"')
		if size < 0 {
			size = len(value) - at
		}
		if size >= minPiece {
			if from, found := p.swap(value[at:at+size],
				place{value: uint32(number), offset: uint32(at), quotes: uint32(quotes)}); found {
				if length, toEnd := p.agreeing(from, at); length >= max(size, minCopy) {
					if fresh == 0 {
						p.ref(valueParts)
					}
					if at > fresh {
						p.putRun(partText, partOpaque, value[fresh:at])
					}
					quotes += p.putCopy(from, value[at:at+length], toEnd)
					at += length
					fresh = at
					continue
				}
			}
		}
		at, quotes = at+size+1, quotes+1
	}
	if fresh == 0 {
		p.putRun(valueText, valueOpaque, value)
		return
	}
	if fresh < len(value) {
		p.putRun(partText, partOpaque, value[fresh:])
	}
	p.ref(partEnd)
}

// agreeing says how far whole pieces of the newest value agree with those at an earlier place, and whether that is to
// its end.
func (p *textPacker) agreeing(from place, at int) (length int, toEnd bool) {
	number := len(p.distinct) - 1
	source, rest := p.distinct[from.value][from.offset:], p.distinct[number][at:]
	if int(from.value) == number {
		source = source[:at-int(from.offset)]
	}
	length = commonPrefix(source, rest)
	if length == len(source) && int(from.value) != number && length == len(rest) {
		return length, true
	}
	return bytes.LastIndexByte(rest[:length], '"') + 1, false
}

func (p *textPacker) putCopy(from place, copied []byte, toEnd bool) (quotes int) {
	p.ref(partCopy + len(p.distinct) - 1 - int(from.value))
	if from.offset < maxCounted {
		p.ref(2 * int(from.quotes))
	} else {
		p.ref(2*int(from.offset) + 1)
	}
	if !toEnd {
		quotes = bytes.Count(copied, quote)
	}
	p.ref(quotes)
	return quotes
}

func (p *textPacker) putRun(asText, asOpaque int, run []byte) {
	apart := false
	if p.tight {
		p.words = appendOnlyEscapedWords(p.words, run)
	} else if bytes.IndexByte(run, '\\') >= 0 {
		p.words, apart = appendEscapedWords(p.words, run) // nobody searches for \u escapes themselves
	}
	if bytes.IndexByte(run, endOfRun) >= 0 && !apart {
		p.words, apart = append(append(p.words, run...), endOfRun), true
	}
	if apart {
		p.putOpaque(asOpaque, run)
		return
	}
	p.ref(asText)
	p.Text = append(append(p.Text, run...), endOfRun)
}

func (p *textPacker) putOpaque(as int, b []byte) {
	p.ref(as)
	p.ref(len(b))
	p.Opaque = append(p.Opaque, b...)
}

func commonPrefix(a, b []byte) (n int) {
	const stride = 128 // bytes.Equal takes this many at once
	limit := min(len(a), len(b))
	for n+stride <= limit && bytes.Equal(a[n:n+stride], b[n:n+stride]) {
		n += stride
	}
	for ; n+8 <= limit; n += 8 {
		if differ := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); differ != 0 {
			return n + bits.TrailingZeros64(differ)/8
		}
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}
