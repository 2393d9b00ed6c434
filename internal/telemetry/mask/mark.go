package mask

import "bytes"

const markOpen = "[masked:"

// A finding is a secret's place in a text.
type finding struct {
	start, end int
	kind       string
	// quote goes on both sides of the mark, where the secret was a JSON number.
	quote []byte
}

func appendMark(b []byte, kind string) []byte {
	return append(append(append(b, markOpen...), kind...), ']')
}

// markLen gives the length of the mark that b starts with, or 0.
func markLen(b []byte) int {
	if !bytes.HasPrefix(b, []byte(markOpen)) {
		return 0
	}
	end := kindChars.skip(b, len(markOpen))
	if byteAt(b, end) != ']' {
		return 0
	}
	return end + 1
}

func isMark(b []byte) bool { return len(b) > 0 && markLen(b) == len(b) }

// A splice builds a copy of text with parts replaced, from left to right. It allocates on the first change.
type splice struct {
	text, out []byte
	copied    int
	choice    Choice
}

func (s *splice) replace(start, end int, with []byte) {
	if s.out == nil {
		s.out = make([]byte, 0, len(s.text)+32)
	}
	s.out = append(append(s.out, s.text[s.copied:max(start, s.copied)]...), with...)
	s.copied = end
}

func (s *splice) mark(f finding) {
	f.kind = s.choice.kind(bytes.Trim(s.text[f.start:f.end], `"`), f.kind)
	if f.kind == "" {
		return
	}
	s.replace(f.start, f.end, f.quote)
	s.out = append(appendMark(s.out, f.kind), f.quote...)
}

func (s *splice) result() ([]byte, bool) {
	if s.out == nil {
		return s.text, false
	}
	return append(s.out, s.text[s.copied:]...), true
}
