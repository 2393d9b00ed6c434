package store

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/synapsee/synapsee/internal/base/ops"
)

// Ready reports whether the server answers, and no read has met damage that is still there.
func (s *Store) Ready(ctx context.Context) error {
	if cause := s.damage.Load(); cause != nil {
		return fmt.Errorf("a damaged part is not yet set aside: %.300s", *cause)
	}
	return s.Ping(ctx)
}

// Watch keeps RoomForTelemetry and Ready current until ctx ends.
func (s *Store) Watch(ctx context.Context, log *slog.Logger) error {
	wasLow := false
	measure := func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		d, err := s.Disk(ctx)
		if err != nil {
			return err
		}
		if d.Low() && !wasLow {
			log.Warn(d.Shortage())
		}
		wasLow = d.Low()
		return nil
	}
	var chores sync.WaitGroup
	chores.Go(func() { ops.Chore{Name: "measure the disk", Every: time.Second, Do: measure}.Run(ctx, log) })
	ops.Chore{Name: "set a damaged part aside", Every: 5 * time.Second, Do: s.mend}.Run(ctx, log)
	chores.Wait()
	return nil
}
