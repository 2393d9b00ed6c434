package search

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/synapsee/synapsee/internal/base/text"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
)

// ErrQuery says that there is nothing to search for.
var ErrQuery = errors.New("the search needs at least one letter or digit")

// query holds terms that must all be in one span.
type query struct {
	terms []term
	// partsOfWords lets a term begin and end within a word.
	partsOfWords bool
}

// term is words that must stand side by side, whatever punctuation and markup is between them.
type term struct {
	words []word
	// signs are those of its other characters that change the meaning, as in C++ and 100%.
	signs []string
}

type word struct {
	// typed is in lower case, and folded has no accents either.
	typed, folded string
	// before is what was typed between it and the word before.
	before string
	// forms are the folded words that it matches, sorted. Each begins with one of the roots.
	forms, roots []string
}

var (
	// quoted matches a phrase in the quotation marks of any language. Single ones count only around whole words, since
	// they are apostrophes too.
	quoted = regexp.MustCompile(
		`"[^"]*"?|[“„”＂][^“”"＂]*[“”"＂]?|[«»][^«»]*[«»]?|[「『][^」』]*[」』]?|(?:^|\s)['‘‚]\S.*?['’‘](?:\s|$)`)
	sign        = regexp.MustCompile(`[+#%@\p{Sc}]`)
	apostrophes = strings.NewReplacer("ʼ", "'", "ʻ", "'")
)

// parseQuery splits at spaces, but not within quotes. A word that stands by itself matches its other forms too.
func parseQuery(typed string) (q query, err error) {
	typed = apostrophes.Replace(bundle.Fold(norm.NFC.String(typed)))
	phrases := quoted.FindAllString(typed, -1)
	for i, between := range quoted.Split(typed, -1) {
		for field := range strings.FieldsSeq(between) {
			t := parseTerm(field)
			if len(t.words) == 1 {
				t.words[0].inflect()
			}
			q.terms = append(q.terms, t)
		}
		if i < len(phrases) {
			q.terms = append(q.terms, parseTerm(phrases[i]))
		}
	}
	q.terms = slices.DeleteFunc(q.terms, func(t term) bool { return len(t.words) == 0 })
	if len(q.terms) == 0 {
		return q, ErrQuery
	}
	return q, nil
}

func parseTerm(typed string) term {
	t, rest := term{signs: sign.FindAllString(typed, -1)}, typed
	for next := range bundle.Words(typed) {
		w := word{typed: next, folded: fold(next)}
		w.before, rest, _ = strings.Cut(rest, next)
		if w.folded != "" {
			w.forms, w.roots = []string{w.folded}, []string{w.folded}
			t.words = append(t.words, w)
		}
	}
	return t
}

// inflect gives the word its forms. Those that begin alike share a root.
func (w *word) inflect() {
	const minRoot = 3
	w.forms, w.roots = text.Forms(w.folded), nil
	for _, form := range w.forms {
		last := len(w.roots) - 1
		if last >= 0 && utf8.RuneCountInString(commonPrefix(w.roots[last], form)) >= minRoot {
			w.roots[last] = commonPrefix(w.roots[last], form)
		} else {
			w.roots = append(w.roots, form)
		}
	}
}

func commonPrefix(a, b string) string {
	for at, r := range a {
		if !strings.HasPrefix(b[at:], string(r)) {
			return a[:at]
		}
	}
	return a
}

func (w word) matches(folded string) bool {
	_, found := slices.BinarySearch(w.forms, folded)
	return found
}

// standsAlone tells a character of a script that has no spaces, or an emoji.
func (w word) standsAlone() bool {
	first, _ := utf8.DecodeRuneInString(w.folded)
	return bundle.StandsAlone(first)
}

func (q query) words() (words []word) {
	for _, t := range q.terms {
		words = append(words, t.words...)
	}
	return words
}
