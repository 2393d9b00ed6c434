package inbox

import (
	"context"
	"fmt"
	"net/url"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
)

// Overview reads a workspace's.
func (in *Inbox) Overview(ctx context.Context, workspace string) (o apitypes.InboxOverview, err error) {
	if o.Statuses, err = in.Statuses(ctx, workspace); err != nil {
		return o, err
	}
	views, err := definitions[apitypes.SavedView](ctx, in, workspace, "view")
	o.Views = page.NotNil(views)
	if err != nil {
		return o, err
	}
	err = in.Store.Each(ctx, `SELECT arraySort(groupUniqArrayIf(1000)(item, field = 'label')), arraySort(groupUniqArrayIf(1000)(value, field = 'assignee'))
		FROM marks FINAL WHERE workspace = ? AND field IN ('label', 'assignee') AND value != ''`, []any{workspace}, func(rows driver.Rows) error {
		return rows.Scan(&o.Labels, &o.Assignees)
	})
	return o, err
}

// View reads one view.
func (in *Inbox) View(ctx context.Context, workspace, id string) (apitypes.SavedView, error) {
	views, err := definitions[apitypes.SavedView](ctx, in, workspace, "view")
	if err != nil {
		return apitypes.SavedView{}, err
	}
	i := slices.IndexFunc(views, func(v apitypes.SavedView) bool { return v.ID == id })
	if i < 0 {
		return apitypes.SavedView{}, fmt.Errorf("the view %.100q is %w", id, ErrNotFound)
	}
	return views[i], nil
}

// SaveView adds or replaces a view.
func (in *Inbox) SaveView(ctx context.Context, workspace string, view apitypes.SavedView) error {
	return in.define(ctx, workspace, "view", view.ID, view)
}

// DeleteView gives the view that it deleted.
func (in *Inbox) DeleteView(ctx context.Context, workspace, id string) (apitypes.SavedView, error) {
	view, err := in.View(ctx, workspace, id)
	if err != nil {
		return view, err
	}
	return view, in.define(ctx, workspace, "view", id, nil)
}

// replaceInViews makes the views that select by one status select by another.
func (in *Inbox) replaceInViews(ctx context.Context, workspace, status, successor string) error {
	views, err := definitions[apitypes.SavedView](ctx, in, workspace, "view")
	if err != nil {
		return err
	}
	for _, view := range views {
		query, err := url.ParseQuery(view.Query)
		if err != nil {
			return fmt.Errorf("read the view %s: %w", view.ID, err)
		}
		if !slices.Contains(query["status"], status) {
			continue
		}
		others := slices.DeleteFunc(query["status"], func(id string) bool { return id == status || id == successor })
		query["status"] = append(others, successor)
		view.Query = query.Encode()
		if err := in.SaveView(ctx, workspace, view); err != nil {
			return err
		}
	}
	return nil
}
