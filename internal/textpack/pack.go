// Package textpack splits bytes into their distinct text and a layout from which they can be rebuilt.
//
// Agents resend their whole history with every step, so nearly all of their text repeats. Cut at double
// quotes, which works for JSON at any depth without parsing it, each distinct piece goes into the text once,
// whole. That is what is stored, searched and scanned for secrets.
//
// The layout is the original's length, then operations: a varint of length<<2|kind, and its operand.
package textpack

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/zeebo/xxh3"
)

// These are stored, so they must never change.
const (
	opInline = iota // the bytes follow in the layout
	opText          // the bytes are next in the text, and a separator follows them there
	opCopy          // the bytes stand earlier in the original, at the offset that follows

	separator = '\n'
)

const (
	// A shorter piece is not worth looking up, and a shorter repeat not worth an operation.
	minPiece = 8
	minCopy  = 20

	tableSize = 1 << 13
)

// A Packer packs one original at a time, and reuses its memory. The zero value is ready.
type Packer struct {
	original []byte
	// done is how much of the original the layout covers.
	done                int
	layout, text, words []byte

	round uint32
	table [tableSize]piece
}

// piece is where a piece of text stood last, and where the value that held it ends.
type piece struct{ round, hash, start, valueEnd uint32 }

// Begin starts on an original of less than 4 GiB.
func (p *Packer) Begin(original []byte) {
	p.original, p.done, p.text, p.words = original, 0, p.text[:0], p.words[:0]
	p.layout = binary.AppendUvarint(p.layout[:0], uint64(len(original)))
	if p.round++; p.round == 0 {
		p.round, p.table = 1, [tableSize]piece{}
	}
}

// Text says that original[start:end] is a value made of text. Values must come in order.
func (p *Packer) Text(start, end int) {
	fresh := start
	for at := start; at < end; {
		size := bytes.IndexByte(p.original[at:end], '"')
		if size < 0 {
			size = end - at
		}
		whole := size == end-start
		if size >= minPiece || whole {
			if from, length := p.repeat(at, size, end); length >= minCopy {
				p.putText(fresh, at)
				p.put(opCopy, at, at+length)
				p.layout = binary.AppendUvarint(p.layout, uint64(from))
				at += length
				fresh = at
				continue
			} else if length > 0 && whole {
				return // it stays in the layout
			}
		}
		at += size + 1
	}
	p.putText(fresh, end)
}

// Finish gives the result, which is valid until the next Begin.
func (p *Packer) Finish() (layout, text []byte) {
	p.putInline(len(p.original))
	p.text = append(p.text, p.words...)
	return p.layout, p.text
}

// repeat finds where the piece of this size stood before, and how far from there whole pieces agree.
func (p *Packer) repeat(at, size, end int) (from, length int) {
	hash := xxh3.Hash(p.original[at : at+size])
	slot := &p.table[hash%tableSize]
	before := *slot
	*slot = piece{p.round, uint32(hash >> 32), uint32(at), uint32(end)}
	if before.round != p.round || before.hash != slot.hash {
		return 0, 0
	}
	from = int(before.start)
	length = commonPrefix(p.original[from:min(int(before.valueEnd), at)], p.original[at:end])
	if !p.endsPiece(at+length, end) || !p.endsPiece(from+length, int(before.valueEnd)) {
		length = bytes.LastIndexByte(p.original[at:at+length], '"') + 1
	}
	if length < size {
		return 0, 0
	}
	return from, length
}

func (p *Packer) endsPiece(at, valueEnd int) bool { return at == valueEnd || p.original[at] == '"' }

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

func (p *Packer) putText(start, end int) {
	run := p.original[start:end]
	if !hasWord(run) {
		return
	}
	if bytes.IndexByte(run, '\\') >= 0 {
		var spelledOut bool
		if p.words, spelledOut = appendEscapedWords(p.words, run); spelledOut {
			return // nobody searches for \u escapes, so they stay in the layout
		}
	}
	p.put(opText, start, end)
	p.text = append(append(p.text, run...), separator)
}

func (p *Packer) put(op, start, end int) {
	p.putInline(start)
	p.layout = binary.AppendUvarint(p.layout, uint64((end-start)<<2|op))
	p.done = end
}

func (p *Packer) putInline(upTo int) {
	if upTo > p.done {
		p.layout = binary.AppendUvarint(p.layout, uint64((upTo-p.done)<<2|opInline))
		p.layout = append(p.layout, p.original[p.done:upTo]...)
		p.done = upTo
	}
}
