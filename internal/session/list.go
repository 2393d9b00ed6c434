package session

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/page"
)

// position is a session's place in a list.
type position struct {
	Start int64  `json:"t"`
	Key   uint64 `json:"k"`
	// Shown holds the keys of the sessions that were listed last. A running session's start moves back when its
	// outer spans end, which may take it past this position.
	Shown []byte `json:"h"`
}

const hashSize, maxShown = 8, 64

// show adds a session to Shown, unless it is there.
func (p *position) show(key uint64) (isNew bool) {
	hash := binary.BigEndian.AppendUint64(nil, key)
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
	found, next, err := r.Select(ctx, workspace, filter, request)
	if err != nil {
		return page.List[Session]{}, err
	}
	sessions, err := r.Describe(ctx, workspace, found...)
	return page.Of(sessions, next), err
}

// Select is List for sessions that are not to be shown, and so need no names.
func (r *Reader) Select(ctx context.Context, workspace string, filter Filter, request page.Request) (found []*Whole, next string, err error) {
	after, err := page.After[position](request)
	if err != nil {
		return nil, "", err
	}
	var last position
	if after != nil {
		last = *after
	}
	var keys []uint64
	query := filter.query(workspace, after, request.Limit+1+len(last.Shown)/hashSize)
	err = r.Store.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error {
		at := last
		if err := rows.Scan(&at.Key, &at.Start); err != nil || next != "" || !at.show(at.Key) {
			return err
		}
		if len(keys) < request.Limit {
			keys, last = append(keys, at.Key), at
		} else {
			last.Shown = last.Shown[max(0, len(last.Shown)-maxShown*hashSize):]
			next = page.Cursor(last)
		}
		return nil
	})
	if err != nil {
		return nil, "", err
	}
	found, err = r.loadKeys(ctx, workspace, keys)
	return found, next, err
}

// query gives the key and start of each session that the filter selects.
func (f Filter) query(workspace string, after *position, limit int) Condition {
	bits, wanted := f.tests()
	having := append([]Condition{Where("groupBitOr(bits) = ? AND session_key != ?", wanted, Key(""))}, f.Also...)
	if after != nil {
		having = append(having, Where("(first, session_key) < (?, ?)", after.Start, after.Key))
	}
	if f.Kind != "" {
		having = append(having, Where("(session_key IN (SELECT xxh3(session) FROM talks WHERE workspace = ?)) = ?", workspace, f.Kind == KindTalk))
	}
	rows := func(source string) string {
		return "SELECT session_key, started, " + bits.SQL + " AS bits FROM " + source + " WHERE workspace = ?"
	}
	all := All(having...)
	return Condition{
		"SELECT session_key, min(started) AS first FROM (" + rows("units FINAL") + " UNION ALL " + rows(talksAsUnits) + ")" +
			" GROUP BY session_key HAVING " + all.SQL + " ORDER BY first DESC, session_key DESC LIMIT ?",
		slices.Concat(bits.Args, []any{workspace}, bits.Args, []any{workspace}, all.Args, []any{limit}),
	}
}
