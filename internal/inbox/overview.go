package inbox

import (
	"context"
	"fmt"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/page"
)

// ViewFilter is what users choose of a view.
type ViewFilter struct {
	Name  string `json:"name" minLength:"1" maxLength:"60"`
	Query string `json:"query" maxLength:"4096" doc:"Filters of GET /sessions, as a query string." example:"state=open&label=refunds"`
}

// SavedView is a filter with a name, which the whole workspace shares.
type SavedView struct {
	ID string `json:"id"`
	ViewFilter
}

// InboxOverview is what a workspace has defined, and the labels and assignees in use, at most 1,000 of each.
type InboxOverview struct {
	Statuses  []ThreadStatus `json:"statuses"`
	Views     []SavedView    `json:"views"`
	Labels    []string       `json:"labels"`
	Assignees []string       `json:"assignees"`
}

// Overview reads a workspace's.
func (in *Inbox) Overview(ctx context.Context, workspace string) (o InboxOverview, err error) {
	if o.Statuses, err = in.Statuses(ctx, workspace); err != nil {
		return o, err
	}
	views, err := definitions[SavedView](ctx, in, workspace, "view")
	if o.Views = page.NotNil(views); err != nil {
		return o, err
	}
	err = in.Store.Each(ctx, `SELECT arraySort(groupUniqArrayIf(1000)(item, field = 'label')), arraySort(groupUniqArrayIf(1000)(value, field = 'assignee'))
		FROM marks FINAL WHERE workspace = ? AND field IN ('label', 'assignee') AND value != ''`, []any{workspace}, func(rows driver.Rows) error {
		return rows.Scan(&o.Labels, &o.Assignees)
	})
	return o, err
}

// View reads one view.
func (in *Inbox) View(ctx context.Context, workspace, id string) (SavedView, error) {
	views, err := definitions[SavedView](ctx, in, workspace, "view")
	if err != nil {
		return SavedView{}, err
	}
	i := slices.IndexFunc(views, func(v SavedView) bool { return v.ID == id })
	if i < 0 {
		return SavedView{}, fmt.Errorf("the view %.100q is %w", id, ErrNotFound)
	}
	return views[i], nil
}

// SaveView adds or replaces a view.
func (in *Inbox) SaveView(ctx context.Context, workspace string, view SavedView) error {
	return in.define(ctx, workspace, "view", view.ID, view)
}

// DeleteView gives the view that it deleted.
func (in *Inbox) DeleteView(ctx context.Context, workspace, id string) (SavedView, error) {
	view, err := in.View(ctx, workspace, id)
	if err != nil {
		return view, err
	}
	return view, in.define(ctx, workspace, "view", id, nil)
}
