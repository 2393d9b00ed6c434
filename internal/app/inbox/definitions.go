package inbox

import (
	"context"
	"encoding/json"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/engine/store"
)

// maxDefinitions is how many statuses, and how many views, a workspace may have.
const maxDefinitions = 200

// definitions reads a workspace's statuses or views, by id.
func definitions[T any](ctx context.Context, in *Inbox, workspace, kind string) (all []T, err error) {
	err = in.Store.Each(ctx, "SELECT value FROM inbox_definitions FINAL WHERE workspace = ? AND kind = ? AND value != "+
		"'' ORDER BY id",
		[]any{workspace, kind}, func(rows driver.Rows) error {
			var value string
			if err := rows.Scan(&value); err != nil {
				return err
			}
			all = append(all, *new(T))
			return json.Unmarshal([]byte(value), &all[len(all)-1])
		})
	return all, err
}

// define stores a definition, or deletes it if that is nil.
func (in *Inbox) define(ctx context.Context, workspace, kind, id string, definition any) (err error) {
	var value []byte
	if definition != nil {
		var others uint64
		const count = "SELECT count() FROM inbox_definitions FINAL WHERE workspace = ? AND kind = ? AND id != ? AND " +
			"value != ''"
		if err := in.Store.Conn().QueryRow(ctx, count, workspace, kind, id).Scan(&others); err != nil {
			return err
		}
		if others >= maxDefinitions {
			return invalid("a workspace may have %d of its own: delete a %s first", maxDefinitions, kind)
		}
		if value, err = json.Marshal(definition); err != nil {
			return err
		}
	}
	return in.Store.InsertRows(store.NoRepeat(ctx), "inbox_definitions (workspace, kind, id, value)",
		[]any{workspace, kind, id, string(value)})
}
