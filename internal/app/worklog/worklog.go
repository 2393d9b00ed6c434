// Package worklog keeps what people and their coding agents write about a project: tasks, memories, rules,
// saved state and session summaries. None of it is derived, so it outlasts every rebuild.
//
// A write touches only the fields that it names. Its text is masked as telemetry is.
package worklog

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/mask"
)

// ErrNotFound says that the project has no item with an id.
var ErrNotFound = errors.New("not found in this project")

// A Log is one project's, as one person sees it.
type Log struct {
	Store              *store.Store
	Masker             *mask.Masker
	Workspace, Project string
	// Key is the name of the caller's key, and Person is who the caller says they are. Both tell
	// people apart: a key may be shared, and a server may have none.
	Key, Person string
}

// A shelf holds the items of one kind.
type shelf[Item any] struct {
	Log
	kind, owner string
}

func shared[Item any](l Log, kind string) shelf[Item] { return shelf[Item]{l, kind, ""} }

func personal[Item any](l Log, kind string) shelf[Item] {
	return shelf[Item]{l, kind, fmt.Sprintf("%q %q", l.Key, l.Person)}
}

func (s shelf[Item]) newID() string { return s.kind + "-" + strings.ToLower(rand.Text()[:8]) }

// create writes an item with the fields of each part.
func (s shelf[Item]) create(ctx context.Context, id string, parts ...any) (item Item, err error) {
	stamp := map[string]any{"author": cmp.Or(s.Key, s.Person), "created": time.Now().UTC(), "removed": false}
	if err := s.write(ctx, id, append(parts, stamp)...); err != nil {
		return item, err
	}
	return s.get(ctx, id)
}

func (s shelf[Item]) update(ctx context.Context, id string, change any) (item Item, err error) {
	if _, err = s.get(ctx, id); err == nil {
		err = s.write(ctx, id, change)
	}
	if err != nil {
		return item, err
	}
	return s.get(ctx, id)
}

// remove also blanks the field that holds the item's text.
func (s shelf[Item]) remove(ctx context.Context, id, textField string) (Item, error) {
	item, err := s.get(ctx, id)
	if err != nil {
		return item, err
	}
	return item, s.write(ctx, id, map[string]any{"removed": true, textField: nil})
}

// unmasked are the fields that are no one's words, and that a pattern such as \d{4} must leave readable.
var unmasked = []string{"created", "removed", "author", "agent_id", "status", "priority"}

// write stores the fields that the parts have as JSON, all or none.
func (s shelf[Item]) write(ctx context.Context, id string, parts ...any) error {
	fields := map[string]json.RawMessage{}
	for _, part := range parts {
		encoded, err := json.Marshal(part)
		if err == nil {
			err = json.Unmarshal(encoded, &fields)
		}
		if err != nil {
			return err
		}
	}
	var rows [][]any
	for field, value := range fields {
		if !slices.Contains(unmasked, field) {
			value, _ = s.Masker.Mask("", value)
		}
		rows = append(rows, []any{s.Workspace, s.Project, s.kind, s.owner, id, field, string(value)})
	}
	return s.Store.InsertRows(store.NoRepeat(ctx), "worklog (workspace, project, kind, person, id, field, value)",
		rows...)
}

func (s shelf[Item]) get(ctx context.Context, id string) (item Item, err error) {
	items, err := s.list(ctx, 1, "id = ?", id)
	if err != nil {
		return item, err
	}
	if len(items) == 0 {
		return item, fmt.Errorf("the %s %.100q is %w", s.kind, id, ErrNotFound)
	}
	return items[0], nil
}

// list gives the items that meet a condition on their id and their map of fields, newest first. A limit of 0 is none.
func (s shelf[Item]) list(ctx context.Context, limit int, condition string, args ...any) (items []Item, err error) {
	query := `SELECT id, mapFromArrays(groupArray(toString(field)), groupArray(value)) AS fields, max(written)
		FROM worklog FINAL WHERE workspace = ? AND project = ? AND kind = ? AND person = ?
		GROUP BY id HAVING fields['removed'] = 'false' AND ` + condition + ` ORDER BY maxIf(written, field = 'created') DESC, id`
	if limit > 0 {
		query += fmt.Sprint(" LIMIT ", limit)
	}
	err = s.Store.Each(ctx, query, append([]any{s.Workspace, s.Project, s.kind, s.owner}, args...),
		func(rows driver.Rows) error {
			var id string
			var fields map[string]string
			var updated time.Time
			if err := rows.Scan(&id, &fields, &updated); err != nil {
				return err
			}
			object := map[string]any{"id": id, "updated": updated.UTC()}
			for field, value := range fields {
				object[field] = json.RawMessage(value)
			}
			encoded, err := json.Marshal(object)
			if err != nil {
				return err
			}
			items = append(items, *new(Item))
			return json.Unmarshal(encoded, &items[len(items)-1])
		})
	return items, err
}
