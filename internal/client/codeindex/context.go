package codeindex

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/synapsee/synapsee/internal/base/text"
	"github.com/synapsee/synapsee/internal/client/syntax"
)

// A Question asks for the code that bears on something.
type Question struct {
	Query string
	// Plain says that the query is a task in plain words, even if it happens to be a name.
	Plain bool
	// Debug asks for error paths too.
	Debug bool
}

// A Match is a definition or a passage, with what it is tied to.
type Match struct {
	Path        string
	First, Last int
	Kind        syntax.Kind
	Name        string
	Source      string
	// Focus is the line of Source that bears most on the question, counted like First.
	Focus int
	// Broken says that the file has syntax errors.
	Broken bool
	// Uses names it without calling it, as a registration or a type does.
	Callers, Callees, Uses []Hit
	// Errors is where it and its callees raise, and where it and its callers catch.
	Errors []Hit
}

const (
	// Detailed is how many of the best matches come with their source and ties.
	Detailed = 4

	maxMatches = 12
	maxTies    = 100
)

// Context gives the best matches first: what the query names, else what holds it as text, and then what shares its
// words.
func (s *Snapshot) Context(q Question) ([]Match, error) {
	query := strings.TrimSpace(q.Query)
	if query == "" {
		return nil, errNoQuery
	}
	var matches []Match
	seen := map[*symbol]bool{}
	for _, sym := range s.candidates(query, q.Plain) {
		if seen[sym] {
			continue
		}
		m := Match{Path: sym.file.path, First: sym.first, Last: sym.last, Kind: sym.Kind, Name: sym.fullName()}
		if len(matches) < Detailed {
			s.detail(&m, sym, query, q.Debug)
		}
		seen[sym], matches = true, append(matches, m)
		if len(matches) == maxMatches {
			break
		}
	}
	return matches, nil
}

func (s *Snapshot) candidates(query string, plain bool) (found []*symbol) {
	fields := strings.Fields(query)
	if len(fields) == 1 && !plain {
		if named := s.byNames(query, nameFolded); len(named) > 0 {
			return named
		}
		for _, f := range s.files {
			if f.path == query || strings.HasSuffix(f.path, "/"+query) {
				found = append(found, f.symbols...)
			}
		}
		found = slices.DeleteFunc(found, func(sym *symbol) bool {
			return strings.TrimSpace(sym.file.lines(sym.first, sym.last)) == ""
		})
		found = append(found, s.byNames(query, nameHoldsWords)...)
	}
	// An error message, or a sentence of a prompt.
	if len(fields) > 2 || !plain {
		wanted := fold(query)
		for f := range s.productFirst() {
			for at := range f.find(f.folded, wanted) {
				if len(found) < maxMatches {
					found = append(found, f.ownerAt(at))
				}
			}
		}
	}
	// Names among the words, such as issue_refund or RetryPolicy.
	for _, field := range fields[:min(len(fields), 64)] {
		field = strings.TrimFunc(field, func(r rune) bool { return !isNamePart(r) })
		if len(slices.Collect(text.SplitWords(field))) > 1 {
			named := s.byNames(field, nameExact)
			found = append(found, named[:min(len(named), 2)]...)
		}
	}
	return append(found, s.byWords(query)...)
}

func isNamePart(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r)
}

func (s *Snapshot) detail(m *Match, sym *symbol, query string, debug bool) {
	m.Source, m.Focus, m.Broken = sym.file.lines(sym.first, sym.last), sym.focus(query), sym.file.broken
	callees := s.callees(sym)
	for _, c := range callees {
		hit := c.hit()
		hit.Guessed = c.guessed
		m.Callees = append(m.Callees, hit)
	}
	var callers []site
	if sym.Kind != Text {
		callers = s.callers(sym)
		for _, c := range callers {
			hit := c.file.hit(c.at, syntax.Call)
			hit.Guessed = c.guessed
			m.Callers = append(m.Callers, hit)
		}
		m.Callers = distinct(maxTies, slices.Values(m.Callers))
		m.Uses = distinct(maxTies, s.uses(sym))
	}
	if debug {
		paths := []iter.Seq[Hit]{sym.errorSteps(syntax.Raise, syntax.Catch)}
		for _, c := range callees {
			if c.Kind != syntax.Type {
				paths = append(paths, c.errorSteps(syntax.Raise))
			}
		}
		for _, c := range callers {
			paths = append(paths, c.file.ownerAt(c.at).errorSteps(syntax.Catch))
		}
		m.Errors = distinct(maxTies, paths...)
	}
}

func (s *symbol) focus(query string) int {
	if strings.EqualFold(query, s.Name) || strings.EqualFold(query, s.fullName()) {
		return s.line
	}
	wanted := slices.Compact(text.Terms(query))
	focus, most := s.line, 0
	for line := s.line; line <= s.last; line++ {
		have, count := text.Terms(s.file.lines(line, line)), 0
		for _, t := range wanted {
			count += min(1, have.Count(t))
		}
		if count > most {
			focus, most = line, count
		}
	}
	return focus
}

func (s *symbol) errorSteps(kinds ...syntax.Kind) iter.Seq[Hit] {
	return func(yield func(Hit) bool) {
		for _, r := range s.references() {
			if slices.Contains(kinds, r.Kind) && !yield(s.file.hit(r.At, r.Kind)) {
				return
			}
		}
	}
}

// uses gives the lines of code that name a top-level definition where a call of that name would reach it.
func (s *Snapshot) uses(def *symbol) iter.Seq[Hit] {
	return func(yield func(Hit) bool) {
		if def.Owner != "" || def.Kind == syntax.Method {
			return
		}
		for f := range s.productFirst() {
			if family(f.language) != family(def.file.language) {
				continue
			}
			for at := range f.find(f.text, def.Name) {
				line, owner := f.lineAt(at), f.ownerAt(at)
				before, after := f.text[f.starts[line-1]:at], f.text[at+len(def.Name):]
				if owner == def || isComment(f.lines(line, line)) || strings.TrimRightFunc(before, isNamePart) != before ||
					strings.HasPrefix(after, "(") || strings.TrimLeftFunc(after, isNamePart) != after {
					continue
				}
				use := syntax.Reference{Name: def.Name, At: at}
				if qualified, ok := strings.CutSuffix(before, "."); ok {
					use.Qualifier = qualified[len(strings.TrimRightFunc(qualified, isNamePart)):]
				}
				if affinity(owner, use, def) >= reachable && !yield(f.hit(at, "use")) {
					return
				}
			}
		}
	}
}
