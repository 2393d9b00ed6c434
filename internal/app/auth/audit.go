package auth

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// AuditLog keeps who changed keys, exported or deleted, when and from where, for every workspace.
//
// An entry is written before the act, which must not go ahead without it. So it may stand for an act that then failed.
type AuditLog struct{ Store *store.Store }

const auditColumns = "time, action, target, detail, actor, actor_id, address, forwarded_for"

// Record notes acts in the caller's workspace.
func (l AuditLog) Record(ctx context.Context, by access.Caller, acts ...apitypes.Act) error {
	now := time.Now().UnixNano()
	rows := make([][]any, len(acts))
	for i, act := range acts {
		rows[i] = []any{
			by.Workspace, now + int64(i), act.Action, act.Target, act.Detail, by.Name, by.ID, by.Address,
			by.ForwardedFor,
		}
	}
	return l.Store.InsertRows(ctx, "audit_log (workspace, "+auditColumns+")", rows...)
}

// List gives a workspace's entries, newest first: all, or those of one action.
func (l AuditLog) List(
	ctx context.Context, workspace, action string, r page.Request,
) (page.List[apitypes.AuditEntry], error) {
	before, err := page.After[int64](r)
	if err != nil {
		return page.List[apitypes.AuditEntry]{}, err
	}
	if before == nil {
		before = new(int64(math.MaxInt64))
	}
	var entries []apitypes.AuditEntry
	err = l.Store.Each(ctx, "SELECT "+auditColumns+
		" FROM audit_log WHERE workspace = ? AND time < ? AND ? IN ('', action) ORDER BY time DESC LIMIT ?",
		[]any{workspace, *before, action, r.Limit + 1}, func(rows driver.Rows) error {
			var e apitypes.AuditEntry
			var nanos int64
			err := rows.Scan(&nanos, &e.Action, &e.Target, &e.Detail, &e.Actor, &e.ActorID, &e.Address, &e.ForwardedFor)
			e.Time = time.Unix(0, nanos).UTC()
			entries = append(entries, e)
			return err
		})
	if err != nil {
		return page.List[apitypes.AuditEntry]{}, fmt.Errorf("read the audit log: %w", err)
	}
	if len(entries) > r.Limit {
		return page.Of(entries[:r.Limit], page.Cursor(entries[r.Limit-1].Time.UnixNano())), nil
	}
	return page.Of(entries, ""), nil
}
