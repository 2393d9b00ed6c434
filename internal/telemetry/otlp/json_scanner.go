package otlp

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

// scanner reads JSON tokens. The first error sticks and moves it to the end of the input, which ends every loop.
type scanner struct {
	in      []byte
	pos     int
	err     error
	scratch []byte
}

func newScanner(in []byte) scanner {
	if bytes.HasPrefix(in, []byte(byteOrderMark)) {
		return scanner{in: in, pos: len(byteOrderMark)}
	}
	return scanner{in: in}
}

// fail never quotes the input, which may hold secrets.
func (s *scanner) fail(format string, args ...any) {
	if s.err == nil {
		read := s.in[:s.pos]
		line, column := 1+bytes.Count(read, []byte("\n")), s.pos-bytes.LastIndexByte(read, '\n')
		s.err = fmt.Errorf("%s (line %d, column %d)", fmt.Sprintf(format, args...), line, column)
	}
	s.pos = len(s.in)
}

func (s *scanner) unexpected(want string) {
	if s.pos == len(s.in) {
		s.fail("it ends where %s should be", want)
	}
	s.fail("expected %s", want)
}

// peek skips white space and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.pos < len(s.in); s.pos++ {
		if c := s.in[s.pos]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (s *scanner) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.pos++
	return true
}

func (s *scanner) expect(c byte) bool {
	if !s.take(c) {
		s.unexpected("'" + string(c) + "'")
		return false
	}
	return true
}

// begin enters an object or array and reports whether it has a first member.
func (s *scanner) begin(opener, closer byte) bool { return s.expect(opener) && !s.take(closer) }

// next reports whether another member follows, and leaves the object or array if none does.
func (s *scanner) next(closer byte) bool {
	if s.take(',') {
		return true
	}
	s.expect(closer)
	return false
}

// key reads a member's name and its colon. The result is valid until the next string is read.
func (s *scanner) key() []byte {
	key := s.text()
	s.expect(':')
	return key
}

func (s *scanner) null() bool {
	if s.peek() != 'n' || !bytes.HasPrefix(s.in[s.pos:], []byte("null")) {
		return false
	}
	s.pos += len("null")
	return true
}

// literal reads a bare word or number.
func (s *scanner) literal() []byte {
	start := s.pos
	for ; s.pos < len(s.in); s.pos++ {
		c := s.in[s.pos]
		if (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z') && c != '-' && c != '+' && c != '.' {
			break
		}
	}
	word := s.in[start:s.pos]
	if len(word) == 0 {
		s.unexpected("a value")
	}
	return word
}

// skip passes over one value of any depth, without recursion.
func (s *scanner) skip() {
	var closers []byte
	for s.err == nil {
		if len(closers) > 0 && closers[len(closers)-1] == '}' {
			s.key()
		}
		switch c := s.peek(); c {
		case '{', '[':
			if closer := c + 2; s.begin(c, closer) {
				closers = append(closers, closer)
				continue
			}
		case '"':
			s.text()
		default:
			s.literal()
		}
		for len(closers) > 0 && !s.next(closers[len(closers)-1]) {
			closers = closers[:len(closers)-1]
		}
		if len(closers) == 0 {
			return
		}
	}
}

// text reads a string. The result is valid until the next one is read.
func (s *scanner) text() []byte {
	if s.peek() == '"' {
		start := s.pos + 1
		if end := plainEnd(s.in, start); end < len(s.in) && s.in[end] == '"' {
			s.pos = end + 1
			return s.in[start:end]
		}
	}
	s.scratch = s.appendString(s.scratch[:0])
	return s.scratch
}

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// appendString reads a string and appends its content to dst.
func (s *scanner) appendString(dst []byte) []byte {
	if !s.expect('"') {
		return dst
	}
	for in, pos := s.in, s.pos; ; {
		end := plainEnd(in, pos)
		dst = append(dst, in[pos:end]...)
		switch {
		case end < len(in) && in[end] == '"':
			s.pos = end + 1
			return dst
		case end+1 >= len(in):
			s.fail("it ends inside a string")
			return dst
		case unescaped[in[end+1]] != 0:
			dst, pos = append(dst, unescaped[in[end+1]]), end+2
		default:
			r, size := unicodeEscape(in[end:])
			if size == 0 {
				s.pos = end
				s.fail("invalid escape in a string")
				return dst
			}
			dst, pos = utf8.AppendRune(dst, r), end+size // a lone surrogate is written as U+FFFD
		}
	}
}

// plainEnd returns the position of the first quote or backslash from pos on, or len(in). It tests 8 bytes at a time.
func plainEnd(in []byte, pos int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; pos+8 <= len(in); pos += 8 {
		word := binary.LittleEndian.Uint64(in[pos:])
		quotes, slashes := word^(ones*'"'), word^(ones*'\\')
		if found := ((quotes-ones)&^quotes | (slashes-ones)&^slashes) & highs; found != 0 {
			return pos + bits.TrailingZeros64(found)/8
		}
	}
	for pos < len(in) && in[pos] != '"' && in[pos] != '\\' {
		pos++
	}
	return pos
}

// unicodeEscape decodes the \uXXXX, or the surrogate pair of them, that starts in. size is 0 if there is none.
func unicodeEscape(in []byte) (r rune, size int) {
	r, ok := codeUnit(in)
	if !ok {
		return 0, 0
	}
	if utf16.IsSurrogate(r) {
		low, _ := codeUnit(in[6:])
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return r, 6
}

func codeUnit(in []byte) (rune, bool) {
	var unit [2]byte
	if len(in) < 6 || in[0] != '\\' || in[1] != 'u' {
		return 0, false
	}
	if _, err := hex.Decode(unit[:], in[2:6]); err != nil {
		return 0, false
	}
	return rune(binary.BigEndian.Uint16(unit[:])), true
}
