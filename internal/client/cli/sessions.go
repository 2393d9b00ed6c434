package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
)

// Sessions prints a page of sessions.
func Sessions(w io.Writer, list apitypes.SessionList) {
	const none = "No session matches. `synapsee status` shows what has arrived in this workspace, and --workspace " +
		"names another."
	header := []any{
		"NAME", "STARTED", "STATUS", "RUNTIME", "TIME", "TOKENS", "COST", "ERRORS", "FINDINGS", "MARKS", "ABOUT",
	}
	scored := slices.ContainsFunc(list.Items, func(s apitypes.Session) bool { return len(s.Scores) > 0 })
	if scored {
		header = append(header, "SCORES")
	}
	columns := len(header)
	risky := slices.ContainsFunc(list.Items, func(s apitypes.Session) bool { return s.Risk != nil })
	if risky {
		header = append(header, "RISK")
	}
	printList(w, list.Items, none, header, func(s apitypes.Session) []any {
		about := fmt.Sprintf("%.80s", cmp.Or(s.Title, strings.Join(s.Agents, ", ")))
		row := []any{
			s.Name, formatTime(s.Start), s.Status, s.Runtime, formatDuration(s.DurationMS),
			s.InputTokens + s.OutputTokens, formatCost(s.Cost), s.Errors, findings(s.Analysis), marks(s.Triage), about,
			fmt.Sprintf("%.120s", s.Text()),
		}
		return append(row[:columns], s.Risk.String())[:len(header)]
	})
	more(w, list.NextCursor)
	warn(w, list.Warned)
}

// findings sums up a session's latest record. "none" is said only where enough was checked for a score.
func findings(a apitypes.Analysis) string {
	switch {
	case a.Findings == nil:
		return "not analysed"
	case a.Score == nil && *a.Findings == apitypes.FindingCounts{}:
		return "mostly not checked"
	}
	counts := []string{
		fmt.Sprint(a.Findings.High, " high"), fmt.Sprint(a.Findings.Medium, " medium"),
		fmt.Sprint(a.Findings.Low, " low"),
	}
	text := cmp.Or(strings.Join(slices.DeleteFunc(counts, func(count string) bool { return count[0] == '0' }), ", "),
		"none")
	if a.State == apitypes.Outdated {
		text += " (outdated)"
	}
	return text
}

func retrievals(f apitypes.Figures) string {
	if f.Retrievals == 0 {
		return ""
	}
	return fmt.Sprintf("%d, of which %d failed", f.Retrievals, f.FailedRetrievals)
}

// Session prints one session.
func Session(w io.Writer, s apitypes.SessionDetail) {
	t := newTable(w)
	for _, field := range [][2]string{
		{"Name", s.Name}, {"Id", s.ID}, {"Status", s.Status}, {"Marks", marks(s.Triage)}, {"Runtime", s.Runtime},
		{"Service", s.Service},
		{"Build", s.Build}, {"User", s.User},
		{"Started", formatTime(s.Start) + ", for " + formatDuration(s.DurationMS)}, {"Cost", formatCost(s.Cost)},
		{"Findings", findings(s.Analysis)}, {"Record", s.Analysis.RecordID},
		{"Retrievals", retrievals(s.Figures)},
		{"Scores", s.Text()}, {"Real outcome", s.RealOutcome}, {"Risk", s.Risk.String()},
		{"More with", strings.Join(s.HiddenBy, ", ")},
	} {
		if field[1] != "" {
			t.Row(field[0], field[1])
		}
	}
	section(t, s.ByAgent, append([]any{"AGENT", "RUNS"}, spendHeader...), func(a apitypes.AgentShare) []any {
		return append([]any{apitypes.AgentLabel(a.Agent, a.Service), a.Runs}, spend(a.Spend)...)
	})
	section(t, s.Tools, []any{"TOOL", "AGENT", "CALLS", "FAILURES"}, func(u apitypes.ToolUse) []any {
		return []any{u.Tool, u.Agent, u.Calls, u.Failures}
	})
	section(t, s.Delegations, []any{"FROM", "TO", "DELEGATIONS"}, func(d apitypes.Delegation) []any {
		return []any{d.From, d.To, d.Count}
	})
	section(t, s.Traces, []any{"TRACE", "STARTED", "TOOK", "ERRORS"}, func(r apitypes.SessionTrace) []any {
		return []any{r.TraceID, formatTime(r.Start), formatDuration(r.DurationMS), r.Errors}
	})
	t.Flush()
	printNotices(w, s.Notices)
}
