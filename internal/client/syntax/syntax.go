// Package syntax outlines one source file: what it defines, imports and calls, and where it fails.
package syntax

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/client/treesitter"
)

// Kind says what a definition or a reference is.
type Kind string

// Kinds of definition.
const (
	Function Kind = "function"
	Method   Kind = "method"
	Type     Kind = "type"
	Constant Kind = "constant"
	Variable Kind = "variable"
)

// Kinds of reference.
const (
	Call   Kind = "call"
	Import Kind = "import"
	// Raise is a throw, a raise, a panic, a rejection or a returned error.
	Raise Kind = "raises"
	Catch Kind = "catches"
)

// A Definition spans the bytes from Start to End, and has its name at At.
type Definition struct {
	Kind Kind
	// Owner is the type that it is a member of.
	Name, Owner    string
	Start, At, End int
}

// A Reference is a call, an import or a step of an error path.
type Reference struct {
	Kind Kind
	// A call of a.b.f() has the name f and the qualifier a.b. An import has its module as the qualifier,
	// the name in that module if it takes only one, and the name that it goes by here as Local.
	Name, Qualifier, Local string
	At                     int
}

// An Outline has its definitions in order, each before those within it.
type Outline struct {
	Definitions []Definition
	References  []Reference
	// Broken says that the file has syntax errors, so some of it may be missing.
	Broken bool
}

type grammar struct {
	outline func(ctx context.Context, p *Parser, src string) Outline
	// openers begin a top-level declaration, when they begin a line.
	openers []string
}

func grammarOf(file string) (grammar, bool) {
	script := func(language treesitter.Language) (grammar, bool) {
		return grammar{sitter(language, (*Outline).visitScript),
			[]string{"export ", "function ", "async function ", "class ", "interface ", "const "}}, true
	}
	switch strings.ToLower(path.Ext(file)) {
	case ".go":
		return grammar{outlineGo, []string{"func ", "type ", "var ", "const "}}, true
	case ".py", ".pyi":
		return grammar{sitter(treesitter.Python, (*Outline).visitPython), []string{"def ", "async def ", "class "}}, true
	case ".js", ".jsx", ".mjs", ".cjs":
		return script(treesitter.JavaScript)
	case ".ts", ".mts", ".cts":
		return script(treesitter.TypeScript)
	case ".tsx":
		return script(treesitter.TSX)
	}
	return grammar{}, false
}

// A Parser outlines one file at a time. The zero value is ready.
type Parser struct{ sitter treesitter.Parser }

// Close frees the parser's memory.
func (p *Parser) Close() { p.sitter.Close() }

// Outline is empty for a file in a language that has no parser.
func (p *Parser) Outline(ctx context.Context, file, src string) Outline {
	g, ok := grammarOf(file)
	if !ok {
		return Outline{}
	}
	outline := g.outline(ctx, p, src)
	if outline.Broken {
		// An unclosed bracket swallows the rest of the file, unless each declaration is read alone.
		if pieces := p.outlinePieces(ctx, g, src); pieces.topLevel() > outline.topLevel() {
			outline = pieces
		}
	}
	outline.Definitions = slices.DeleteFunc(outline.Definitions, func(d Definition) bool { return d.Name == "" })
	slices.SortStableFunc(outline.Definitions, func(a, b Definition) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	slices.SortStableFunc(outline.References, func(a, b Reference) int { return a.At - b.At })
	return outline
}

func (p *Parser) outlinePieces(ctx context.Context, g grammar, src string) Outline {
	whole := Outline{Broken: true}
	start, at := 0, 0
	cut := func() {
		piece := g.outline(ctx, p, src[start:at])
		for _, d := range piece.Definitions {
			d.Start, d.At, d.End = d.Start+start, d.At+start, d.End+start
			whole.Definitions = append(whole.Definitions, d)
		}
		for _, r := range piece.References {
			r.At += start
			whole.References = append(whole.References, r)
		}
		start = at
	}
	for line := range strings.Lines(src) {
		if slices.ContainsFunc(g.openers, func(opener string) bool { return strings.HasPrefix(line, opener) }) {
			cut()
		}
		at += len(line)
	}
	if start > 0 {
		cut()
	}
	return whole
}

// topLevel counts the definitions that lie within no other.
func (o Outline) topLevel() (count int) {
	end := 0
	for _, d := range o.Definitions {
		if d.Start >= end {
			count, end = count+1, d.End
		}
	}
	return count
}

func sitter(
	language treesitter.Language, visit func(*Outline, treesitter.Node),
) func(context.Context, *Parser, string) Outline {
	return func(ctx context.Context, p *Parser, src string) (outline Outline) {
		tree, err := p.sitter.Parse(ctx, language, src)
		if err != nil {
			return Outline{Broken: true}
		}
		for n := range tree.Nodes() {
			outline.Broken = outline.Broken || n.Kind() == "ERROR"
			visit(&outline, n)
		}
		return outline
	}
}

func (o *Outline) define(kind Kind, whole, name treesitter.Node, owner string) {
	start, end := whole.Span()
	at, _ := name.Span()
	if kind == Function && owner != "" {
		kind = Method
	}
	o.Definitions = append(o.Definitions, Definition{kind, strings.Trim(name.Text(), `"'`), owner, start, at, end})
}

func (o *Outline) refer(n treesitter.Node, r Reference) {
	r.At, _ = n.Span()
	o.References = append(o.References, r)
}

// valueKind goes by the custom of naming constants in capitals.
func valueKind(name string) Kind {
	if name == strings.ToUpper(name) {
		return Constant
	}
	return Variable
}
