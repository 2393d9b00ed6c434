package problems

import (
	"context"
	"fmt"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
)

// News is a problem that waits for a fix, as alerts need it.
type News struct {
	apitypes.Problem
	// Key stays the same until the problem is reopened, or reopened again.
	Key string

	of *tracked
}

// News gives the open and the acknowledged problems.
func (t Tracker) News(ctx context.Context) (news []News, err error) {
	all, err := t.derive(ctx, "")
	for _, p := range all {
		if !p.listed() || p.Status != apitypes.ProblemOpen && p.Status != apitypes.ProblemAcknowledged {
			continue
		}
		n := News{Problem: p.Problem, Key: p.longID(), of: p}
		if p.relapse != nil {
			n.Key = fmt.Sprint(n.Key, " ", p.relapse.id)
		}
		news = append(news, n)
	}
	return news, err
}

// Since gives the time, by the server's clock, from which it is news to someone who cares about a severity and above.
// It is zero if it is none: the problem is milder, was acknowledged at that severity, is only in imported history, or
// release 1 had found as much.
func (n News) Since(least record.Severity) (since time.Time) {
	if n.Severity.Rank() < least.Rank() {
		return time.Time{}
	}
	known := false
	for _, s := range n.of.seen {
		if record.Severity(s.severity).Rank() < least.Rank() || !s.cause && len(n.of.marks) == 0 {
			continue
		}
		known = known || s.fromRelease1
		if !s.history && (since.IsZero() || s.recorded.Before(since)) {
			since = s.recorded
		}
	}
	if known {
		since = time.Time{}
	}
	if n.of.relapse != nil && n.of.relapse.newsAt.After(since) {
		return n.of.relapse.newsAt
	}
	if n.Status == apitypes.ProblemAcknowledged && since.Before(n.Mark.Time) {
		return time.Time{}
	}
	return since
}
