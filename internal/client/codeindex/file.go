package codeindex

import (
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/synapsee/synapsee/internal/base/text"
	"github.com/synapsee/synapsee/internal/client/syntax"
)

// Text is the kind of what no definition holds: prose, settings, or a script's own statements.
const Text syntax.Kind = "text"

// passageLines is the most lines of such text that are ranked as one.
const passageLines = 30

type file struct {
	path, language string
	// stem is the path without its extension.
	folder, stem string
	// folded is text with ASCII letters in lower case, so offsets hold for both.
	text, folded string
	starts       []int32 // of each line
	test, broken bool
	pathTerms    text.TermBag
	symbols      []*symbol
	owners       []*symbol // the innermost symbol of each line
	references   []syntax.Reference
	imports      map[string]syntax.Reference // by local name
	renamed      []syntax.Reference          // the imports that change a name
}

// A symbol is a definition or a passage. Lines count from 1.
type symbol struct {
	syntax.Definition
	file       *file
	foldedName string
	// first is that of the comment above it, and line that of its name.
	first, line, last int
	// nested is true within a function, where no other file can reach it.
	nested               bool
	nameTerms, bodyTerms text.TermBag
}

func newFile(name, content string, outline syntax.Outline) *file {
	f := &file{
		path: name, language: languageOf(name), text: content, folded: fold(content), test: isTest(name),
		broken:     outline.Broken,
		references: outline.References, imports: map[string]syntax.Reference{},
	}
	f.folder, f.stem = path.Dir(name), strings.TrimSuffix(name, path.Ext(name))
	f.pathTerms = text.Terms(f.stem)
	at := 0
	for line := range strings.Lines(content) {
		f.starts, at = append(f.starts, int32(at)), at+len(line)
	}
	for _, r := range f.references {
		if r.Kind == syntax.Import {
			f.imports[r.Local] = r
			if r.Name != "" && r.Name != r.Local {
				f.renamed = append(f.renamed, r)
			}
		}
	}
	f.owners = make([]*symbol, len(f.starts))
	for _, d := range outline.Definitions {
		f.addDefinition(d)
	}
	f.addPassages()

	words := map[*symbol][]text.Term{}
	for i, owner := range f.owners {
		words[owner] = text.AppendTerms(words[owner], f.lines(i+1, i+1))
	}
	for _, sym := range f.symbols {
		sym.bodyTerms = text.CollectTerms(words[sym])
	}
	return f
}

func (f *file) addDefinition(d syntax.Definition) {
	sym := &symbol{
		Definition: d, file: f, first: f.lineAt(d.Start), line: f.lineAt(d.At), last: f.lineAt(max(d.At, d.End-1)),
		nameTerms: text.Terms(d.Name),
	}
	sym.foldedName = fold(d.Name)
	outer := f.owners[sym.line-1]
	sym.nested = outer != nil && d.End <= outer.End && d.Kind == syntax.Function &&
		(outer.Kind == syntax.Function || outer.Kind == syntax.Method)
	for sym.first > 1 && f.owners[sym.first-2] == outer && isComment(f.lines(sym.first-1, sym.first-1)) {
		sym.first--
	}
	for line := sym.first; line <= sym.last; line++ {
		// A line with several definitions stays with the first.
		if owner := f.owners[line-1]; owner == nil || owner.line != line {
			f.owners[line-1] = sym
		}
	}
	f.symbols = append(f.symbols, sym)
}

func (f *file) addPassages() {
	var passage *symbol
	for i, owner := range f.owners {
		if owner != nil {
			passage = nil
			continue
		}
		if passage == nil || i+1-passage.first == passageLines {
			passage = &symbol{
				Definition: syntax.Definition{Kind: Text, Start: int(f.starts[i])}, file: f, first: i + 1, line: i + 1,
			}
			f.symbols = append(f.symbols, passage)
		}
		passage.last, passage.End, f.owners[i] = i+1, f.endOf(i+1), passage
	}
}

func (f *file) lineAt(offset int) int {
	return max(1, sort.Search(len(f.starts), func(i int) bool { return int(f.starts[i]) > offset }))
}

func (f *file) endOf(line int) int {
	if line < len(f.starts) {
		return int(f.starts[line])
	}
	return len(f.text)
}

func (f *file) lines(first, last int) string {
	return strings.TrimSuffix(f.text[f.starts[first-1]:f.endOf(last)], "\n")
}

func (f *file) ownerAt(offset int) *symbol { return f.owners[f.lineAt(offset)-1] }

func (s *symbol) fullName() string {
	if s.Owner == "" {
		return s.Name
	}
	return s.Owner + "." + s.Name
}

// references gives those within the symbol.
func (s *symbol) references() []syntax.Reference {
	all := s.file.references
	from := func(offset int) int { return sort.Search(len(all), func(i int) bool { return all[i].At >= offset }) }
	return all[from(s.Start):from(s.End)]
}

func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return slices.ContainsFunc([]string{"//", "#", "/*", "*", "@"},
		func(mark string) bool { return strings.HasPrefix(line, mark) })
}

func isTest(name string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("/._-", r) }),
		func(word string) bool {
			return word == "test" || word == "tests" || word == "spec" || word == "testdata" || word == "conftest"
		})
}

func fold(text string) string {
	folded := []byte(text)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] = c + 'a' - 'A'
		}
	}
	return string(folded)
}
