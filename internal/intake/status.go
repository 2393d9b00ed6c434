// Package intake tells how far the pipeline has come, and what became of the events that each source sent.
package intake

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/deadletter"
	"github.com/synapsee/synapsee/internal/graph"
	"github.com/synapsee/synapsee/internal/kafka"
	"github.com/synapsee/synapsee/internal/page"
	"github.com/synapsee/synapsee/internal/source"
	"github.com/synapsee/synapsee/internal/store"
)

// Status is the pipeline as one workspace sees it.
type Status struct {
	Idle        bool     `json:"idle" doc:"All that was acknowledged before the call can be read from both stores, or is dead-lettered."`
	Repairing   bool     `json:"repairing" doc:"The graph lacks writes, which are being made again from ClickHouse."`
	DeadLetters int64    `json:"dead_letters" doc:"The workspace's records that a stage gave up on."`
	Unparsed    int64    `json:"unparsed" doc:"The workspace's spans and log records that no parser claimed."`
	Stages      []Stage  `json:"stages" doc:"Upstream first. All workspaces share them."`
	Sources     []Source `json:"sources" doc:"The source topics on which something came. They may trail by a few seconds unless idle is true."`
}

// Stage counts Kafka records, each of which holds many events.
type Stage struct {
	Name    string `json:"name"`
	Lag     int64  `json:"lag" doc:"Kafka records that wait."`
	Records int64  `json:"records" doc:"Kafka records ever written for the stage."`
}

// FiguresOnly leaves out all that may quote telemetry.
func (s Status) FiguresOnly() Status {
	s.Sources = page.Map(s.Sources, func(source Source) Source {
		source.Refusals, source.Samples = []Refusal{}, []Sample{}
		return source
	})
	return s
}

// Monitor is safe for concurrent use.
type Monitor struct {
	Store   *store.Store
	Graph   *graph.DB
	Kafka   *kafka.Admin
	Sources *source.Set

	sources memo[[]Source]
	dead    memo[int64]
}

// Status is cheap enough to poll.
func (m *Monitor) Status(ctx context.Context, workspace string) (Status, error) {
	// Progress comes first, so that whatever is read after it covers all that it calls done.
	progress, err := m.Kafka.Progress(ctx)
	if err != nil {
		return Status{}, err
	}
	var status Status
	var records int64
	for _, stage := range progress.Stages {
		status.Stages, records = append(status.Stages, Stage{stage.Name, stage.Lag, stage.End}), records+stage.End
	}
	ingestor := progress.Stages[len(progress.Stages)-1]
	if status.Repairing, err = m.Graph.RepairPending(ctx, ingestor.End-ingestor.Lag); err != nil {
		return Status{}, err
	}
	status.Idle = progress.Idle && !status.Repairing
	if status.DeadLetters, err = m.deadLetters(ctx, workspace); err != nil {
		return Status{}, err
	}
	if !progress.Idle {
		records = inFlux
	}
	status.Sources, err = m.sources.get(workspace, records, func() ([]Source, error) { return m.readSources(ctx, workspace) })
	for _, source := range status.Sources {
		status.Unparsed += source.Unparsed
	}
	return status, err
}

// deadLetters reads the letters themselves only when there are some, and then not at every call.
func (m *Monitor) deadLetters(ctx context.Context, workspace string) (int64, error) {
	total, err := m.Kafka.CountDeadLetters(ctx, workspace)
	if err != nil || total == 0 {
		return 0, err
	}
	return m.dead.get(workspace, total, func() (int64, error) {
		return deadletter.Box{Kafka: m.Kafka, Sources: m.Sources}.Count(ctx, workspace)
	})
}

// Workspace is a workspace that has data.
type Workspace struct {
	Name         string    `json:"name"`
	LastReceived time.Time `json:"last_received"`
}

// Workspaces lists them by name: all, or only the one that is named.
func (m *Monitor) Workspaces(ctx context.Context, only string) (all []Workspace, err error) {
	err = m.Store.Each(ctx, `SELECT workspace, max(received) FROM events WHERE ? IN ('', workspace) GROUP BY workspace ORDER BY workspace`,
		[]any{only}, func(rows driver.Rows) error {
			var w Workspace
			err := rows.Scan(&w.Name, &w.LastReceived)
			all = append(all, w)
			return err
		})
	return all, err
}
