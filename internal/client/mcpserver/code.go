package mcpserver

import (
	"context"
	"fmt"
	"strings"

	"github.com/synapsee/synapsee/internal/client/codeindex"
	"github.com/synapsee/synapsee/internal/client/tools"
)

type searchInput struct {
	Query string `json:"query" jsonschema:"A name, a part of one, Owner.name, or literal text. Case does not matter."`
	Kind  string `json:"kind,omitempty" jsonschema:"function includes methods, call gives call sites, and error gives where errors are raised and caught."`
	tools.Paging
}

func (s *session) search() tools.Tool {
	tool := tools.Define("search", "Search this repository's symbols and text. Definitions come first.",
		func(ctx context.Context, in searchInput) (string, error) {
			return in.Whole(func(out *tools.Text) error {
				snapshot, err := s.index.Snapshot(ctx)
				if err != nil {
					return err
				}
				hits, err := snapshot.Search(in.Query, in.Kind)
				out.WriteString(partialNote(snapshot))
				switch len(hits) {
				case 0:
					out.Linef("Nothing in the repository matches.")
				case codeindex.MaxHits:
					out.Linef("Only the first %d matches follow: narrow the query.", len(hits))
				default:
					out.Linef("Matches: %d", len(hits))
				}
				for _, hit := range hits {
					out.Linef("%s", s.hitLine(hit))
				}
				return err
			})
		})
	for _, kind := range codeindex.SearchKinds {
		tool.Schema.Properties["kind"].Enum = append(tool.Schema.Properties["kind"].Enum, kind)
	}
	return tool
}

func partialNote(snapshot *codeindex.Snapshot) string {
	if !snapshot.Partial {
		return ""
	}
	return "The repository is past the index's limits (200,000 files, 256 MiB of text), so some of it is left out.\n"
}

// masked keeps a credential that is written into the code away from the model.
func (s *session) masked(text string) string { return s.masker.Text(text) }

func (s *session) hitLine(hit codeindex.Hit) string {
	what := string(hit.Kind)
	switch {
	case hit.Defines:
		what += " " + hit.Symbol
	case hit.Symbol != "":
		what += " in " + hit.Symbol
	}
	if hit.Guessed {
		what += ", matched by name only"
	}
	return strings.TrimSpace(fmt.Sprintf("%s:%d [%s] %s", hit.Path, hit.Line, what,
		tools.Clip(s.masked(hit.Text), 260)))
}

type getContextInput struct {
	Query  string `json:"query" jsonschema:"A name, Owner.name, a file, an error message, or with mode intent a task in plain words."`
	Intent string `json:"intent,omitempty" jsonschema:"What you are about to do. debug adds the error paths."`
	Mode   string `json:"mode,omitempty" enum:"symbol intent"`
	tools.Paging
}

func (s *session) getContext() tools.Tool {
	return tools.Define("get_context", "Get the code that bears on a name or a task, best first: definitions with "+
		"their callers and callees, and the related memories and rules.",
		func(ctx context.Context, in getContextInput) (string, error) {
			return in.Whole(func(out *tools.Text) error {
				snapshot, err := s.index.Snapshot(ctx)
				if err != nil {
					return err
				}
				debug := strings.EqualFold(in.Intent, "debug")
				matches, err := snapshot.Context(codeindex.Question{
					Query: in.Query, Plain: in.Mode == "intent", Debug: debug,
				})
				if err != nil {
					return err
				}
				out.WriteString(partialNote(snapshot))
				if len(matches) == 0 {
					out.Linef("No code matches.")
				} else {
					s.writeMatch(out, matches[0], bestMatch, debug)
				}
				// Here it is on the first page, however long the rest is.
				s.writeRelated(ctx, out, in.Query, matches[:min(len(matches), codeindex.Detailed)])
				for i := 1; i < len(matches); i++ {
					if i < codeindex.Detailed {
						s.writeMatch(out, matches[i], nextMatch, debug)
						continue
					}
					if i == codeindex.Detailed {
						out.Linef("\n## Also")
					}
					out.Linef("%s", matchTitle(matches[i]))
				}
				return nil
			})
		})
}

// A share is how much of a reply one match may take.
type share struct{ lines, bytes, ties int }

var bestMatch, nextMatch = share{80, 4000, 10}, share{20, 1000, 3}

func matchTitle(m codeindex.Match) string {
	return strings.TrimSpace(fmt.Sprintf("%s:%d-%d %s %s", m.Path, m.First, m.Last, m.Kind, m.Name))
}

func (s *session) writeMatch(out *tools.Text, m codeindex.Match, room share, debug bool) {
	out.Linef("\n## %s", matchTitle(m))
	if m.Broken {
		out.Linef("(The file does not parse cleanly, so this may be incomplete.)")
	}
	lines := strings.Split(s.masked(m.Source), "\n")
	from := max(0, min(m.Focus-m.First-room.lines/4, len(lines)-room.lines))
	to := min(len(lines), from+room.lines)
	if to-from < len(lines) {
		out.Linef("(Lines %d-%d of it.)", m.First+from, m.First+to-1)
	}
	source, fence := tools.Clip(strings.Join(lines[from:to], "\n"), room.bytes), "```"
	for strings.Contains(source, fence) {
		fence += "`"
	}
	out.Linef("%s\n%s\n%s", fence, source, fence)

	ties := func(title string, hits []codeindex.Hit, kind string) {
		if len(hits) > 0 {
			out.Linef("%s:", title)
		}
		for _, hit := range hits[:min(len(hits), room.ties)] {
			out.Linef("  %s", s.hitLine(hit))
		}
		if len(hits) > room.ties {
			out.Linef("  and more: search(kind=%q)", kind)
		}
	}
	ties("Error paths", m.Errors, "error")
	if debug && len(m.Errors) == 0 {
		out.Linef("Error paths: none in it, its callers or its callees.")
	}
	ties("Callers", m.Callers, "call")
	ties("Callees", m.Callees, "function")
	ties("Other uses", m.Uses, "text")
}
