package search

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/synapsee/synapsee/internal/textpack"
)

// ErrQuery says that there is nothing to search for.
var ErrQuery = errors.New("the search needs at least one letter or digit")

// maxWords is the most that ClickHouse looks up at once. The rest are still checked in what it finds.
const maxWords = 64

// query holds terms that must all be in one span, in lower case.
type query struct {
	terms []string
	words []string
}

// parseQuery splits at spaces, but not between double quotes.
func parseQuery(text string) (q query, err error) {
	for i, stretch := range strings.Split(textpack.Fold(text), `"`) {
		if i%2 == 0 {
			q.terms = append(q.terms, strings.Fields(stretch)...)
		} else if stretch = strings.TrimSpace(stretch); stretch != "" {
			q.terms = append(q.terms, stretch)
		}
	}
	for word := range textpack.Words(text) {
		if len(q.words) < maxWords && !slices.Contains(q.words, word) {
			q.words = append(q.words, word)
		}
	}
	if len(q.words) == 0 {
		return q, ErrQuery
	}
	return q, nil
}

// wholeWords is a condition that the index answers. Characters that stand alone must also be side by side.
func (q query) wholeWords() (condition string, args []any) {
	condition, args = "hasAllTokens(lower(text), ?)", []any{q.words}
	for _, term := range q.terms {
		for run := range strings.FieldsFuncSeq(term, func(r rune) bool { return !textpack.StandsAlone(r) }) {
			if utf8.RuneCountInString(run) > 1 {
				condition, args = condition+" AND position(text, ?) > 0", append(args, run)
			}
		}
	}
	return condition, args
}

// partsOfWords is a condition for which all the text must be read.
func (q query) partsOfWords() (condition string, args []any) {
	conditions := make([]string, len(q.words))
	for i, word := range q.words {
		conditions[i], args = "positionCaseInsensitive(text, ?) > 0", append(args, word)
	}
	return strings.Join(conditions, " AND "), args
}

// passage is a text that a search looks in.
type passage struct{ field, text string }

// find gives the passage with the first term, if the passages hold all the terms between them.
func (q query) find(passages []passage) (found passage, ok bool) {
	missing := slices.Clone(q.terms)
	// A prompt ends with what is new in it.
	for _, p := range slices.Backward(passages) {
		folded := textpack.Fold(p.text)
		if !ok && strings.Contains(folded, q.terms[0]) {
			found, ok = p, true
		}
		if missing = slices.DeleteFunc(missing, func(term string) bool { return strings.Contains(folded, term) }); len(missing) == 0 {
			return found, true
		}
	}
	return passage{}, false
}

// snippet cuts a line out of text around the first term, and gives that term as it is written there.
func (q query) snippet(text string) (line, match string) {
	const before, after = 60, 120
	folded := textpack.Fold(text)
	start := utf8.RuneCountInString(folded[:strings.Index(folded, q.terms[0])])
	runes, end := []rune(text), start+utf8.RuneCountInString(q.terms[0])
	from, to := max(0, start-before), min(len(runes), end+after)
	line = string(runes[from:to])
	if from > 0 {
		line = "…" + line
	}
	if to < len(runes) {
		line += "…"
	}
	flat := func(text string) string {
		return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	}
	return flat(line), flat(string(runes[start:end]))
}
