package analyzer

import (
	"context"
	"errors"
	"time"

	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/base/ops"
)

// batchSessions is how many sessions are taken at once. The more share a query, the less each costs.
// But one that changes while its batch is worked on gets a record too early, so a batch must not take long.
const batchSessions = 10_000

// sessionTimeout is far above what the largest session takes.
const sessionTimeout = time.Minute

// analyzeDue analyses the sessions that are due now. With none, it reaches neither Kafka nor ClickHouse.
func (a *Analyzer) analyzeDue(ctx context.Context) error {
	begun := time.Now()
	for a.queue.overdue(begun) > 0 {
		err := a.analyzeBatch(ctx, begun)
		if errors.Is(err, errBacklog) || errors.Is(err, context.Canceled) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *Analyzer) analyzeBatch(ctx context.Context, dueBy time.Time) error {
	defer a.pacer.rest()
	// A session is not quiet while its events wait in Kafka, or its latest change waits to be read.
	if err := a.pacer.pause(ctx); err != nil {
		return err
	}
	if err := ops.Sleep(ctx, 2*linger); err != nil {
		return err
	}
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	byWorkspace := map[string][]*task{}
	for _, t := range a.queue.take(dueBy, batchSessions, interrupt) {
		byWorkspace[t.entry.Workspace] = append(byWorkspace[t.entry.Workspace], t)
	}
	for workspace, tasks := range byWorkspace {
		if err := a.analyzeTasks(ctx, workspace, tasks); err != nil {
			return errors.Join(err, ctx.Err())
		}
	}
	return nil
}

func (a *Analyzer) analyzeTasks(ctx context.Context, workspace string, tasks []*task) error {
	candidates := make([]*findings.Candidate, len(tasks))
	for i, t := range tasks {
		candidates[i] = &t.Candidate
	}
	err := a.bulk.Analyze(ctx, workspace, candidates)
	a.queue.settle(tasks, time.Now())
	for _, t := range tasks {
		if t.Outcome != "" {
			a.outcomes.WithLabelValues(string(t.Outcome)).Inc()
		}
	}
	return err
}
