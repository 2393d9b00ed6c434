package citation

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// span is a range of a text's bytes.
type span struct{ start, end int }

// link is a link of any form, or the definition of a reference, with its address unescaped.
type link struct {
	span
	labelEnd int // at the closing bracket
	address  string
}

func (l link) label(source string) string { return source[l.start+1 : l.labelEnd] }

// document says where some parts of a Markdown text are.
type document struct {
	links, definitions []link
	code               []span
}

// parse reads Markdown as the dashboard does: CommonMark with GitHub's tables and footnotes.
func parse(source string) document {
	var doc document
	links := linkRecorder{parser.NewLinkParser(), &doc}
	markdown := goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(parser.DefaultBlockParsers()...),
			parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
			parser.WithInlineParsers(
				util.Prioritized(parser.NewCodeSpanParser(), 100),
				util.Prioritized(links, 200),
				util.Prioritized(parser.NewAutoLinkParser(), 300),
				util.Prioritized(parser.NewRawHTMLParser(), 400),
			),
		)),
		goldmark.WithExtensions(extension.Table, extension.Footnote),
	)
	root := markdown.Parser().Parse(text.NewReader([]byte(source)))
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // it fails only if this does
		if entering {
			doc.add(node)
		}
		return ast.WalkContinue, nil
	})
	return doc
}

func (doc *document) add(node ast.Node) {
	switch n := node.(type) {
	case *ast.Text:
		if n.Parent().Kind() == ast.KindCodeSpan {
			doc.code = append(doc.code, span{n.Segment.Start, n.Segment.Stop})
		}
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		doc.code = append(doc.code, spanOf(n.Lines()))
	case *ast.LinkReferenceDefinition:
		doc.definitions = append(doc.definitions, link{span: spanOf(n.Lines()), address: unescape(n.Destination)})
	}
}

func spanOf(lines *text.Segments) span {
	if lines.Len() == 0 {
		return span{}
	}
	return span{lines.At(0).Start, lines.At(lines.Len() - 1).Stop}
}

func unescape(destination []byte) string { return string(util.URLEscape(destination, true)) }

// linkRecorder is goldmark's link parser, and notes where each link ends, which the tree does not say.
type linkRecorder struct {
	parser.InlineParser
	doc *document
}

func (r linkRecorder) Parse(parent ast.Node, block text.Reader, state parser.Context) ast.Node {
	_, before := block.Position()
	node := r.InlineParser.Parse(parent, block, state)
	if parsed, ok := node.(*ast.Link); ok {
		_, after := block.Position()
		r.doc.links = append(r.doc.links, link{
			span{parsed.Pos(), after.Start}, before.Start, unescape(parsed.Destination),
		})
	}
	return node
}

func (r linkRecorder) CloseBlock(parent ast.Node, block text.Reader, state parser.Context) {
	r.InlineParser.(parser.CloseBlocker).CloseBlock(parent, block, state)
}

// matchesOutside lists the matches that start in none of the spans, each with its groups.
func matchesOutside(pattern *regexp.Regexp, source string, spans []span) iter.Seq2[span, []string] {
	return func(yield func(span, []string) bool) {
		for _, at := range pattern.FindAllStringIndex(source, -1) {
			inside := slices.ContainsFunc(spans, func(s span) bool { return s.start <= at[0] && at[0] < s.end })
			if !inside && !yield(span{at[0], at[1]}, pattern.FindStringSubmatch(source[at[0]:at[1]])) {
				return
			}
		}
	}
}

type edit struct {
	span
	text string
}

// apply makes the edits, but for those that start within an earlier one.
func apply(source string, edits []edit) string {
	slices.SortFunc(edits, func(a, b edit) int { return a.start - b.start })
	var out strings.Builder
	copied := 0
	for _, e := range edits {
		if e.start >= copied {
			out.WriteString(source[copied:e.start] + e.text)
			copied = e.end
		}
	}
	return out.String() + source[copied:]
}
