// Package audit keeps who changed keys, exported or deleted, when and from where.
//
// An entry is written before the act, which must not go ahead without it. So an entry may stand for an act that then failed.
package audit

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/access"
	"github.com/synapsee/synapsee/internal/page"
	"github.com/synapsee/synapsee/internal/store"
)

// Act is what was done. It must hold no secret and no payload.
type Act struct {
	Action string `json:"action" doc:"What was acted on and how, such as key.create, session.export or session.delete."`
	Target string `json:"target" doc:"The id of what was acted on."`
	Detail string `json:"detail"`
}

// AuditEntry is an act with its circumstances.
type AuditEntry struct {
	Time time.Time `json:"time"`
	Act
	Actor        string `json:"actor" doc:"The name of a key or a user; empty on a server without keys."`
	ActorID      string `json:"actor_id" doc:"The key's id, or the user's subject at the OIDC provider."`
	Address      string `json:"address" doc:"The peer of the connection, or the host of a command that reached the store directly."`
	ForwardedFor string `json:"forwarded_for" doc:"The X-Forwarded-For header. It is as trustworthy as the peer."`
}

// Log is the audit log of every workspace.
type Log struct{ Store *store.Store }

const columns = "time, action, target, detail, actor, actor_id, address, forwarded_for"

// Record notes acts in the caller's workspace.
func (l Log) Record(ctx context.Context, by access.Caller, acts ...Act) error {
	now := time.Now().UnixNano()
	rows := make([][]any, len(acts))
	for i, act := range acts {
		rows[i] = []any{by.Workspace, now + int64(i), act.Action, act.Target, act.Detail, by.Name, by.ID, by.Address, by.ForwardedFor}
	}
	return l.Store.InsertRows(ctx, "audit_log (workspace, "+columns+")", rows...)
}

// List gives a workspace's entries, newest first: all, or those of one action.
func (l Log) List(ctx context.Context, workspace, action string, r page.Request) (page.List[AuditEntry], error) {
	before, err := page.After[int64](r)
	if err != nil {
		return page.List[AuditEntry]{}, err
	}
	if before == nil {
		before = new(int64(math.MaxInt64))
	}
	var entries []AuditEntry
	err = l.Store.Each(ctx, "SELECT "+columns+" FROM audit_log WHERE workspace = ? AND time < ? AND ? IN ('', action) ORDER BY time DESC LIMIT ?",
		[]any{workspace, *before, action, r.Limit + 1}, func(rows driver.Rows) error {
			var e AuditEntry
			var nanos int64
			err := rows.Scan(&nanos, &e.Action, &e.Target, &e.Detail, &e.Actor, &e.ActorID, &e.Address, &e.ForwardedFor)
			e.Time = time.Unix(0, nanos).UTC()
			entries = append(entries, e)
			return err
		})
	if err != nil {
		return page.List[AuditEntry]{}, fmt.Errorf("read the audit log: %w", err)
	}
	if len(entries) > r.Limit {
		return page.Of(entries[:r.Limit], page.Cursor(entries[r.Limit-1].Time.UnixNano())), nil
	}
	return page.Of(entries, ""), nil
}
