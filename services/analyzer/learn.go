package analyzer

import (
	"context"

	"github.com/synapsee/synapsee/internal/engine/kafka"
)

func (a *Analyzer) learn(ctx context.Context) error {
	return a.App.Learner.Round(ctx, a.cfg.Quiet, func(workspace string) (bool, error) { return a.owns(ctx, workspace) })
}

// owns leaves each workspace to the analyzer that has the partition of its own name.
func (a *Analyzer) owns(ctx context.Context, workspace string) (bool, error) {
	partitionOf, err := a.Admin.ChangedPartitioner(ctx)
	if err != nil {
		return false, err
	}
	partitions, _ := a.queue.assignments()
	return partitions[partitionOf(kafka.Session{Workspace: workspace})] != nil, nil
}
