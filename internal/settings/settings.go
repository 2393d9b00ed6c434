// Package settings keeps what each workspace has chosen. A new setting is a field of Settings and its line in defaults.
package settings

import (
	"context"
	"encoding/json"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/store"
)

// Settings are a workspace's. Those that are read have every field; in a change, a nil field stays as it is.
type Settings struct {
	EventRetentionDays   *int `json:"event_retention_days,omitempty" minimum:"0" maximum:"36500" doc:"Days after which the events of an idle trace or session expire. 0 keeps them."`
	RecordRetentionDays  *int `json:"record_retention_days,omitempty" minimum:"0" maximum:"36500" doc:"Days after which records and their evidence expire. 0 keeps them."`
	CloseCleanAfterHours *int `json:"close_clean_after_hours,omitempty" minimum:"0" maximum:"87600" doc:"Hours of quiet after which a session that the analysis found clean, and nobody has taken up, becomes done. 0 leaves them open."`
}

func defaults() Settings {
	return Settings{
		EventRetentionDays:   new(0),
		RecordRetentionDays:  new(0),
		CloseCleanAfterHours: new(0),
	}
}

// Table holds the settings of every workspace.
type Table struct{ Store *store.Store }

// Get gives a workspace's settings.
func (t Table) Get(ctx context.Context, workspace string) (Settings, error) {
	s := defaults()
	err := t.Store.Each(ctx, "SELECT name, value FROM workspace_settings FINAL WHERE workspace = ?", []any{workspace}, func(rows driver.Rows) error {
		var name, value string
		if err := rows.Scan(&name, &value); err != nil {
			return err
		}
		return json.Unmarshal([]byte(`{"`+name+`":`+value+`}`), &s)
	})
	return s, err
}

// Change stores the fields that are set. Each is a row, so two changes at once do not undo each other.
func (t Table) Change(ctx context.Context, workspace string, change Settings) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal([]byte(change.String()), &fields); err != nil {
		return err
	}
	var rows [][]any
	for name, value := range fields {
		rows = append(rows, []any{workspace, name, string(value), time.Now().UnixNano()})
	}
	return t.Store.InsertRows(ctx, "workspace_settings (workspace, name, value, changed)", rows...)
}

// Workspaces lists those that have ever changed a setting.
func (t Table) Workspaces(ctx context.Context) ([]string, error) {
	return store.Column[string](ctx, t.Store, "SELECT DISTINCT workspace FROM workspace_settings")
}

// String is JSON.
func (s Settings) String() string {
	encoded, _ := json.Marshal(s) // plain values always encode
	return string(encoded)
}
