package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
)

// Comparison prints the verdict, and then what it rests on.
func Comparison(w io.Writer, c apitypes.Comparison) {
	fmt.Fprintln(w, strings.ToUpper(string(c.Verdict)))
	for _, reason := range c.Reasons {
		fmt.Fprintln(w, "  "+printable(reason))
	}
	fmt.Fprintln(w)
	t := newTable(w, "PER RUN", "BEFORE", "AFTER", "CHANGE")
	outcome := func(s apitypes.Side) string { return fmt.Sprintf("%d of %d", s.Completed, s.Runs) }
	t.Row("completed", outcome(c.Before), outcome(c.After), "")
	for _, m := range c.Measures() {
		t.Row(m.Name, m.Before, m.After, m.Change)
	}
	section(t, c.Tools, []any{"FAILED CALLS", "BEFORE", "AFTER", "SERVICE"}, func(tool apitypes.ComparedTool) []any {
		return []any{tool.Tool, tool.Before.String(), tool.After.String(), tool.Service}
	})
	for _, group := range c.Findings() {
		header := []any{strings.ToUpper(group.Name), "SEVERITY", "RUNS", "SERVICE", "FINDING"}
		section(t, group.Findings, header, func(f apitypes.ComparedFinding) []any {
			if f.Unchecked != "" {
				f.Title += " (" + f.Unchecked + ")"
			}
			return []any{f.Fingerprint, f.Severity, fmt.Sprintf("%d → %d", f.RunsBefore, f.RunsAfter), f.Service, f.Title}
		})
	}
	t.Flush()
	if c.Saving != nil || len(c.Caveats) > 0 {
		fmt.Fprintln(w)
	}
	if c.Saving != nil {
		fmt.Fprintf(w, "Saving: %s.\n", c.Saving)
	}
	for _, caveat := range c.Caveats {
		fmt.Fprintln(w, "Note: "+printable(caveat))
	}
}

// Problems prints a list of them.
func Problems(w io.Writer, list page.List[apitypes.Problem]) {
	header := []any{
		"ID", "STATUS", "SEVERITY", "SESSIONS", "FIRST SEEN", "LAST SEEN", "SERVICE", "BUILDS", "30-DAY COST", "PROBLEM",
	}
	printList(w, list.Items, "No problem matches among the analysed sessions.", header, func(p apitypes.Problem) []any {
		if p.Reopened() {
			p.Status = apitypes.ProblemReopened
		}
		return []any{
			p.ID, p.Status, p.Severity, p.Sessions, formatTime(p.FirstSeen), formatTime(p.LastSeen),
			p.Service, p.BuildNames(), p.Monthly.String(), p.Title,
		}
	})
	more(w, list.NextCursor)
}

// Brief prints a problem's brief. Its lines and tabs stay, since it quotes text exactly.
func Brief(w io.Writer, p apitypes.ProblemDetail) {
	for line := range strings.Lines(p.Brief) {
		fmt.Fprintln(w, strings.Join(page.Map(strings.Split(strings.TrimRight(line, "\r\n"), "\t"), printable), "\t"))
	}
}

// Marked says where a problem now stands.
func Marked(w io.Writer, p apitypes.Problem) {
	fmt.Fprintf(w, "Problem %s is %s.\n", p.ID, p.Status)
	if p.Verification != nil {
		fmt.Fprintln(w, printable(p.Verification.Explanation))
	}
	if len(p.Namesakes) > 0 {
		fmt.Fprintf(w, "In other services: %s.\n", printable(p.NamesakeList()))
	}
}

// Trends prints each one's total, and below it its intervals.
func Trends(w io.Writer, list page.List[apitypes.Trend]) {
	if len(list.Items) == 0 {
		fmt.Fprintln(w, "No analysed run matches.")
		return
	}
	t := newTable(w, "KEY", "FROM (UTC)", "RUNS", "WITH FINDINGS", "FINDINGS", "FAILED", "RUN SCORE", "TOKENS IN")
	row := func(key, from string, f apitypes.TrendFigures) {
		score := ""
		if f.Score != nil {
			score = fmt.Sprintf("%.0f", *f.Score)
		}
		t.Row(key, from, f.Runs, f.Affected, f.Findings, f.Failed, score, int64(f.InputTokens))
	}
	for _, trend := range list.Items {
		row(trend.Key, "all", trend.TrendFigures)
		for _, point := range trend.Points {
			row(" ", point.Time.UTC().Format(timeLayout), point.TrendFigures)
		}
	}
	t.Flush()
	more(w, list.NextCursor)
}

// Alerts prints a list of them.
func Alerts(w io.Writer, list page.List[apitypes.Alert]) {
	header := []any{
		"ID", "NAME", "HOST", "FORMAT", "SERVICE", "PROBLEMS", "SPEND USD", "TOKENS", "FAILURES", "SILENT MINUTES",
		"SCORE",
	}
	set := func(threshold any) any {
		if fmt.Sprint(threshold) == "0" {
			return ""
		}
		return threshold
	}
	printList(w, list.Items, "No alert is set.", header, func(a apitypes.Alert) []any {
		return []any{
			a.ID, a.Name, a.Host, a.Format, a.Service, a.Problems, set(a.SpendUSD), set(a.Tokens), set(a.Failures),
			set(a.SilentMinutes), a.Score,
		}
	})
}

// Deliveries prints a list of them.
func Deliveries(w io.Writer, list page.List[apitypes.Delivery]) {
	header := []any{"TIME", "EVENT", "STATE", "ATTEMPTS", "ERROR", "TEXT"}
	printList(w, list.Items, "It has had nothing to tell. Tests are not listed.", header,
		func(d apitypes.Delivery) []any {
			return []any{formatTime(d.Created), d.Event.Type, d.State, d.Attempts, d.Error, d.Event.Data.Text}
		})
}
