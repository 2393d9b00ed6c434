package session

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/page"
)

// position is a session's place in a list.
type position struct {
	Start int64  `json:"t"`
	ID    string `json:"s"`
	// Shown holds hashes of the sessions that were listed last. A running session's start moves back when its
	// outer spans end, which may take it past this position.
	Shown []byte `json:"h"`
}

const hashSize, maxShown = 8, 64

// show adds a session to Shown, unless it is there.
func (p *position) show(id string) (isNew bool) {
	hash := binary.BigEndian.AppendUint64(nil, xxh3.HashString(id))
	for shown := range slices.Chunk(p.Shown, hashSize) {
		if bytes.Equal(shown, hash) {
			return false
		}
	}
	p.Shown = append(p.Shown, hash...)
	return true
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
	var last position
	if after != nil {
		last = *after
		conditions = append(conditions, Where("(first, id) < (?, ?)", after.Start, after.ID))
	}
	where, having := All(append([]Condition{Where("workspace = ? AND session != ''", workspace)}, filter.Also...)...), All(conditions...)
	// Grouping by a hash takes a third less time than by the text.
	query := "SELECT any(session) AS id, min(started) AS first FROM units FINAL WHERE " + where.SQL +
		" GROUP BY cityHash64(session) HAVING " + having.SQL + " ORDER BY first DESC, id DESC LIMIT ?"
	err = r.Store.Each(ctx, query, slices.Concat(where.Args, having.Args, []any{request.Limit + 1 + len(last.Shown)/hashSize}), func(rows driver.Rows) error {
		at := last
		if err := rows.Scan(&at.ID, &at.Start); err != nil || next != "" || !at.show(at.ID) {
			return err
		}
		if len(ids) < request.Limit {
			ids, last = append(ids, at.ID), at
		} else {
			last.Shown = last.Shown[max(0, len(last.Shown)-maxShown*hashSize):]
			next = page.Cursor(last)
		}
		return nil
	})
	return ids, next, err
}
