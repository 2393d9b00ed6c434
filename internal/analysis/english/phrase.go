package english

import "strings"

// Phrases is a set of word patterns. It is safe for concurrent use.
//
// A pattern is a list of slots with spaces between. A slot is a word, or several with | between, and is
// optional with ? after it. The slot ~ stands for up to three words. A pattern that starts with ^ matches
// only at the start of a sentence.
type Phrases struct {
	byFirst map[string][]pattern
}

type pattern struct {
	anchored bool
	rest     []slot
}

type slot struct {
	words    Set
	optional bool
}

const gap = 3

// NewPhrases compiles patterns, whose first slot must be neither optional nor a gap.
func NewPhrases(patterns ...string) *Phrases {
	p := &Phrases{byFirst: map[string][]pattern{}}
	for _, text := range patterns {
		text, anchored := strings.CutPrefix(text, "^")
		fields := strings.Fields(text)
		compiled := pattern{anchored: anchored}
		for _, field := range fields[1:] {
			var s slot
			if field != "~" {
				field, s.optional = strings.CutSuffix(field, "?")
				s.words = SetOf(strings.ReplaceAll(field, "|", " "))
			}
			compiled.rest = append(compiled.rest, s)
		}
		for first := range strings.SplitSeq(fields[0], "|") {
			p.byFirst[first] = append(p.byFirst[first], compiled)
		}
	}
	return p
}

// Find gives the bounds of the first match in words.
func (p *Phrases) Find(words []string) (start, end int, found bool) {
	for i, word := range words {
		for _, pattern := range p.byFirst[word] {
			if pattern.anchored && i > 0 {
				continue
			}
			if end, found := match(pattern.rest, words, i+1); found {
				return i, end, true
			}
		}
	}
	return 0, 0, false
}

// In tells whether words hold a match.
func (p *Phrases) In(words []string) bool {
	_, _, found := p.Find(words)
	return found
}

// Ends tells whether a short match ends with the last of words.
func (p *Phrases) Ends(words []string) bool {
	for i := max(0, len(words)-8); i < len(words); i++ {
		for _, pattern := range p.byFirst[words[i]] {
			if end, found := match(pattern.rest, words, i+1); found && end == len(words) {
				return true
			}
		}
	}
	return false
}

// First gives the first sentence with a match, or nil.
func (p *Phrases) First(sentences []Sentence) *Sentence {
	for i := range sentences {
		if p.In(sentences[i].Words) {
			return &sentences[i]
		}
	}
	return nil
}

func match(slots []slot, words []string, at int) (end int, found bool) {
	if len(slots) == 0 {
		return at, true
	}
	s := slots[0]
	if s.words == nil {
		for skip := 0; skip <= gap && at+skip <= len(words); skip++ {
			end, found = match(slots[1:], words, at+skip)
			if found {
				return end, true
			}
		}
		return 0, false
	}
	if at < len(words) && s.words[words[at]] {
		end, found = match(slots[1:], words, at+1)
		if found {
			return end, true
		}
	}
	if s.optional {
		return match(slots[1:], words, at)
	}
	return 0, false
}
