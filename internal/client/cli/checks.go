package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/base/text"
	"github.com/synapsee/synapsee/internal/client/checkfiles"
)

// shownOfTrial is how many matches, and how many errors, a trial prints.
const shownOfTrial = 20

// Checks prints a list of them, and the latest error of each that has one.
func Checks(w io.Writer, list page.List[apitypes.SavedCheck]) {
	header := []any{"CHECK", "SEVERITY", "EACH", "SERVICE", "SESSIONS", "MATCHED", "ERRORS", "TITLE"}
	printList(w, list.Items, "No checks. `synapsee checks apply FILE` saves some.", header,
		func(c apitypes.SavedCheck) []any {
			if c.Disabled {
				c.Severity = "disabled"
			}
			stats := c.Stats
			return []any{c.ID, c.Severity, c.Each, c.Service, stats.Sessions, stats.Matched, stats.Failed, c.Title}
		})
	for _, c := range list.Items {
		if last := c.Stats.LastError; last != nil {
			fmt.Fprintf(w, "\n%s could not be evaluated on %s, last in the session %s:\n  %s\n",
				c.ID, text.Counted(c.Stats.FailedCalls, "call"), printable(last.SessionID), printable(last.Message))
		}
	}
}

// CheckChange prints one line of what `checks apply` does.
func CheckChange(w io.Writer, c checkfiles.Change, dryRun bool) {
	if dryRun && c.Action != checkfiles.Unchanged {
		c.Action = "would be " + c.Action
	}
	if c.Service != "" {
		c.ID += " for " + c.Service
	}
	fmt.Fprintf(w, "%s %s: %s\n", c.Kind, printable(c.ID), c.Action)
}

// CheckTrial prints what a check matches, and what it fails on.
func CheckTrial(w io.Writer, id string, trial apitypes.CheckTrial) {
	fmt.Fprintf(w, "%s: %s\n", id, trial.Verdict())
	t := newTable(w)
	section(t, trial.Matches[:min(len(trial.Matches), shownOfTrial)], []any{"MATCHES", "STARTED", "CALLS", "FIRST"},
		func(m apitypes.CheckMatch) []any { return []any{m.SessionID, formatTime(m.Start), m.Calls, m.What} })
	t.Flush()
	section(t, trial.Errors[:min(len(trial.Errors), shownOfTrial)], []any{"ERRORS", "CALLS", "FIRST"},
		func(f apitypes.CheckFailure) []any { return []any{f.SessionID, f.Calls, f.Message} })
	t.Flush()
	if max(len(trial.Matches), len(trial.Errors)) > shownOfTrial {
		fmt.Fprintf(w, "Those are the latest %d. --json has all.\n", shownOfTrial)
	}
}

// CheckBackfill prints what became of past sessions.
func CheckBackfill(w io.Writer, done apitypes.CheckBackfill) { fmt.Fprintln(w, done.Verdict()) }

// BuiltinRules prints them with their settings.
func BuiltinRules(w io.Writer, list page.List[apitypes.BuiltinRule]) {
	printList(w, list.Items, "", []any{"RULE", "AREA", "SETTINGS"}, func(r apitypes.BuiltinRule) []any {
		return []any{r.ID, r.Area, strings.Join(page.Map(r.Settings, apitypes.RuleSetting.String), ", ")}
	})
}
