package mask

import (
	"encoding/binary"
	"slices"
)

// The scanner hashes three bytes at every other position. Each rule is listed under both triples of its
// four-byte anchor, so one of them is met whatever the alignment.
const hashBits = 15

// A candidate is a rule whose literal may start offset bytes before a triple.
type candidate struct {
	rule   *rule
	offset int
}

var (
	slots      [1 << hashBits]uint16 // an index into candidates, or 0
	candidates = make([][]candidate, 1)
)

// hash takes the low three bytes of w, in either case.
func hash(w uint32) uint32 { return (w | 0x202020) << 8 * 0x9E3779B1 >> (32 - hashBits) }

func init() {
	for i := range rules {
		r := &rules[i]
		for next := range 256 { // a literal of three bytes is completed by whatever may follow it
			if len(r.literal) >= 4 && next > 0 || len(r.literal) < 4 && r.chars != nil && !r.chars[next] {
				continue
			}
			anchor := binary.LittleEndian.Uint32(append([]byte(r.literal[r.anchor:]), byte(next)))
			list(hash(anchor), candidate{r, r.anchor})
			list(hash(anchor>>8), candidate{r, r.anchor + 1})
		}
	}
}

func list(h uint32, c candidate) {
	if slots[h] == 0 {
		slots[h] = uint16(len(candidates))
		candidates = append(candidates, nil)
	}
	if listed := &candidates[slots[h]]; !slices.Contains(*listed, c) {
		*listed = append(*listed, c)
	}
}

// A scanner finds the secrets of a text from left to right.
type scanner struct {
	text []byte
	// loose drops every check that looks past a double quote, or that further bytes could make fail.
	loose bool
	at    int
	// judged is the end of the last value found to be no secret. Reading it again for each name inside would be quadratic.
	judged int
}

func (s *scanner) next() (finding, bool) {
	text := s.text
	for i := skipClean(text, s.at); i+3 <= len(text); i = skipClean(text, i+2) {
		triple := uint32(text[i]) | uint32(text[i+1])<<8 | uint32(text[i+2])<<16
		for _, c := range candidates[slots[hash(triple)]] {
			if start := i - c.offset; start >= 0 && startsWith(text[start:], c.rule) {
				if f, ok := s.read(c.rule, start); ok {
					s.at = f.end
					return f, true
				}
			}
		}
	}
	return finding{}, false
}

// skipClean passes over the positions at which no rule is listed, stopping short of the text's last bytes.
func skipClean(text []byte, i int) int {
	for ; i+8 <= len(text); i += 6 {
		w := binary.LittleEndian.Uint64(text[i:])
		a, b, c := slots[hash(uint32(w))], slots[hash(uint32(w>>16))], slots[hash(uint32(w>>32))]
		switch {
		case a|b|c == 0:
		case a != 0:
			return i
		case b != 0:
			return i + 2
		default:
			return i + 4
		}
	}
	return i
}

func (s *scanner) read(r *rule, start int) (finding, bool) {
	after := start + len(r.literal)
	switch r.form {
	case prefixedKey:
		return s.prefixedKey(r, start)
	case labelledKey:
		return s.labelledKey(r, after)
	case jwt:
		return s.jwt(start)
	case basicAuth:
		return s.basicAuth(after)
	case pemKey:
		return s.pemKey(start, after)
	case urlPassword:
		return s.urlPassword(after)
	default:
		return s.assignment(r, start, after)
	}
}
