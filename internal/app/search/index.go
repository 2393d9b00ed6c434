package search

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
)

const (
	// maxTokens is the most that every supported ClickHouse looks up at once.
	maxTokens = 64
	// maxSpelled is how many of a query's words, the longest, go to the index. The rest are checked in what it finds.
	maxSpelled = 6
)

// tests are conditions that a bundle must meet to hold a match.
type tests struct {
	// The index answers these, and for the next the text must be read.
	indexed, read []store.Condition
	// known does the work of both on a few bundles that are known by their ids.
	known []store.Condition
}

// wholeWords asks for the words in some form and spelling, and that those of one term stand side by side.
func (s Searcher) wholeWords(ctx context.Context, workspace string, q query) (t tests, err error) {
	var certain []string
	var others []word
	for _, w := range q.words() {
		if w.standsAlone() {
			certain = append(certain, w.typed)
		} else {
			others = append(others, w)
		}
	}
	others = longest(others)
	stored, err := s.spellings(ctx, workspace, others)
	if err != nil {
		return t, err
	}
	for _, w := range others {
		tokens := w.tokens(stored)
		if len(tokens) == 1 {
			certain = append(certain, tokens[0])
		} else {
			t.indexed = append(t.indexed, hasAny(tokens))
		}
	}
	if len(certain) > 0 {
		all := store.Where("hasAllTokens(lower(text), ?)", certain[:min(len(certain), maxTokens)])
		t.indexed = slices.Insert(t.indexed, 0, all)
	}
	for _, term := range q.terms {
		for _, pattern := range term.sideBySide() {
			t.read = append(t.read, matches(pattern))
		}
	}
	t.known = slices.Concat(t.indexed, t.read)
	return t, nil
}

func longest(words []word) []word {
	slices.SortStableFunc(words, func(a, b word) int { return cmp.Compare(len(b.folded), len(a.folded)) })
	return words[:min(len(words), maxSpelled)]
}

// tokens gives the words of the index that stand for this one, of which stored has those that are not ASCII.
func (w word) tokens(stored []string) []string {
	tokens := []string{w.typed}
	for _, form := range w.forms {
		if isASCII(form) {
			tokens = append(tokens, form)
		}
	}
	for _, spelling := range stored {
		if w.matches(fold(spelling)) {
			tokens = append(tokens, spelling)
		}
	}
	slices.Sort(tokens)
	return slices.Compact(tokens)
}

func hasAny(tokens []string) store.Condition {
	var some []store.Condition
	for chunk := range slices.Chunk(tokens, maxTokens) {
		some = append(some, store.Where("hasAnyTokens(lower(text), ?)", chunk))
	}
	return anyOf(some)
}

func anyOf(conditions []store.Condition) store.Condition {
	return store.Format(strings.Repeat("%s OR ", len(conditions)-1)+"%s", conditions...)
}

// spellings gives stored words beyond ASCII that may fold to one of these. They come from the index's own dictionary,
// so nothing is stored for their sake. A part that was never merged has no index, and is small enough to read.
func (s Searcher) spellings(ctx context.Context, workspace string, words []word) (stored []string, err error) {
	if len(words) == 0 {
		return nil, nil
	}
	var patterns []string
	var unmerged, ranges []store.Condition
	for _, w := range words {
		const startOfToken = `(?:^|[^0-9a-z\x{80}-\x{10ffff}])`
		pattern := w.anyForm()
		patterns = append(patterns, pattern)
		unmerged = append(unmerged, store.Where("extractAll(lower(text), ?)", startOfToken+pattern))
		for _, root := range w.roots {
			ranges = append(ranges, rangesOf(root)...)
		}
	}
	// The unmerged parts come first, so that one that is merged meanwhile is not missed.
	query := store.Format(`SELECT DISTINCT token FROM (
			SELECT arrayJoin(arrayConcat(`+strings.Repeat("%s, ", len(unmerged))+`[])) AS token FROM events
			WHERE %s AND splitByChar('_', _part)[4] = '0' AND length(text) != lengthUTF8(text)
			UNION ALL
			SELECT token FROM mergeTreeTextIndex(currentDatabase(), events, by_word) WHERE (%s) AND %s
		) WHERE length(token) != lengthUTF8(token)`,
		append(unmerged, store.Where("workspace = ?", workspace), anyOf(ranges),
			store.Where("match(token, ?)", "^(?:"+strings.Join(patterns, "|")+")$"))...)
	found, err := store.Column[string](ctx, s.Store, query.SQL, query.Args...)
	for _, token := range found {
		stored = slices.AppendSeq(stored, bundle.Words(token))
	}
	return stored, err
}

// rangesOf gives the few stretches of the sorted dictionary in which a root's spellings beyond ASCII may lie: those
// that begin with a variant of its first letter, or with some of its letters and then anything beyond ASCII.
func rangesOf(root string) (ranges []store.Condition) {
	const maxLetters, lowest, highest = 12, "\u0080", string(utf8.MaxRune)
	between := func(from, to string) {
		ranges = append(ranges, store.Where("token BETWEEN ? AND ?", from, to+highest))
	}
	first, size := utf8.DecodeRuneInString(root)
	// Variants with the same first byte lie close together.
	near := map[byte][]string{}
	for _, r := range variants()[first] {
		if variant := string(r); variant == bundle.Fold(variant) {
			near[variant[0]] = append(near[variant[0]], variant)
		}
	}
	for _, letters := range near {
		between(letters[0], letters[len(letters)-1])
	}
	for end := size; end <= len(root); end++ {
		if end == len(root) || end == maxLetters || !isASCII(root[:end+1]) {
			between(root[:end], root[:end])
			break
		}
		between(root[:end]+lowest, root[:end])
	}
	return ranges
}

// longPart matches what ClickHouse will look for within the words of its index.
var longPart = regexp.MustCompile(`^[a-z0-9]{4,}$`)

// withinWords asks for the words as parts of others.
func (q query) withinWords() (t tests) {
	for _, w := range longest(q.words()) {
		if longPart.MatchString(w.typed) {
			t.indexed = append(t.indexed, store.Where("lower(text) LIKE ?", "%"+w.typed+"%"))
			t.known = append(t.known, store.Where("positionCaseInsensitive(text, ?) > 0", w.typed))
			continue
		}
		within := matches(anySpelling(w.folded))
		t.read, t.known = append(t.read, within), append(t.known, within)
	}
	return t
}

func matches(pattern string) store.Condition { return store.Where("match(text, ?)", pattern) }
