package mcpserver

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/base/text"
	"github.com/synapsee/synapsee/internal/client/codeindex"
	"github.com/synapsee/synapsee/internal/client/tools"
)

// relatedTimeout keeps a server that hangs from holding up the code.
const relatedTimeout = 2 * time.Second

// A topic is what a question turned out to be about.
type topic struct {
	// words are the question's, and the name of its best match.
	words string
	paths []string
}

// writeRelated adds what the server knows about the matches, a section for each kind of thing.
func (s *session) writeRelated(ctx context.Context, out *tools.Text, query string, matches []codeindex.Match) {
	about := topic{words: tools.Clip(query, 2000)}
	for i, m := range matches {
		about.paths = append(about.paths, m.Path)
		if i == 0 {
			about.words += " " + m.Name
		}
	}
	sections := []section{
		{title: "Related rules", write: func(ctx context.Context, out *tools.Text) error {
			return s.relatedRules(ctx, out, about)
		}},
		{title: "Related findings", write: func(ctx context.Context, out *tools.Text) error {
			_, err := s.writeProblems(ctx, out, "3", about.words)
			return err
		}},
		{title: "Related memories", write: func(ctx context.Context, out *tools.Text) error {
			return s.relatedMemories(ctx, out, about)
		}},
	}
	gather(ctx, relatedTimeout, sections)
	for _, section := range sections {
		if section.text != "" {
			out.WriteString("\n## " + section.title + "\n" + section.text)
		}
	}
	out.WriteString(missing(sections))
}

func (s *session) relatedMemories(ctx context.Context, out *tools.Text, about topic) error {
	found, err := tools.Get[page.List[apitypes.Memory]](ctx, s.api, s.path("/memories", "q", about.words, "limit", "3"))
	for _, memory := range found.Items {
		memory.Content = tools.Clip(memory.Content, 400)
		writeMemory(out, memory)
	}
	return err
}

// relatedRules gives those whose scope holds a match, then those that share the topic's words, then those of the whole
// project.
func (s *session) relatedRules(ctx context.Context, out *tools.Text, about topic) error {
	const shown = 5
	found, err := tools.Get[page.List[apitypes.Rule]](ctx, s.api, s.path("/rules", "limit", "1000"))
	closeness := map[string]int{}
	for _, rule := range found.Items {
		closeness[rule.ID] = 2 * text.Overlap(about.words, rule.Content)
		if rule.Scope == "" {
			closeness[rule.ID]++
		} else if slices.ContainsFunc(about.paths, func(file string) bool { return inScope(rule.Scope, file) }) {
			closeness[rule.ID] += 100
		}
	}
	rules := slices.DeleteFunc(found.Items, func(r apitypes.Rule) bool { return closeness[r.ID] == 0 })
	slices.SortStableFunc(rules, func(a, b apitypes.Rule) int { return closeness[b.ID] - closeness[a.ID] })
	for _, rule := range rules[:min(len(rules), shown)] {
		rule.Content = tools.Clip(rule.Content, 400)
		writeRule(out, rule)
	}
	if len(rules) > shown {
		out.Linef(`There are more: rules(action="list").`)
	}
	return err
}

func inScope(scope, file string) bool {
	scope = strings.TrimPrefix(path.Clean(scope), "/")
	if !strings.Contains(scope, "/") {
		scope = "**/" + scope
	}
	return doublestar.MatchUnvalidated(scope, file) || doublestar.MatchUnvalidated(scope+"/**", file)
}
