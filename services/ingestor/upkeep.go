package ingestor

import (
	"context"
	"time"

	"github.com/synapsee/synapsee/internal/engine/kafka"
)

const upkeepEvery, verifyTimeout = 2 * time.Second, 30 * time.Second

// verify has a loss in FalkorDB noticed even when no batch comes to run into it.
func (in *Ingestor) verify(ctx context.Context, admin *kafka.Admin) error {
	commits, err := admin.Commits(ctx, kafka.GroupIngestor)
	if err != nil {
		return err
	}
	committed := map[int32]int64{}
	for partition, commit := range commits[kafka.TopicParsed] {
		committed[partition] = commit.At
	}
	return in.verifyAgainst(ctx, committed)
}

func (in *Ingestor) verifyAgainst(ctx context.Context, committed map[int32]int64) error {
	ctx, cancel := context.WithTimeout(ctx, verifyTimeout)
	defer cancel()
	err := in.reportGap(ctx)
	if err == nil {
		err = in.Graph.Verify(ctx, committed)
	}
	if err != nil {
		in.graphUp.Set(0)
		return err
	}
	in.graphUp.Set(1)
	in.gap.resume()
	in.verified.Signal()
	return nil
}

func (in *Ingestor) trim(ctx context.Context) error {
	size, err := in.Graph.Trim(ctx, in.cfg.GraphMemory<<20)
	if err == nil {
		in.graphBytes.Set(float64(size))
	}
	return err
}
