package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/synapsee/synapsee/parsers/parse"
)

// maxIndent keeps a chain of thousands of handoffs from printing their square.
const maxIndent = 40

// Text gives each session as a tree of steps, and then who claimed the events: each one, or in groups.
func (o *Outline) Text(eachEvent bool) string {
	var out strings.Builder
	for _, s := range o.Sessions {
		fmt.Fprintf(&out, "session %s (%s): %d events, %d model calls, %d tokens in, %d out\n", printable(s.ID),
			printable(s.Runtime), s.Events, s.ModelCalls, s.InputTokens, s.OutputTokens)
		if len(s.Agents) > 1 {
			fmt.Fprintf(&out, "  composition %s: %s\n", printable(cmp.Or(s.Composition, "(unnamed)")),
				printable(strings.Join(s.Agents, ", ")))
		}
		for _, setting := range s.HiddenBy {
			fmt.Fprintf(&out, "  %s would show more\n", setting)
		}
		if s.Unread > 0 {
			fmt.Fprintf(&out, "  events with tokens, messages or tool names that became no step: %d\n", s.Unread)
		}
		for _, run := range s.Runs {
			run.print(&out, 1)
		}
		out.WriteByte('\n')
	}
	if len(o.Sessions) == 0 {
		out.WriteString("no sessions: no event is an agent's run, a model call or a tool call\n\n")
	}
	o.printClaims(&out, eachEvent)
	return out.String()
}

func (s *OutlineStep) print(out *strings.Builder, depth int) {
	fmt.Fprintf(out, "%s%s %s", strings.Repeat("  ", min(depth, maxIndent)), s.Kind, printable(s.Name))
	if t := s.Tokens; t != nil {
		fmt.Fprintf(out, ", %d in, %d out", t.Input(), t.Generated())
		for _, bucket := range []struct {
			name  string
			count int64
		}{{"cache read", t.CacheRead}, {"cache write", t.CacheWrite}, {"reasoning", t.Reasoning}} {
			if bucket.count > 0 {
				fmt.Fprintf(out, ", %d %s", bucket.count, bucket.name)
			}
		}
	}
	if s.Failed {
		out.WriteString(" [failed]")
	}
	if s.Guessed {
		out.WriteString(" [guessed]")
	}
	if s.content != nil {
		out.WriteString(gist(s.content()))
	}
	out.WriteByte('\n')
	for _, step := range s.Steps {
		step.print(out, depth+1)
	}
}

// gist shows enough of each kind of content to see that it was found.
func gist(c parse.Content) string {
	var parts []string
	note := func(label, text string) {
		if text != "" {
			parts = append(parts, label+" "+excerpt(text))
		}
	}
	if n := len(c.Input); n == 1 {
		note("asked", c.Input[0].Text)
	} else if n > 1 {
		parts = append(parts, strconv.Itoa(n)+" messages")
	}
	if len(c.Tools) > 0 {
		parts = append(parts, strconv.Itoa(len(c.Tools))+" tools")
	}
	for _, reply := range c.Output {
		note("thought", reply.Reasoning)
		note("said", reply.Text)
		for _, call := range reply.ToolCalls {
			verb := "wants "
			if call.Hosted {
				verb = "has the provider run "
			}
			parts = append(parts, verb+printable(call.Name))
		}
	}
	note("looked for", c.Query)
	if len(c.Documents) > 0 {
		parts = append(parts, strconv.Itoa(len(c.Documents))+" documents")
	}
	note("given", c.Arguments)
	note("gave", c.Result)
	note("error", c.Error)
	if len(parts) == 0 {
		return ""
	}
	return ": " + strings.Join(parts, ", ")
}

func excerpt(text string) string {
	const length = 40
	short := fmt.Sprintf("%.*s", length, text)
	if len(short) < len(text) {
		short += "…"
	}
	return "‹" + printable(short) + "›"
}

func (o *Outline) printClaims(out *strings.Builder, eachEvent bool) {
	counts := map[string]int{}
	for _, c := range o.Events {
		line := fmt.Sprintf("of scope %q: ", c.Scope)
		if c.Parser == "" {
			line += "unparsed"
		} else {
			line += "claimed by " + c.Parser
		}
		if eachEvent || c.Parser == "" {
			for _, parser := range slices.Sorted(maps.Keys(c.Declined)) {
				line += fmt.Sprintf("\n    %s declined: %s", parser, printable(c.Declined[parser]))
			}
		}
		counts[line]++
		if eachEvent {
			fmt.Fprintf(out, "%s %q %s\n", c.ID, c.Name, line)
		}
	}
	if !eachEvent {
		for _, line := range slices.Sorted(maps.Keys(counts)) {
			fmt.Fprintf(out, "%d events %s\n", counts[line], line)
		}
	}
	if o.DataPoints > 0 {
		fmt.Fprintf(out, "%d data points, which are stored but not parsed\n", o.DataPoints)
	}
}
