package mask

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
)

// The scanner hashes three bytes at every other position. Each rule is listed under both triples of its
// four-byte anchor, so one of them is met whatever the alignment.
const (
	hashBits = 16
	foldCase = 0x202020
)

// A candidate is a rule whose literal may start offset bytes before a triple.
type candidate struct {
	rule   *rule
	offset int
	triple uint32
}

var (
	isListed   [1 << hashBits]uint8  // all that the scan of clean text reads, so it is small
	slots      [1 << hashBits]uint16 // an index into candidates, or 0
	candidates = make([][]candidate, 1)
)

// hash takes the low three bytes of w, in either case.
func hash(w uint32) uint32 { return (w | foldCase) << 8 * 0x9E3779B1 >> (32 - hashBits) }

func init() {
	for i := range rules {
		r := &rules[i]
		for next := range 256 { // a literal of three bytes is completed by whatever may follow it
			if len(r.literal) >= 4 && next > 0 || len(r.literal) < 4 && r.chars != nil && !r.chars[next] {
				continue
			}
			anchor := binary.LittleEndian.Uint32(append([]byte(r.literal[r.anchor:]), byte(next)))
			list(candidate{r, r.anchor, anchor&0xffffff | foldCase})
			list(candidate{r, r.anchor + 1, anchor>>8 | foldCase})
		}
	}
}

func list(c candidate) {
	h := hash(c.triple)
	if slots[h] == 0 {
		slots[h] = uint16(len(candidates))
		isListed[h] = 1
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
	// judged is the end of the last value found to be no secret. Reading it again for each name inside would be
	// quadratic.
	judged int
	// These do the same for values with any sign, pairs, Kubernetes' manifests and each tool's commands.
	widened, paired, manifest int
	commands                  [maxTools]int
	// also holds the secrets that lie away from the scan's position, which goes on from where it was.
	also []finding
}

// all gives the secrets in order. Of two that overlap it keeps the first, and a further scan finds what is left.
func (s *scanner) all() []finding {
	for f, found := s.next(); found; f, found = s.next() {
		s.also = append(s.also, f)
	}
	slices.SortStableFunc(s.also, func(a, b finding) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	end := 0
	return slices.DeleteFunc(s.also, func(f finding) bool {
		if f.start < end {
			return true
		}
		end = f.end
		return false
	})
}

func (s *scanner) next() (finding, bool) {
	text := s.text
	for i := skipClean(text, s.at); i+3 <= len(text); i = skipClean(text, i+2) {
		triple := uint32(text[i]) | uint32(text[i+1])<<8 | uint32(text[i+2])<<16
		for _, c := range candidates[slots[hash(triple)]] {
			start := i - c.offset
			if c.triple != triple|foldCase || start < 0 || !startsWith(text[start:], c.rule) {
				continue
			}
			if f, ok := s.read(c.rule, start); ok {
				s.at = max(f.end, i+2)
				return f, true
			}
		}
	}
	return finding{}, false
}

// skipClean passes over the positions at which no rule is listed, stopping short of the text's last bytes.
func skipClean(text []byte, i int) int {
	for ; i+14 <= len(text); i += 12 {
		near := text[i : i+14]
		v, w := binary.LittleEndian.Uint64(near), binary.LittleEndian.Uint64(near[6:])
		hits := listedAt(v) | listedAt(v>>16)<<2 | listedAt(v>>32)<<4 |
			listedAt(w)<<6 | listedAt(w>>16)<<8 | listedAt(w>>32)<<10
		if hits != 0 {
			return i + bits.TrailingZeros32(hits)
		}
	}
	return i
}

func listedAt(w uint64) uint32 { return uint32(isListed[hash(uint32(w))]) }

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
	case dsnPassword:
		return s.dsnPassword(start)
	case pgpass:
		return s.pgpass(start + 1)
	case oraclePassword:
		return s.oraclePassword(after)
	case htpasswd:
		return s.htpasswd(after)
	case identified:
		return s.identified(after)
	case commandLine:
		return s.commandLine(r, start)
	case piped:
		return s.piped(r, start)
	default:
		end, known := nameEnd(s.text, start, after)
		if end < 0 { // but in a loose scan an attribute's key may be followed by anything
			return finding{}, s.loose && r.endsKey(s.text, start)
		}
		return s.named(r, start, end, known)
	}
}
