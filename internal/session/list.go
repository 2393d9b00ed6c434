package session

import (
	"context"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/page"
)

// position is a session's place in a list.
type position struct {
	Start int64  `json:"t"`
	ID    string `json:"s"`
}

// List gives a page of sessions, the one that started last first.
func (r *Reader) List(ctx context.Context, workspace string, filter Filter, request page.Request) (page.List[Session], error) {
	ids, next, err := r.Select(ctx, workspace, filter, request)
	if err != nil {
		return page.List[Session]{}, err
	}
	found, err := r.Load(ctx, workspace, ids...)
	if err != nil {
		return page.List[Session]{}, err
	}
	sessions, err := r.Describe(ctx, workspace, found...)
	return page.Of(sessions, next), err
}

// Select is List for ids alone.
func (r *Reader) Select(ctx context.Context, workspace string, filter Filter, request page.Request) (ids []string, next string, err error) {
	after, err := page.After[position](request)
	if err != nil {
		return nil, "", err
	}
	conditions := filter.having()
	if after != nil {
		conditions = append(conditions, Where("(first, session) < (?, ?)", after.Start, after.ID))
	}
	where, having := All(append([]Condition{Where("workspace = ? AND session != ''", workspace)}, filter.Also...)...), All(conditions...)
	var last position
	err = r.Store.Each(ctx, "SELECT session, min(started) AS first FROM units FINAL WHERE "+where.SQL+" GROUP BY session HAVING "+having.SQL+
		" ORDER BY first DESC, session DESC LIMIT ?", slices.Concat(where.Args, having.Args, []any{request.Limit + 1}), func(rows driver.Rows) error {
		if len(ids) == request.Limit {
			next = page.Cursor(last)
			return nil
		}
		err := rows.Scan(&last.ID, &last.Start)
		ids = append(ids, last.ID)
		return err
	})
	return ids, next, err
}
