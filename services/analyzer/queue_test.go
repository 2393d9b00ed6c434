package analyzer

import (
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/engine/kafka"
)

func oneWaiting(now time.Time) (*queue, kafka.Session) {
	q, session := newQueue(time.Second), kafka.Session{Workspace: workspace, ID: "s"}
	q.Assigned(0)
	q.changed(session, 0, 7, now)
	return q, session
}

func TestASessionThatChangesDuringItsAnalysisWaitsAgain(t *testing.T) {
	now := time.Now()
	q, session := oneWaiting(now)
	tasks := q.take(now.Add(time.Second), 9, func() {})
	q.changed(session, 0, 8, now.Add(time.Second))
	tasks[0].Outcome = findings.Recorded
	q.settle(tasks, now.Add(time.Second))
	if held := q.Holds()[0].Offset; held != 8 || len(q.take(now.Add(time.Second), 9, func() {})) > 0 {
		t.Errorf("it holds the offset %d, or is due already", held)
	}
}

func TestASessionThatCannotBeReadStopsHoldingCommitsBack(t *testing.T) {
	now := time.Now()
	q, _ := oneWaiting(now)
	for retries := range 100 {
		if held := q.Holds()[0].Offset; (held == 7) != (retries <= heldRetries) {
			t.Fatalf("after %d retries it holds the offset %d", retries, held)
		}
		now = now.Add(lastRetry)
		tasks := q.take(now, 9, func() {})
		tasks[0].Outcome = findings.Unread
		q.settle(tasks, now)
	}
}

func TestARevocationDropsThePartitionsSessionsAndEndsTheirWork(t *testing.T) {
	now := time.Now()
	q, session := oneWaiting(now)
	q.Assigned(1)
	q.changed(kafka.Session{Workspace: workspace, ID: "kept"}, 1, 3, now)
	interrupted := false
	q.take(now.Add(time.Second), 9, func() { interrupted = true })
	q.Revoked(0)
	q.found(session, 0, now) // by a search that began earlier
	if holds := q.Holds(); !interrupted || q.len() != 1 || len(holds) != 1 || holds[1].Offset != 3 {
		t.Errorf("interrupted: %t; %d entries; holds %v", interrupted, q.len(), holds)
	}
}
