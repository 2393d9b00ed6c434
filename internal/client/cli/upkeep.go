package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
)

// Keys prints a list of them.
func Keys(w io.Writer, all []apitypes.Key) {
	printList(w, all, "There are no keys.", []any{"ID", "WORKSPACE", "ROLE", "CREATED", "REVOKED", "NAME"},
		func(key apitypes.Key) []any {
			revoked := ""
			if !key.Revoked.IsZero() {
				revoked = key.Revoked.Format(time.RFC3339)
			}
			return []any{key.ID, key.Workspace, key.Role, key.Created.Format(time.RFC3339), revoked, key.Name}
		})
}

// DeadLetters prints a page of them.
func DeadLetters(w io.Writer, list page.List[apitypes.DeadLetter]) {
	if len(list.Items) == 0 {
		fmt.Fprintln(w, "There are no dead letters.")
	}
	for _, l := range list.Items {
		fmt.Fprintf(w, "%s  %s  %s/%d/%d  %d bytes\n  reason %q\n  sample %q\n",
			l.Time.Format(time.RFC3339), l.Stage, l.Topic, l.Partition, l.Offset, l.Bytes, l.Reason, l.Sample)
	}
	if list.NextCursor != "" {
		fmt.Fprintln(w, "There are more: add --cursor", list.NextCursor)
	}
}

// Retention prints a workspace's two periods.
func Retention(w io.Writer, s apitypes.Settings) {
	period := func(days *int) string {
		if days == nil || *days == 0 {
			return "until deleted"
		}
		return fmt.Sprint(*days, " days")
	}
	fmt.Fprintf(w, "Events are kept:  %s\nRecords are kept: %s\n", period(s.EventRetentionDays),
		period(s.RecordRetentionDays))
}

// Status prints the pipeline's state.
func Status(w io.Writer, s apitypes.Status) {
	state := "working"
	if s.Idle {
		state = "idle"
	} else if s.Repairing {
		state = "repairing the graph"
	} else if s.Graph.State == apitypes.GraphUnreachable {
		state = "working without the graph, since FalkorDB does not answer"
	}
	fmt.Fprintf(w, "The pipeline is %s. Dead letters: %d. Unparsed events: %d.\n", state, s.DeadLetters, s.Unparsed)
	if last := s.Graph.LastRepair; last != nil {
		fmt.Fprintf(w, "The graph lacked %d traces and sessions, and got them from ClickHouse at %s.\n", last.Units,
			last.At.Format(time.RFC3339))
	}
	if s.Disk.Low {
		fmt.Fprintln(w, s.Disk.Message)
	}
	for _, damage := range s.Damage {
		fmt.Fprintln(w, damage.Message)
	}
	for _, loss := range s.KafkaLosses {
		fmt.Fprintln(w, loss.Message)
	}
	if b := s.Backfill; b != nil {
		fmt.Fprintf(w, "Filling the table %s from earlier data: %d of %d traces and sessions.\n", b.Table, b.Done, b.Total)
	}
	fmt.Fprintf(w, "%s Waiting sessions: %d. Lag: %d.\n", s.Analyzer.Message,
		s.Analyzer.WaitingSessions, s.Analyzer.Lag)
	t := newTable(w)
	section(t, s.Stages, []any{"STAGE", "LAG"}, func(stage apitypes.Stage) []any {
		return []any{stage.Name, stage.Lag}
	})
	section(t, s.Sources, []any{"SOURCE", "ACCEPTED", "REFUSED", "UNPARSED", "CLAIMED BY"},
		func(source apitypes.Source) []any {
			claims := page.Map(source.Claimed, func(c apitypes.Claim) string {
				return fmt.Sprint(c.Parser, " ", c.Events)
			})
			return []any{source.Topic, source.Accepted, source.Refused, source.Unparsed, strings.Join(claims, ", ")}
		})
	t.Flush()
	printNotices(w, s.Notices)
	for _, source := range s.Sources {
		for _, r := range source.Refusals {
			fmt.Fprintf(w, "\nRefused on %s (%d): %s\n", source.Topic, r.Events, printable(r.Reason))
		}
		for _, sample := range source.Samples {
			fmt.Fprintf(w, "\nUnparsed on %s: %q of the scope %q\n", source.Topic, sample.Name, sample.Scope)
			for _, d := range sample.Declined {
				fmt.Fprintf(w, "  %s: %s\n", d.Parser, printable(d.Reason))
			}
		}
	}
}
