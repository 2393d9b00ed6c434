// Package text measures and matches text: word stems and forms, and token counts.
package text

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/cespare/xxhash/v2"
)

// A Term is the hash of a word's stem.
type Term uint32

// A TermBag holds a text's terms in order, repeats included.
type TermBag []Term

// Terms gives the terms of a text.
func Terms(text string) TermBag { return CollectTerms(AppendTerms(nil, text)) }

// CollectTerms makes a bag of a list, in place.
func CollectTerms(list []Term) TermBag {
	slices.Sort(list)
	return slices.Clip(list)
}

// Count says how often the bag holds a term.
func (t TermBag) Count(wanted Term) int {
	from, _ := slices.BinarySearch(t, wanted)
	to := from
	for to < len(t) && t[to] == wanted {
		to++
	}
	return to - from
}

// AppendTerms adds the terms of a text to a list, but for words such as "the".
func AppendTerms(list []Term, text string) []Term {
	for word := range SplitWords(text) {
		word = strings.ToLower(word)
		if len(word) > 1 && !isFiller(word) {
			list = append(list, Term(xxhash.Sum64String(root(word))))
		}
	}
	return list
}

// SplitWords splits prose and identifiers alike: parseHTTPHeader_v2 is parse, HTTP, Header and v2.
func SplitWords(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, previousAt, previous := -1, 0, rune(0)
		for at, r := range text {
			end, next := -1, start
			switch {
			case !unicode.IsLetter(r) && !unicode.IsDigit(r):
				end, next = at, -1
			case start < 0, unicode.IsUpper(r) && !unicode.IsUpper(previous), unicode.Is(unicode.Han, r):
				end, next = at, at
			case unicode.IsLower(r) && unicode.IsUpper(previous) && previousAt > start:
				end, next = previousAt, previousAt
			}
			if start >= 0 && end >= 0 && !yield(text[start:end]) {
				return
			}
			start, previousAt, previous = next, at, r
		}
		if start >= 0 {
			yield(text[start:])
		}
	}
}

func isFiller(word string) bool {
	switch word {
	case "an", "the", "of", "to", "in", "on", "at", "by", "for", "and", "or", "is", "are", "be", "it", "its", "that",
		"this", "as", "with",
		"we", "do", "does", "how", "why", "what", "where", "when", "which", "should", "our", "my", "so", "if":
		return true
	}
	return false
}

// Overlap counts the distinct words of query that text has, in any of their forms.
func Overlap(query, text string) (count int) {
	have := Terms(text)
	for _, t := range slices.Compact(Terms(query)) {
		count += min(1, have.Count(t))
	}
	return count
}
