package console

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/intake"
	"github.com/synapsee/synapsee/internal/page"
	"github.com/synapsee/synapsee/internal/pricing"
	"github.com/synapsee/synapsee/internal/session"
	"github.com/synapsee/synapsee/internal/usage"
)

// Sessions prints a page of sessions.
func Sessions(w io.Writer, list page.List[session.Session]) {
	if len(list.Items) == 0 {
		fmt.Fprintln(w, "No sessions found. `synapsee status` shows what has arrived in this workspace.")
		return
	}
	t := NewTable(w, "NAME", "STARTED", "STATUS", "RUNTIME", "TOKENS", "COST", "ERRORS", "MARKS", "AGENTS")
	for _, s := range list.Items {
		t.Row(s.Name, clock(s.Start), s.Status, s.Runtime, s.InputTokens+s.OutputTokens, dollars(s.Cost), s.Errors, marks(s.Triage), fmt.Sprintf("%.80s", cmp.Or(s.Title, strings.Join(s.Agents, ", "))))
	}
	t.Flush()
	if list.NextCursor != "" {
		fmt.Fprintln(w, "There are more: raise --limit, or narrow the list.")
	}
}

// Session prints one session.
func Session(w io.Writer, s session.SessionDetail) {
	t := NewTable(w)
	for _, field := range [][2]string{
		{"Name", s.Name}, {"Id", s.ID}, {"Status", s.Status}, {"Marks", marks(s.Triage)}, {"Runtime", s.Runtime}, {"Service", s.Service},
		{"User", s.User}, {"Started", clock(s.Start) + ", for " + length(s.DurationMS)}, {"Cost", dollars(s.Cost)},
		{"More with", strings.Join(s.HiddenBy, ", ")},
	} {
		if field[1] != "" {
			t.Row(field[0], field[1])
		}
	}
	section(t, s.ByAgent, append([]any{"AGENT", "RUNS"}, spendHeader...), func(a session.AgentShare) []any { return append([]any{a.Agent, a.Runs}, spend(a.Spend)...) })
	section(t, s.Tools, []any{"TOOL", "AGENT", "CALLS", "FAILURES"}, func(u session.ToolUse) []any { return []any{u.Tool, u.Agent, u.Calls, u.Failures} })
	section(t, s.Delegations, []any{"FROM", "TO", "DELEGATIONS"}, func(d session.Delegation) []any { return []any{d.From, d.To, d.Count} })
	section(t, s.Traces, []any{"TRACE", "STARTED", "TOOK", "ERRORS"}, func(r session.SessionTrace) []any {
		return []any{r.TraceID, clock(r.Start), length(r.DurationMS), r.Errors}
	})
	t.Flush()
}

// Status prints the pipeline's state.
func Status(w io.Writer, s intake.Status) {
	state := "working"
	if s.Idle {
		state = "idle"
	} else if s.Repairing {
		state = "repairing the graph"
	}
	fmt.Fprintf(w, "The pipeline is %s. Dead letters: %d. Unparsed events: %d.\n", state, s.DeadLetters, s.Unparsed)
	t := NewTable(w)
	section(t, s.Stages, []any{"STAGE", "LAG"}, func(stage intake.Stage) []any { return []any{stage.Name, stage.Lag} })
	section(t, s.Sources, []any{"SOURCE", "ACCEPTED", "REFUSED", "UNPARSED", "CLAIMED BY"}, func(source intake.Source) []any {
		claims := page.Map(source.Claimed, func(c intake.Claim) string { return fmt.Sprint(c.Parser, " ", c.Events) })
		return []any{source.Topic, source.Accepted, source.Refused, source.Unparsed, strings.Join(claims, ", ")}
	})
	t.Flush()
	for _, source := range s.Sources {
		for _, r := range source.Refusals {
			fmt.Fprintf(w, "\nRefused on %s (%d): %s\n", source.Topic, r.Events, Plain(r.Reason))
		}
		for _, sample := range source.Samples {
			fmt.Fprintf(w, "\nUnparsed on %s: %q of the scope %q\n", source.Topic, sample.Name, sample.Scope)
			for _, d := range sample.Declined {
				fmt.Fprintf(w, "  %s: %s\n", d.Parser, Plain(d.Reason))
			}
		}
	}
}

// Usage prints a usage report.
func Usage(w io.Writer, report usage.UsageReport) {
	if !report.From.IsZero() && !report.To.IsZero() {
		fmt.Fprintf(w, "From %s to %s UTC\n\n", report.From.Format(minutes), report.To.Format(minutes))
	}
	t := NewTable(w, append(page.Map(report.GroupBy, func(name string) any { return strings.ToUpper(name) }), spendHeader...)...)
	total := usage.UsageRow{Group: make([]string, len(report.GroupBy)), Spend: report.Total}
	total.Group[0] = "Total"
	for _, row := range append(report.Rows, total) {
		t.Row(append(page.Map(row.Group, func(value string) any { return value }), spend(row.Spend)...)...)
	}
	t.Flush()
	if report.Total.Unpriced > 0 {
		fmt.Fprintln(w, "Unpriced calls lack token counts or a price. Give the server prices with --prices FILE.")
	}
}

var spendHeader = []any{"MODEL CALLS", "TOKENS IN", "TOKENS OUT", "COST", "UNPRICED"}

func spend(s pricing.Spend) []any {
	return []any{s.ModelCalls, s.InputTokens, s.OutputTokens, dollars(s.Cost), s.Unpriced}
}

// section adds a table with columns of its own, unless it would be empty.
func section[T any](t Table, items []T, header []any, row func(T) []any) {
	if len(items) > 0 {
		t.Row()
		t.Row(header...)
	}
	for _, item := range items {
		t.Row(row(item)...)
	}
}

const minutes = "2006-01-02 15:04"

func clock(t time.Time) string { return t.Local().Format(minutes) }

func length(milliseconds float64) string {
	return (time.Duration(milliseconds) * time.Millisecond).String()
}
