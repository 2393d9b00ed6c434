package inbox

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
)

const (
	fieldStatus   = "status"
	fieldArchived = "archived"
	fieldFlagged  = "flagged"
	fieldAssignee = "assignee"
	// These have a row for each item.
	fieldLabel   = "label"
	fieldNote    = "note"
	fieldFinding = "finding"

	// yes is the value of a mark that is only there or not.
	yes = "1"
)

// slot is one thing about a session that can be written.
type slot struct{ field, item string }

// mark is a row of the table marks.
type mark struct {
	session string
	slot
	value, body    string
	anchor, change uint64
	written        int64
}

// marks are one session's.
type marks map[slot]mark

func (m marks) value(field string) string { return m[slot{field: field}].value }

func markOn(w *sessions.Whole, field, item, value string) mark {
	return mark{session: w.Session, slot: slot{field, item}, value: value, anchor: w.Anchor()}
}

// read gives the marks of some sessions, and any that were ever anchored at some units.
func (in *Inbox) read(
	ctx context.Context, workspace string, ids []string, anchors ...uint64,
) (map[string]marks, error) {
	found := map[string]marks{}
	err := in.Store.Each(ctx, `SELECT session, toString(field), item, value, body, unit_key, change, written FROM marks FINAL
		PREWHERE workspace = ? AND (session_key IN ? OR unit_key IN ?)`, []any{workspace, page.Map(ids, store.SessionKey), anchors}, func(rows driver.Rows) error {
		var m mark
		if err := rows.Scan(&m.session, &m.field, &m.item, &m.value, &m.body, &m.anchor, &m.change,
			&m.written); err != nil {
			return err
		}
		if found[m.session] == nil {
			found[m.session] = marks{}
		}
		found[m.session][m.slot] = m
		return nil
	})
	return found, err
}

const markColumns = "workspace, session, field, item, value, body, unit_key, change"

func (m mark) row(workspace string) []any {
	return []any{workspace, m.session, m.field, m.item, m.value, m.body, m.anchor, m.change}
}

// write stores all the marks or none, as the latest.
func (in *Inbox) write(ctx context.Context, workspace string, all ...mark) error {
	return in.Store.InsertRows(store.NoRepeat(ctx), "marks ("+markColumns+")",
		page.Map(all, func(m mark) []any { return m.row(workspace) })...)
}

// backdate is write for marks that keep their own time, and so lose to whatever was written after it.
func (in *Inbox) backdate(ctx context.Context, workspace string, all ...mark) error {
	return in.Store.InsertRows(ctx, "marks ("+markColumns+", written)",
		page.Map(all, func(m mark) []any { return append(m.row(workspace), m.written) })...)
}
