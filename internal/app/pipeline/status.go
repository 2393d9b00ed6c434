// Package pipeline watches over the stages: how far they have come, what became of each source's events, dead
// letters and replay.
package pipeline

import (
	"context"
	"sync"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/details"
	"github.com/synapsee/synapsee/internal/app/scores"
	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/source"
)

// Monitor is safe for concurrent use.
type Monitor struct {
	Store   *store.Store
	Graph   *graph.DB
	Kafka   *kafka.Admin
	Sources *source.Set

	sources memo[[]apitypes.Source]
	notices memo[[]apitypes.Notice]
	dead    memo[int64]
	// backfilled holds the workspaces that were seen to need no backfill.
	backfilled sync.Map
	// hasCalls holds those that were seen to need none of the table calls.
	hasCalls  sync.Map
	backfills memo[*apitypes.Backfill]
}

// Status is cheap enough to poll.
func (m *Monitor) Status(ctx context.Context, workspace string) (apitypes.Status, error) {
	// Progress comes first, so that whatever is read after it covers all that it calls done.
	progress, err := m.Kafka.Progress(ctx)
	if err != nil {
		return apitypes.Status{}, err
	}
	var status apitypes.Status
	var records int64
	for _, stage := range progress.Stages {
		status.Stages, records = append(status.Stages, apitypes.Stage{
			Name: stage.Name, Lag: stage.Lag, Records: stage.End,
		}), records+stage.End
	}
	ingestor := progress.Stages[len(progress.Stages)-1]
	if status.Graph, err = m.graphStatus(ctx, workspace, ingestor.End-ingestor.Lag); err != nil {
		return apitypes.Status{}, err
	}
	status.Repairing = status.Graph.State == apitypes.GraphBehind
	status.Idle = progress.Idle && status.Graph.State == apitypes.GraphCurrent
	if status.Analyzer, err = m.AnalyzerStatus(ctx); err != nil {
		return apitypes.Status{}, err
	}
	if status.DeadLetters, err = m.deadLetters(ctx, workspace); err != nil {
		return apitypes.Status{}, err
	}
	if err := m.addStorage(ctx, &status); err != nil {
		return apitypes.Status{}, err
	}
	if !progress.Idle {
		records = inFlux
	}
	status.Backfill, err = m.backfills.get(workspace, records, func() (*apitypes.Backfill, error) {
		return m.backfill(ctx, workspace)
	})
	if err != nil {
		return apitypes.Status{}, err
	}
	status.Notices, err = m.notices.get(workspace, records,
		func() ([]apitypes.Notice, error) { return m.readNotices(ctx, workspace) })
	if err != nil {
		return apitypes.Status{}, err
	}
	status.Sources, err = m.sources.get(workspace, records,
		func() ([]apitypes.Source, error) { return m.readSources(ctx, workspace) })
	for _, source := range status.Sources {
		status.Unparsed += source.Unparsed
	}
	return status, err
}

// LacksCalls tells whether some of a workspace's stored units still wait for their rows in the table calls.
func (m *Monitor) LacksCalls(ctx context.Context, workspace string) (bool, error) {
	if _, done := m.hasCalls.Load(workspace); done {
		return false, nil
	}
	remaining, _, err := m.Store.CallsBackfill(ctx, workspace)
	if err == nil && remaining == 0 {
		m.hasCalls.Store(workspace, true)
	}
	return remaining > 0, err
}

// backfill gives nil once there is nothing left to fill.
func (m *Monitor) backfill(ctx context.Context, workspace string) (*apitypes.Backfill, error) {
	if _, done := m.backfilled.Load(workspace); done {
		return nil, nil
	}
	table := "calls"
	remaining, total, err := m.Store.CallsBackfill(ctx, workspace)
	if err == nil && remaining == 0 {
		table = "scores"
		remaining, total, err = scores.Table{Store: m.Store, Workspace: workspace}.BackfillProgress(ctx)
	}
	if err == nil && remaining == 0 {
		table = "unit_details"
		remaining, total, err = details.Progress(ctx, m.Store, workspace)
	}
	if err != nil {
		return nil, err
	}
	if remaining == 0 {
		m.backfilled.Store(workspace, true)
		return nil, nil
	}
	return &apitypes.Backfill{Table: table, Done: total - remaining, Total: total}, nil
}

// deadLetters reads the letters themselves only when there are some, and then not at every call.
func (m *Monitor) deadLetters(ctx context.Context, workspace string) (int64, error) {
	total, err := m.Kafka.CountDeadLetters(ctx, workspace)
	if err != nil || total == 0 {
		return 0, err
	}
	return m.dead.get(workspace, total, func() (int64, error) {
		return DeadLetters{Kafka: m.Kafka, Sources: m.Sources}.Count(ctx, workspace)
	})
}

// Workspaces lists them by name: all, or only the one that is named.
func (m *Monitor) Workspaces(ctx context.Context, only string) (all []apitypes.Workspace, err error) {
	err = m.Store.Each(ctx,
		`SELECT workspace, max(received) FROM events WHERE ? IN ('', workspace) GROUP BY workspace ORDER BY workspace`,
		[]any{only}, func(rows driver.Rows) error {
			var w apitypes.Workspace
			err := rows.Scan(&w.Name, &w.LastReceived)
			all = append(all, w)
			return err
		})
	return all, err
}
