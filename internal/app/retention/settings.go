package retention

import (
	"context"
	"encoding/json"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/engine/store"
)

func defaults() apitypes.Settings {
	return apitypes.Settings{
		EventRetentionDays:   new(0),
		RecordRetentionDays:  new(0),
		CloseCleanAfterHours: new(0),
		OutcomeScore:         new("passed=true"),
	}
}

// SettingsTable holds what each workspace has chosen. A new setting is a field of Settings and its line in defaults.
type SettingsTable struct{ Store *store.Store }

// Get gives a workspace's settings.
func (t SettingsTable) Get(ctx context.Context, workspace string) (apitypes.Settings, error) {
	s := defaults()
	err := t.Store.Each(ctx, "SELECT name, value FROM workspace_settings FINAL WHERE workspace = ?", []any{workspace},
		func(rows driver.Rows) error {
			var name, value string
			if err := rows.Scan(&name, &value); err != nil {
				return err
			}
			return json.Unmarshal([]byte(`{"`+name+`":`+value+`}`), &s)
		})
	return s, err
}

// Change stores the fields that are set. Each is a row, so two changes at once do not undo each other.
func (t SettingsTable) Change(ctx context.Context, workspace string, change apitypes.Settings) error {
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
func (t SettingsTable) Workspaces(ctx context.Context) ([]string, error) {
	return store.Column[string](ctx, t.Store, "SELECT DISTINCT workspace FROM workspace_settings")
}

// AllKeptSince gives the time from which a workspace keeps both events and records, which is zero if it keeps all.
func (t SettingsTable) AllKeptSince(ctx context.Context, workspace string, now time.Time) (since time.Time, err error) {
	chosen, err := t.Get(ctx, workspace)
	for _, days := range []int{*chosen.EventRetentionDays, *chosen.RecordRetentionDays} {
		if days > 0 && daysBefore(now, days).After(since) {
			since = daysBefore(now, days)
		}
	}
	return since, err
}
