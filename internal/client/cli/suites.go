package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
)

// Suites prints a workspace's suites.
func Suites(w io.Writer, list page.List[apitypes.Suite]) {
	printList(w, list.Items, "No suites. Start one with: synapsee suites add NAME SESSION",
		[]any{"SUITE", "CASES", "LAST BUILD", "LAST RUN"}, func(s apitypes.Suite) []any {
			if s.LastBuild == "" {
				return []any{s.Name, s.Cases, "", ""}
			}
			return []any{s.Name, s.Cases, s.LastBuild, formatTime(s.LastRun)}
		})
}

// CasesAdded prints what became of each session.
func CasesAdded(w io.Writer, added apitypes.CasesAdded) {
	t := newTable(w)
	for _, c := range added.Added {
		t.Row("added", c.ID, c.Title)
	}
	for _, c := range added.Present {
		t.Row("already there", c.ID, c.Title)
	}
	for _, refused := range added.Refused {
		t.Row("refused", refused.Session, refused.Reason)
	}
	t.Flush()
}

// Attempt prints a verdict as it comes, and below one that failed what the command printed.
func Attempt(w io.Writer, c apitypes.Case, a apitypes.Attempt, output string) {
	if a.Passed {
		fmt.Fprintf(w, "ok    %s  %s\n", c.ID, printable(c.Title))
		return
	}
	fmt.Fprintf(w, "FAIL  %s  %s\n", c.ID, printable(c.Title))
	for line := range strings.Lines(output) {
		fmt.Fprintln(w, "      >", strings.TrimRight(printable(line), " "))
	}
}

// SuiteResults prints the cases by build, and why those fail that do on the last.
func SuiteResults(w io.Writer, results apitypes.SuiteResults) {
	cells := func(texts ...string) []any { return page.Map(texts, func(text string) any { return text }) }
	t := newTable(w, append(cells("CASE", "TITLE"), cells(results.Builds...)...)...)
	for _, c := range results.Cases {
		t.Row(append(cells(c.ID, c.Title), cells(page.Map(c.Results, apitypes.CaseResult.String)...)...)...)
	}
	t.Flush()
	for _, c := range results.Cases {
		if len(c.Results) == 0 || !c.Results[len(c.Results)-1].Fails() {
			continue
		}
		fmt.Fprintf(w, "\n%s\n", c.ID)
		for _, reason := range c.Results[len(c.Results)-1].Reasons() {
			fmt.Fprintln(w, " ", printable(reason))
		}
	}
}

// StepDiff prints two runs' steps, with those that differ marked.
func StepDiff(w io.Writer, diff apitypes.StepDiff) {
	fmt.Fprintf(w, "- %s\n+ %s\n\n", printable(diff.Before), printable(diff.After))
	for _, p := range diff.Rows {
		if p.Same {
			fmt.Fprintln(w, " ", printable(p.After.String()))
			continue
		}
		if p.First {
			fmt.Fprintln(w, "  The first call that differs:")
		}
		if p.Before != nil {
			fmt.Fprintln(w, "-", printable(p.Before.String()))
		}
		if p.After != nil {
			fmt.Fprintln(w, "+", printable(p.After.String()))
		}
	}
	if diff.Note != "" {
		fmt.Fprintln(w, printable(diff.Note))
	}
}

// MarkdownCode keeps text from being read as Markdown, HTML, a link or a mention, which no escape does for all of those.
func MarkdownCode(text string) string {
	text = strings.TrimSpace(printable(text))
	if text == "" {
		return ""
	}
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}
