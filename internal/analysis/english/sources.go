package english

import (
	"slices"
	"sort"
	"strings"

	"github.com/synapsee/synapsee/internal/run/conversation"
)

// Sources knows the first step at which each id and number had been given by a prompt, the user or a tool.
// It errs towards "given": what one agent was told counts for all.
type Sources struct {
	texts   []*conversation.Text
	read    int
	codes   map[string]int
	numbers map[int64]int
	// ordered holds the distinct numbers, in the order in which they came.
	ordered               []int64
	lower                 map[*conversation.Text]string
	searches, derivations int
}

// SourcesOf reads each text once, and only when a question needs it.
func SourcesOf(c *conversation.Conversation) *Sources {
	texts := slices.DeleteFunc(slices.Clone(c.Texts), func(t *conversation.Text) bool { return t.GivenAt == 0 })
	slices.SortStableFunc(texts, func(a, b *conversation.Text) int { return a.GivenAt - b.GivenAt })
	return &Sources{
		texts: texts, codes: map[string]int{}, numbers: map[int64]int{}, lower: map[*conversation.Text]string{},
	}
}

func (s *Sources) readUpTo(step int) {
	for ; s.read < len(s.texts) && s.texts[s.read].GivenAt <= step; s.read++ {
		s.add(Western(s.texts[s.read].Body), s.texts[s.read].GivenAt)
	}
}

func (s *Sources) add(text string, step int) {
	code := func(c string) {
		if len(c) > 1 && s.codes[c] == 0 {
			s.codes[c] = step
		}
	}
	number := func(cents int64) {
		if cents >= 0 && s.numbers[cents] == 0 {
			s.numbers[cents], s.ordered = step, append(s.ordered, cents)
		}
	}
	for c := range Codes(text) {
		code(strings.ToLower(c))
	}
	// People space the digits of a long number in groups, and lists part them with commas.
	grouped, end := "", -2
	for n := range Numbers(text) {
		written := text[n.Start:n.End]
		if n.Start != end+1 || text[end] != ' ' && text[end] != '-' || len(grouped) > 24 {
			grouped = ""
		}
		grouped, end = grouped+written, n.End
		code(grouped)
		code(written)
		number(n.Cents)
		if strings.Contains(written, ",") || len(written) > 4 && written[len(written)-4] == '.' {
			number(n.Other)
			for part := range strings.SplitSeq(written, ",") {
				for item := range Numbers(part) {
					number(item.Cents)
				}
			}
		}
	}
}

func by(given, step int) bool { return given != 0 && given <= step }

// HasID tells whether an id had been given by a step, however it was spaced, cased or prefixed.
func (s *Sources) HasID(id string, step int) bool {
	if IsEmail(id) {
		return s.HasText(id, step)
	}
	s.readUpTo(step)
	if digits := Digits(id); len(digits) >= 3 && by(s.codes[digits], step) {
		return true
	}
	for code := range Codes(id) {
		if len(code) > 1 && !by(s.codes[strings.ToLower(code)], step) {
			return s.HasText(strings.TrimLeft(id, "#"), step)
		}
	}
	return true
}

// HasNumber tells whether a number had been given by a step.
func (s *Sources) HasNumber(n Number, step int) bool {
	s.readUpTo(step)
	return by(s.numbers[n.Cents], step) || by(s.numbers[n.Other], step)
}

// maxSearches bounds the searches through all texts. Past it, everything counts as given.
const maxSearches = 64

// HasText tells whether a text given by a step contains a piece, in any case.
func (s *Sources) HasText(piece string, step int) bool {
	piece = strings.ToLower(piece)
	if by(s.codes[piece], step) {
		return true
	}
	s.searches++
	if s.searches > maxSearches {
		return true
	}
	for _, t := range s.texts {
		if t.GivenAt > step {
			break
		}
		if s.lower[t] == "" {
			s.lower[t] = strings.ToLower(t.Body)
		}
		if strings.Contains(s.lower[t], piece) {
			s.codes[piece] = t.GivenAt
			return true
		}
	}
	return false
}

const (
	// maxOperands is how many of the latest numbers are tried in pairs, and maxTerms how many in any sum.
	maxOperands = 400
	maxTerms    = 14
	maxFactor   = 12
	// Past maxDerivations, every number counts as derived.
	maxDerivations = 256
)

// Derives tells whether a number follows by simple arithmetic from those given by a step, and from others beside it.
func (s *Sources) Derives(n Number, beside []int64, step int) bool {
	s.derivations++
	if s.derivations > maxDerivations {
		return true
	}
	s.readUpTo(step)
	end := sort.Search(len(s.ordered), func(i int) bool { return s.numbers[s.ordered[i]] > step })
	operands := append(slices.Clone(s.ordered[max(0, end-maxOperands):end]), beside...)
	known := func(cents int64) bool { return by(s.numbers[cents], step) || slices.Contains(beside, cents) }
	for _, want := range slices.Compact([]int64{n.Cents, n.Other}) {
		if want <= 0 || known(want*100) || sums(want, operands[max(0, len(operands)-maxTerms):]) {
			return true
		}
		for _, a := range operands {
			if a > 0 && follows(want, a, known) {
				return true
			}
		}
	}
	return false
}

// follows tries a rounded, and a with one known number in a sum, difference, product, quotient or percentage.
func follows(want, a int64, known func(int64) bool) bool {
	if want%100 == 0 && max(want-a, a-want) < 100 || known(want-a) || known(want+a) {
		return true
	}
	for k := int64(2); k <= maxFactor; k++ {
		if want == a*k || (a+k/2)/k == want {
			return true
		}
	}
	w, x := float64(want), float64(a)
	for _, operand := range []float64{w / x * 100, x / w * 100, w / x * 1e4, (w/x - 1) * 1e4, (1 - w/x) * 1e4} {
		// The result was rounded to a cent, so the operand is known only roughly.
		for _, unit := range []float64{1, 25} {
			nearest := float64(int64(operand/unit+0.5)) * unit
			if nearest > 0 && max(nearest-operand, operand-nearest) <= max(operand, 1e4*min(1, unit-1))/w &&
				known(int64(nearest)) {
				return true
			}
		}
	}
	return false
}

func sums(want int64, terms []int64) bool {
	if want <= 0 || len(terms) == 0 {
		return want == 0
	}
	return sums(want-terms[0], terms[1:]) || sums(want, terms[1:])
}

// Many tells whether more numbers had been given by a step than Derives tries in every sum.
func (s *Sources) Many(step int) bool {
	s.readUpTo(step)
	return len(s.ordered) > maxTerms && s.numbers[s.ordered[maxTerms]] <= step
}
