package search

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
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
	for i, stretch := range strings.Split(bundle.Fold(text), `"`) {
		if i%2 == 0 {
			q.terms = append(q.terms, strings.Fields(stretch)...)
		} else if stretch = strings.TrimSpace(stretch); stretch != "" {
			q.terms = append(q.terms, stretch)
		}
	}
	for word := range bundle.Words(text) {
		if len(q.words) < maxWords && !slices.Contains(q.words, word) {
			q.words = append(q.words, word)
		}
	}
	if len(q.words) == 0 {
		return q, ErrQuery
	}
	return q, nil
}

// tests are conditions that a bundle must meet to hold a match.
type tests struct {
	// The index answers these, and for the next the text must be read.
	indexed, read []store.Condition
	// known does the work of both on a few bundles that are known by their ids.
	known []store.Condition
}

// joined matches words with what no JSON encoder escapes between them, which therefore stand so in a bundle's text.
var joined = regexp.MustCompile(`[a-z0-9]+(?:[ _.-]+[a-z0-9]+)+`)

// wholeWords asks for every word, and that those of one term stand side by side.
func (q query) wholeWords() (t tests) {
	t.indexed = append(t.indexed, store.Where("hasAllTokens(lower(text), ?)", q.words))
	for _, term := range q.terms {
		for _, run := range joined.FindAllString(term, -1) {
			t.read = append(t.read, contains(run))
		}
		for run := range strings.FieldsFuncSeq(term, func(r rune) bool { return !bundle.StandsAlone(r) }) {
			if utf8.RuneCountInString(run) > 1 {
				t.read = append(t.read, contains(run))
			}
		}
	}
	t.known = slices.Concat(t.indexed, t.read)
	return t
}

// longPart matches what ClickHouse will look for within the words of its index.
var longPart = regexp.MustCompile(`^[a-z0-9]{4,}$`)

func (q query) partsOfWords() (t tests) {
	for _, word := range q.words {
		t.known = append(t.known, contains(word))
		if longPart.MatchString(word) {
			t.indexed = append(t.indexed, store.Where("lower(text) LIKE ?", "%"+word+"%"))
		} else {
			t.read = append(t.read, contains(word))
		}
	}
	return t
}

func contains(text string) store.Condition {
	return store.Where("positionCaseInsensitive(text, ?) > 0", text)
}

// passage is a text that a search looks in.
type passage struct{ field, text string }

// find gives the passage with the first term, if the passages hold all the terms between them.
func (q query) find(passages []passage) (found passage, ok bool) {
	missing := slices.Clone(q.terms)
	// A prompt ends with what is new in it.
	for _, p := range slices.Backward(passages) {
		folded := bundle.Fold(p.text)
		if !ok && strings.Contains(folded, q.terms[0]) {
			found, ok = p, true
		}
		missing = slices.DeleteFunc(missing, func(term string) bool { return strings.Contains(folded, term) })
		if len(missing) == 0 {
			return found, true
		}
	}
	return passage{}, false
}

// snippet cuts a line out of text around the first term, and gives that term as it is written there.
func (q query) snippet(text string) (line, match string) {
	const before, after = 60, 120
	folded := bundle.Fold(text)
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
		return strings.Join(strings.FieldsFunc(text,
			func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	}
	return flat(line), flat(string(runes[start:end]))
}
