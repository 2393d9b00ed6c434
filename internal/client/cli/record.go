package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
)

// report writes headings, labelled items and quoted text, as plain text or as Markdown.
type report struct {
	w        io.Writer
	markdown bool
}

// markup escapes what would make recorded text a link, an image, HTML or a mention.
var markup = func() *strings.Replacer {
	pairs := []string{"://", `\://`, "www.", `www\.`}
	for _, c := range "\\`*_[]<>&|~#@$" {
		pairs = append(pairs, string(c), `\`+string(c))
	}
	return strings.NewReplacer(pairs...)
}()

func (r report) text(text string) string {
	if r.markdown {
		return markup.Replace(printable(text))
	}
	return printable(text)
}

func (r report) heading(level int, title string) {
	switch {
	case r.markdown:
		fmt.Fprintf(r.w, "%s%s %s\n\n", "\n"[:min(1, level-1)], strings.Repeat("#", level), r.text(title))
	case level == 1:
		fmt.Fprintln(r.w, r.text(title))
	default:
		fmt.Fprintf(r.w, "\n%s\n", r.text(title))
	}
}

// item joins the values that are not empty, and is left out if all are.
func (r report) item(label string, values ...string) {
	value := strings.Join(slices.DeleteFunc(values, func(v string) bool { return v == "" }), ", ")
	if value != "" && r.markdown {
		fmt.Fprintf(r.w, "- **%s:** %s\n", r.text(label), r.text(value))
	} else if value != "" {
		fmt.Fprintf(r.w, "  %-9s %s\n", r.text(label), r.text(value))
	}
}

// quote indents a text, which in Markdown makes it code within the item before it.
func (r report) quote(text string) {
	fmt.Fprintln(r.w)
	for line := range strings.Lines(text) {
		fmt.Fprintln(r.w, strings.TrimRight("      "+printable(line), " "))
	}
}

// Record prints a record, as plain text or as Markdown.
func Record(w io.Writer, rec *apitypes.Record, markdown bool) {
	r, p, told := report{w, markdown}, rec.Provenance, rec.Reconstruction
	r.heading(1, "Session "+rec.SessionID)
	r.item("Trace", rec.TraceID)
	r.item("Record", rec.ID)
	r.item("Run by", p.Runtime, strings.TrimSpace(p.Service+" "+p.Build))
	r.item("Goal", told.Goal)
	r.item("Outcome", string(told.Outcome.Status)+": "+told.Outcome.Reason)
	if f := rec.Fault; f != nil {
		r.item("Suspect", fmt.Sprintf("%s at step %d: %s", f.Agent, f.Step.Step, f.Reason))
	}
	r.item("Tokens",
		fmt.Sprintf("%d in and %d out, model calls: %d", told.InputTokens, told.OutputTokens, told.ModelCalls))
	if rec.Score != nil {
		r.item("Score", fmt.Sprint(*rec.Score, " of 100"))
	} else {
		r.item("Score", "none: fewer than half of the areas could be checked")
	}
	if m := rec.Model; m != nil {
		r.item("Model", fmt.Sprintf("%s, windows read: %d of %d, tokens: %d", m.Name, m.WindowsRead, m.Windows,
			m.InputTokens+m.OutputTokens))
	}
	if a := rec.Audit; a != nil && a.ProbabilityOfFailure != nil {
		r.item("Audit", fmt.Sprintf("by %s, chance of failure: %.0f%%", a.Reviewer, 100**a.ProbabilityOfFailure))
	} else if a != nil {
		r.item("Audit", "by "+a.Reviewer)
	}
	for _, note := range rec.Notes {
		r.item("Note", note)
	}
	for i, f := range rec.Findings {
		r.finding(i+1, f)
	}
	for _, failure := range rec.CheckErrors {
		r.heading(2, "The check "+failure.Check+" could not be evaluated")
		r.item("Error", failure.Message)
		r.item("Calls", fmt.Sprint(failure.Calls))
		if c := failure.Step; c != nil {
			r.item("First", fmt.Sprintf("step %d", c.Step), "trace "+c.TraceID, "span "+c.SpanID)
		}
	}
	if len(rec.Findings) > 0 {
		r.heading(2, "Areas")
	} else {
		r.heading(2, "No findings in the areas that could be checked")
	}
	for _, area := range rec.ShownAreas() {
		label, result := string(area), rec.Areas[area]
		if !markdown {
			label = fmt.Sprintf("%-21s", area)
		}
		if result.Score == nil {
			r.item(label, "not checked: "+result.Reason)
		} else {
			r.item(label, strings.TrimSpace(fmt.Sprint(*result.Score, "  ", result.Limit)))
		}
	}
}

func (r report) finding(n int, f record.Finding) {
	r.heading(2, fmt.Sprintf("%d. %s (%s, %s)", n, f.Title, f.Severity, f.Area))
	r.item("What", f.What)
	r.item("Why", f.Why)
	r.item("Fix", f.Fix)
	if stake := f.Stake.String(); stake != "" {
		r.item("At stake", stake)
	}
	if f.Heuristic {
		r.item("Basis", "a heuristic on English wording")
	}
	for _, c := range f.Consequences {
		r.item("Led to", c.What)
	}
	for _, c := range f.Evidence {
		r.item("Evidence", fmt.Sprintf("step %d", c.Step), "trace "+c.TraceID, "span "+c.SpanID, c.Note)
	}
	if a := f.Assessment; a != nil {
		r.item("TypeSafe", "impact "+a.Impact, fmt.Sprintf("%.0f%% likely that the evidence shows it", 100*a.Supported))
	}
	if t := f.Trim; t != nil {
		r.item("Remove",
			fmt.Sprintf("from %s, to save about %d of %d tokens a call", t.Section, t.TokensPerCall, t.PromptTokens))
		r.quote(t.Remove)
	}
}
