package suiterun

import (
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/client/cli"
)

// maxDiffRows is for each case.
const maxDiffRows = 12

func (r *Report) writeMarkdown(w io.Writer) error {
	var out strings.Builder
	row := func(cells ...string) { fmt.Fprintf(&out, "| %s |\n", strings.Join(cells, " | ")) }
	header := func(cells ...string) {
		row(cells...)
		row(slices.Repeat([]string{"---"}, len(cells))...)
	}
	verdict, _ := r.Verdict()
	fmt.Fprintf(&out, "## Suite %s on %s\n\n%s. [Open in Synapsee](%s/suites/%s)\n\n",
		cli.MarkdownCode(r.Selection.Suite), cli.MarkdownCode(r.Build), verdict, r.address, url.PathEscape(r.Selection.Suite))
	header(append([]string{"Case"}, page.Map(r.Builds, cell)...)...)
	for _, c := range r.Cases {
		cells := append([]string{cell(c.Title)}, page.Map(c.Results, apitypes.CaseResult.String)...)
		if r.blocks(c) {
			cells[len(cells)-1] = "**" + cells[len(cells)-1] + "**"
		}
		row(cells...)
	}
	for _, c := range r.failing() {
		fmt.Fprintf(&out, "\n### %s\n\n", cli.MarkdownCode(c.Title))
		for _, reason := range onBuild(c).Reasons() {
			fmt.Fprintf(&out, "- %s\n", cli.MarkdownCode(reason))
		}
		diff := r.diffs[c.ID]
		differing := slices.DeleteFunc(diff.Rows, func(p apitypes.StepPair) bool { return p.Same })
		if len(differing) == 0 {
			continue
		}
		out.WriteString("\nThe steps that differ:\n\n")
		header(cell(diff.Before), cell(diff.After))
		for _, p := range differing[:min(len(differing), maxDiffRows)] {
			row(cell(p.Before.String()), cell(p.After.String()))
		}
		if len(differing) > maxDiffRows {
			fmt.Fprintf(&out, "\nThe page has %d more.\n", len(differing)-maxDiffRows)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// cell is code within a table, where a pipe ends the cell even there.
func cell(text string) string { return strings.ReplaceAll(cli.MarkdownCode(text), "|", "¦") }
