package ingestor

import (
	"context"
	"time"

	"github.com/synapsee/synapsee/internal/engine/kafka"
)

const upkeepEvery = 2 * time.Second

// verify has a loss in FalkorDB noticed even when no batch comes to run into it.
func (in *Ingestor) verify(ctx context.Context, admin *kafka.Admin) error {
	err := in.Graph.Adopt(ctx, func() (bool, error) {
		workspaces, err := in.Store.WorkspacesWrittenSince(ctx, time.Time{})
		return len(workspaces) > 0, err
	})
	if err != nil {
		return err
	}
	commits, err := admin.Commits(ctx, kafka.GroupIngestor)
	if err != nil {
		return err
	}
	committed := map[int32]int64{}
	for partition, commit := range commits[kafka.TopicParsed] {
		committed[partition] = commit.At
	}
	return in.Graph.Verify(ctx, committed)
}

func (in *Ingestor) trim(ctx context.Context) error {
	size, err := in.Graph.Trim(ctx, in.cfg.GraphMemory<<20)
	if err == nil {
		in.graphBytes.Set(float64(size))
	}
	return err
}
