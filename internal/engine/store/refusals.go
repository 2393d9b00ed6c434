package store

import (
	"context"
	"time"

	"github.com/synapsee/synapsee/proto/pb"
)

type refusalRow struct {
	*pb.Refusal
	received time.Time
}

var refusals = table[refusalRow]{"refusals", []column[refusalRow]{
	columnOf("workspace", "String", func(r *refusalRow) *string { return &r.Workspace }),
	columnOf("topic", "String", func(r *refusalRow) *string { return &r.Topic }),
	columnOf("id", "String", func(r *refusalRow) *string { return &r.Id }),
	columnOf("received", "DateTime64(3, 'UTC')", func(r *refusalRow) *time.Time { return &r.received }),
	columnOf("events", "UInt32", func(r *refusalRow) *uint32 { return &r.Events }),
	columnOf("reason", "String", func(r *refusalRow) *string { return &r.Reason }),
}}

// InsertRefusals notes what was turned away.
func (s *Store) InsertRefusals(ctx context.Context, refused []*pb.Refusal) error {
	rows := make([]refusalRow, len(refused))
	for i, r := range refused {
		rows[i] = refusalRow{r, time.Unix(0, r.Received)}
	}
	return refusals.insert(ctx, s.conn, rows)
}
