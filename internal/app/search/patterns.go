package search

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// These are regular expressions for ClickHouse, which has the text as it was written. They match all that a query may
// match, and a little more.

// variants has, for each folded letter, the characters whose folding begins with it.
var variants = sync.OnceValue(func() map[rune][]rune {
	table := map[rune][]rune{}
	for _, r := range slices.Sorted(maps.Keys(foldings())) {
		first, _ := utf8.DecodeRuneInString(foldings()[r])
		table[first] = append(table[first], r)
	}
	return table
})

// ligatures has the neighbours that one character folds to, as ß does to ss.
var ligatures = sync.OnceValue(func() map[[2]rune]bool {
	pairs := map[[2]rune]bool{}
	for _, folded := range foldings() {
		letters := []rune(folded)
		for i := 1; i < len(letters); i++ {
			pairs[[2]rune(letters[i-1:])] = true
		}
	}
	return pairs
})

var anyAccents = func() (class string) {
	for _, r := range accents.R16 {
		class += fmt.Sprintf(`\x{%x}-\x{%x}`, r.Lo, r.Hi)
	}
	return "[" + class + "]*"
}()

// anySpelling matches a folded word in any case and with any accents.
func anySpelling(folded string) string {
	var pattern strings.Builder
	var previous rune
	for _, r := range folded {
		pattern.WriteString("[" + string(r) + string(variants()[r]) + "]")
		if ligatures()[[2]rune{previous, r}] {
			pattern.WriteString("?")
		}
		pattern.WriteString(anyAccents)
		previous = r
	}
	return pattern.String()
}

// anyForm matches the word's roots, and what may follow them in its forms.
func (w word) anyForm() string {
	roots := make([]string, len(w.roots))
	for i, root := range w.roots {
		roots[i] = anySpelling(root)
	}
	if len(w.forms) == 1 {
		return roots[0]
	}
	return "(?:" + strings.Join(roots, "|") + `)[a-z\x{80}-\x{ffff}]{0,12}`
}

// Gaps let n, r and t pass, which may be those of JSON's escapes. A wide one stops at the commonest other letters.
var (
	narrowGap = `[\\nrt` + regexp.QuoteMeta(emphasis) + `]*`
	wideGap   = `(?:[^0-9A-Za-mo-qsu-zа-яα-ωא-תء-ي一-龥]|` + markup + `)*`
)

// sideBySide gives patterns for a term's words in their order. Text is stored in pieces that end at double quotes, so
// no pattern goes across one that was typed.
func (t term) sideBySide() (patterns []string) {
	const maxWords = 12
	pattern, joins := anySpelling(t.words[0].folded), false
	for _, w := range t.words[1:min(len(t.words), maxWords)] {
		spelled, gap := anySpelling(w.folded), wideGap
		if strings.ContainsAny(w.before, `"“”`) {
			if joins {
				patterns = append(patterns, pattern)
			}
			pattern, joins = spelled, false
			continue
		}
		if w.before == "" {
			gap = narrowGap
		}
		// A word that follows an escape may be stored twice: with the escape's letter, and without.
		pattern, joins = pattern+"(?:"+gap+spelled+")+", true
	}
	if joins {
		patterns = append(patterns, pattern)
	}
	return patterns
}
