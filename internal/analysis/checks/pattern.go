package checks

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxInstructions bounds a pattern, whose worst time is its size times that of the text.
const maxInstructions = 1000

// pattern is a regular expression that rules most texts out without being run, which is tens of times faster.
type pattern struct {
	*regexp.Regexp
	// words, unless nil, are folded, and a text that matches holds one of them.
	words []string
	// passes is what a run costs, in plain passes over the text.
	passes int
}

func compilePattern(source string) (*pattern, error) {
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, err
	}
	if len(program.Inst) > maxInstructions {
		return nil, fmt.Errorf("the pattern is too large: it compiles to %d instructions, and may have %d",
			len(program.Inst), maxInstructions)
	}
	compiled, err := regexp.Compile(source)
	return &pattern{Regexp: compiled, words: requiredWords(parsed), passes: 4 + len(program.Inst)/16}, err
}

func (p *pattern) mayMatch(text string) bool {
	if p.words == nil {
		return true
	}
	text = foldCase(text)
	return slices.ContainsFunc(p.words, func(word string) bool { return strings.Contains(text, word) })
}

// requiredWords gives some of which each match holds one, or nil if there are none such.
func requiredWords(re *syntax.Regexp) (words []string) {
	switch re.Op {
	case syntax.OpLiteral:
		return []string{foldCase(string(re.Rune))}
	case syntax.OpCapture, syntax.OpPlus:
		return requiredWords(re.Sub[0])
	case syntax.OpConcat:
		for _, part := range re.Sub {
			if others := requiredWords(part); shortest(others) > shortest(words) {
				words = others
			}
		}
	case syntax.OpAlternate:
		for _, choice := range re.Sub {
			others := requiredWords(choice)
			if others == nil {
				return nil
			}
			words = append(words, others...)
		}
	}
	return words
}

func shortest(words []string) int {
	if len(words) == 0 {
		return 0
	}
	return len(slices.MinFunc(words, func(a, b string) int { return len(a) - len(b) }))
}

// foldCase gives the same for all texts that (?i) takes for the same.
func foldCase(text string) string {
	folded := []byte(text)
	for i, c := range folded {
		if c >= utf8.RuneSelf {
			return strings.Map(leastOfCase, text)
		}
		if c-'a' <= 'z'-'a' {
			folded[i] = c - 'a' + 'A'
		}
	}
	return string(folded)
}

func leastOfCase(r rune) rune {
	least := r
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		least = min(least, other)
	}
	return least
}
