package codeindex

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/synapsee/synapsee/internal/client/syntax"
)

// MaxHits is the most that a search gives.
const MaxHits = 2000

// A Hit is a line of a file.
type Hit struct {
	Path string
	Line int
	Kind syntax.Kind
	// Symbol is what the line defines, or else the definition that it lies in, if any.
	Symbol  string
	Defines bool
	Text    string
	// Guessed marks a call that is matched to its definition by name alone.
	Guessed bool
}

func (f *file) hit(at int, kind syntax.Kind) Hit {
	line := f.lineAt(at)
	return Hit{
		Path: f.path, Line: line, Kind: kind, Symbol: f.owners[line-1].fullName(),
		Text: around(f.lines(line, line), at-int(f.starts[line-1])),
	}
}

func (s *symbol) hit() Hit {
	hit := s.file.hit(s.At, s.Kind)
	hit.Symbol, hit.Defines = s.fullName(), true
	return hit
}

// around cuts a long line down to the part near an offset, between words, so that a secret is shown to the masker whole
// or not at all.
func around(line string, at int) string {
	const before, after = 80, 160
	if len(line) <= before+after {
		return strings.TrimSpace(line)
	}
	at = min(at, len(line))
	from := strings.LastIndexByte(line[:max(0, at-before)], ' ') + 1
	to := len(line)
	if space := strings.IndexByte(line[min(to, at+after):], ' '); space >= 0 {
		to = at + after + space
	}
	return "…" + strings.TrimSpace(line[from:to]) + "…"
}

// SearchKinds are the values of Search's kind.
var SearchKinds = []string{
	"all", "symbol", "function", "method", "type", "class", "constant", "variable", "call", "import", "error", "file",
	"text",
}

var errNoQuery = errors.New("the query is empty")

// Search gives definitions, best first, and then other lines that hold the query, whatever its case.
func (s *Snapshot) Search(query, kind string) ([]Hit, error) {
	query = strings.TrimSpace(query)
	if query == "" {
		return nil, errNoQuery
	}
	var sources []iter.Seq[Hit]
	switch kind {
	case "", "all":
		sources = append(sources, s.definitions(query), s.occurrences(query), s.paths(query))
	case "symbol":
		sources = append(sources, s.definitions(query))
	case "function":
		sources = append(sources, s.definitions(query, syntax.Function, syntax.Method))
	case "type", "class":
		sources = append(sources, s.definitions(query, syntax.Type))
	case "variable":
		sources = append(sources, s.definitions(query, syntax.Variable, syntax.Constant))
	case "method", "constant":
		sources = append(sources, s.definitions(query, syntax.Kind(kind)))
	case "call":
		sources = append(sources, s.calls(strings.TrimSuffix(query, "()")))
	case "import":
		sources = append(sources, s.referring(query, syntax.Import))
	case "error":
		sources = append(sources, s.referring(query, syntax.Raise, syntax.Catch))
	case "file":
		sources = append(sources, s.paths(query))
	case "text":
		sources = append(sources, s.occurrences(query))
	default:
		return nil, fmt.Errorf("kind must be one of %s", strings.Join(SearchKinds, ", "))
	}
	return distinct(MaxHits, sources...), nil
}

// distinct keeps the first hit of each line.
func distinct(limit int, sources ...iter.Seq[Hit]) (hits []Hit) {
	seen := map[Hit]bool{}
	for _, source := range sources {
		for hit := range source {
			if key := (Hit{Path: hit.Path, Line: hit.Line}); !seen[key] {
				seen[key], hits = true, append(hits, hit)
				if len(hits) == limit {
					return hits
				}
			}
		}
	}
	return hits
}

// productFirst gives the files with tests last.
func (s *Snapshot) productFirst() iter.Seq[*file] {
	return func(yield func(*file) bool) {
		for _, test := range []bool{false, true} {
			for _, f := range s.files {
				if f.test == test && !yield(f) {
					return
				}
			}
		}
	}
}

func (s *Snapshot) definitions(query string, kinds ...syntax.Kind) iter.Seq[Hit] {
	return func(yield func(Hit) bool) {
		for _, sym := range s.byNames(query, nameHoldsWords) {
			if (kinds == nil || slices.Contains(kinds, sym.Kind)) && !yield(sym.hit()) {
				return
			}
		}
	}
}

// calls gives those of exactly that name, or failing any, of names that hold it.
func (s *Snapshot) calls(query string) iter.Seq[Hit] {
	dot := strings.LastIndexByte(query, '.')
	qualifier, name := fold(query[:max(dot, 0)]), query[dot+1:]
	folded := fold(name)
	matching := func(match func(string) bool) iter.Seq[Hit] {
		return s.references(func(f *file, r syntax.Reference) bool {
			if r.Kind != syntax.Call || !match(r.Name) && !match(f.calledName(r)) {
				return false
			}
			if qualifier == "" || strings.HasSuffix(fold(r.Qualifier), qualifier) {
				return true
			}
			targets, _ := s.targets(f, r)
			return slices.ContainsFunc(targets, func(def *symbol) bool { return fold(def.Owner) == qualifier })
		})
	}
	exact := matching(func(called string) bool { return called == name })
	if len(distinct(1, exact)) > 0 {
		return exact
	}
	return matching(func(called string) bool { return strings.Contains(fold(called), folded) })
}

// referring gives the references of some kinds whose line, module or enclosing definition holds the query.
func (s *Snapshot) referring(query string, kinds ...syntax.Kind) iter.Seq[Hit] {
	query = fold(query)
	return s.references(func(f *file, r syntax.Reference) bool {
		if !slices.Contains(kinds, r.Kind) {
			return false
		}
		line := f.lineAt(r.At)
		return strings.Contains(f.folded[f.starts[line-1]:f.endOf(line)], query) ||
			strings.Contains(fold(r.Qualifier), query) || fold(f.owners[line-1].Name) == query
	})
}

func (s *Snapshot) references(match func(*file, syntax.Reference) bool) iter.Seq[Hit] {
	return func(yield func(Hit) bool) {
		for f := range s.productFirst() {
			for _, r := range f.references {
				if match(f, r) && !yield(f.hit(r.At, r.Kind)) {
					return
				}
			}
		}
	}
}

func (s *Snapshot) paths(query string) iter.Seq[Hit] {
	query = fold(query)
	return func(yield func(Hit) bool) {
		for f := range s.productFirst() {
			if strings.Contains(fold(f.path), query) && !yield(Hit{Path: f.path, Line: 1, Kind: "file"}) {
				return
			}
		}
	}
}

func (s *Snapshot) occurrences(query string) iter.Seq[Hit] {
	ascii := utf8.RuneCountInString(query) == len(query)
	query = strings.ToLower(query)
	return func(yield func(Hit) bool) {
		for f := range s.productFirst() {
			text := f.folded
			if !ascii {
				text = strings.Map(lowerInPlace, text)
			}
			for at := range f.find(text, query) {
				if !yield(f.hit(at, Text)) {
					return
				}
			}
		}
	}
}

// lowerInPlace leaves the few letters whose lower case has another length, so that offsets hold.
func lowerInPlace(r rune) rune {
	if lower := unicode.ToLower(r); utf8.RuneLen(lower) == utf8.RuneLen(r) {
		return lower
	}
	return r
}

// find gives the first offset of wanted in each line of text, which is the file's in some case.
func (f *file) find(text, wanted string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; ; {
			at := strings.Index(text[from:], wanted)
			if at < 0 || !yield(from+at) {
				return
			}
			from = f.endOf(f.lineAt(from + at))
		}
	}
}
