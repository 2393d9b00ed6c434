package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
)

const noScores = "No score matches. `synapsee scores add SESSION passed=true` gives one."

// Scores prints a page of scores.
func Scores(w io.Writer, list page.List[apitypes.Score]) {
	header := []any{"KEY", "TIME", "NAME", "VALUE", "SESSION", "STEP", "FROM", "COMMENT"}
	printList(w, list.Items, noScores, header, func(s apitypes.Score) []any {
		return []any{
			s.Key, formatTime(s.Time), s.Name, strings.TrimSpace(apitypes.ScoreText(s.Value) + " " + s.Label),
			cmp.Or(s.SessionID, "waits for the trace "+s.TraceID), s.SpanID, strings.TrimSpace(s.Source + " " + s.Author),
			fmt.Sprintf("%.200s", s.Comment),
		}
	})
	more(w, list.NextCursor)
}

// ScoresAdded says what became of new scores.
func ScoresAdded(w io.Writer, added apitypes.ScoresAdded) { fmt.Fprintln(w, added) }

// ScoreNames prints a page of names.
func ScoreNames(w io.Writer, list page.List[apitypes.ScoreName]) {
	printList(w, list.Items, noScores, []any{"NAME", "KIND", "SCORES", "LATEST", "USE"}, func(n apitypes.ScoreName) []any {
		return []any{n.Name, n.Kind, n.Count, formatTime(n.Latest), map[bool]string{true: "real outcome"}[n.Outcome]}
	})
}

// ScoreTrends prints each one's total, and below it its intervals.
func ScoreTrends(w io.Writer, list page.List[apitypes.ScoreTrend]) {
	if len(list.Items) == 0 {
		fmt.Fprintln(w, "No session with that score matches. `synapsee scores names` lists the names.")
		return
	}
	t := newTable(w, "KEY", "FROM (UTC)", "SESSIONS", "MEAN", "TEXTS")
	row := func(key, from string, f apitypes.ScoreFigures) {
		mean := ""
		if f.Mean != nil {
			mean = fmt.Sprintf("%.4g", *f.Mean)
		}
		texts := page.Map(slices.Sorted(maps.Keys(f.Texts)), func(text string) string {
			return fmt.Sprintf("%s: %d", text, f.Texts[text])
		})
		t.Row(key, from, f.Sessions, mean, strings.Join(texts, ", "))
	}
	for _, trend := range list.Items {
		row(trend.Key, "all", trend.ScoreFigures)
		for _, point := range trend.Points {
			row(" ", point.Time.UTC().Format(timeLayout), point.ScoreFigures)
		}
	}
	t.Flush()
	more(w, list.NextCursor)
}

// OutcomeScore says when a run has passed.
func OutcomeScore(w io.Writer, s apitypes.Settings) {
	if s.OutcomeScore != nil {
		fmt.Fprintf(w, "A run has really passed if %s.\n", printable(*s.OutcomeScore))
	}
}
