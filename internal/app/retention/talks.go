package retention

import (
	"context"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/engine/store"
)

// deleteTalks deletes the talks with Heart that read, before a time, what the deletion has swept.
// Answers, summaries and Heart's own spans may all quote it, so a talk goes whole.
func (j *job) deleteTalks(ctx context.Context, readBefore time.Time) (int, error) {
	if j.whole {
		return 0, nil
	}
	var talks []string
	err := j.inScope(slices.Concat(j.sessions, j.traces, j.partial), "source", func(scope string, args ...any) error {
		some, err := store.Column[string](ctx, j.Store,
			"SELECT DISTINCT session FROM talk_sources WHERE "+scope+" AND toUnixTimestamp64Milli(read) <= ?",
			append(args, readBefore.UnixMilli())...)
		talks = append(talks, some...)
		return err
	})
	if err != nil {
		return 0, err
	}
	return j.talks(ctx, j.Workspace, talks)
}

// talks deletes talks, and with them those that read them. It gives the number of both.
func (d Deleter) talks(ctx context.Context, workspace string, ids []string) (int, error) {
	slices.Sort(ids)
	if len(ids) == 0 {
		return 0, nil
	}
	ids = slices.Compact(ids)
	deleted, err := d.Sessions(ctx, workspace, ids...)
	return len(ids) + deleted.Talks, err
}
