package inbox

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
)

// The categories of status, which are also the states of a session.
const (
	Open   = "open"
	Closed = "closed"
)

// The statuses that the inbox itself gives.
const (
	Todo        = "todo"
	NeedsReview = "needs-review"
	Done        = "done"
)

// Statuses are all of a workspace's: the open ones first, and in each category those built in.
type Statuses []apitypes.ThreadStatus

var builtIn = Statuses{
	{ID: Todo, StatusStyle: apitypes.StatusStyle{Name: "To do", Category: Open, Color: "#6b7280", Icon: "○"},
		BuiltIn: true},
	{ID: "in-progress", StatusStyle: apitypes.StatusStyle{Name: "In progress", Category: Open, Color: "#2f7de1",
		Icon: "◐"}, BuiltIn: true},
	{ID: NeedsReview, StatusStyle: apitypes.StatusStyle{Name: "Needs review", Category: Open, Color: "#d97706",
		Icon: "◉"}, BuiltIn: true},
	{ID: Done, StatusStyle: apitypes.StatusStyle{Name: "Done", Category: Closed, Color: "#16a34a", Icon: "✓"},
		BuiltIn: true},
	{ID: "cancelled", StatusStyle: apitypes.StatusStyle{Name: "Cancelled", Category: Closed, Color: "#6b7280", Icon: "✕"},
		BuiltIn: true},
}

func (all Statuses) index(id string) int {
	return slices.IndexFunc(all, func(s apitypes.ThreadStatus) bool { return s.ID == id })
}

// get gives Todo for a session with no status, or with one that is gone.
func (all Statuses) get(id string) apitypes.ThreadStatus {
	if i := all.index(id); i >= 0 {
		return all[i]
	}
	return builtIn[0]
}

func (all Statuses) check(ids ...string) error {
	for _, id := range ids {
		if all.index(id) < 0 {
			return invalid("no status %.100q: this workspace has %s", id,
				strings.Join(page.Map(all, func(s apitypes.ThreadStatus) string { return s.ID }), ", "))
		}
	}
	return nil
}

func (all Statuses) ids(keep func(apitypes.ThreadStatus) bool) (ids []string) {
	for _, s := range all {
		if keep(s) {
			ids = append(ids, s.ID)
		}
	}
	return ids
}

// Statuses reads a workspace's.
func (in *Inbox) Statuses(ctx context.Context, workspace string) (Statuses, error) {
	own, err := definitions[apitypes.ThreadStatus](ctx, in, workspace, "status")
	all := append(slices.Clone(builtIn), own...)
	slices.SortStableFunc(all, func(a, b apitypes.ThreadStatus) int { return strings.Compare(b.Category, a.Category) })
	return all, err
}

// SaveStatus adds a status, or changes one that is not built in.
func (in *Inbox) SaveStatus(
	ctx context.Context, workspace, id string, style apitypes.StatusStyle,
) (apitypes.ThreadStatus, error) {
	if builtIn.index(id) >= 0 {
		return apitypes.ThreadStatus{}, invalid("the status %s is built in", id)
	}
	status := apitypes.ThreadStatus{ID: id, StatusStyle: style}
	return status, in.define(ctx, workspace, "status", id, status)
}

// DeleteStatus leaves the status's sessions in their state: as Todo if it was open, else as Done.
// The views that select by it follow them.
func (in *Inbox) DeleteStatus(ctx context.Context, workspace, id string) (apitypes.ThreadStatus, error) {
	all, err := in.Statuses(ctx, workspace)
	if err != nil {
		return apitypes.ThreadStatus{}, err
	}
	status, fallback := all.get(id), Todo
	switch {
	case status.ID != id:
		return status, fmt.Errorf("the status %.100q is %w", id, ErrNotFound)
	case status.BuiltIn:
		return status, invalid("the status %s is built in", id)
	case status.Category == Closed:
		fallback = Done
	}
	err = in.Store.Conn().Exec(ctx, `INSERT INTO marks (workspace, session, field, value, unit_key, written)
		SELECT workspace, session, field, ?, unit_key, written + 1 FROM marks FINAL WHERE workspace = ? AND field = 'status' AND value = ?`, fallback, workspace, id)
	if err != nil {
		return status, err
	}
	if err := in.replaceInViews(ctx, workspace, id, fallback); err != nil {
		return status, err
	}
	return status, in.define(ctx, workspace, "status", id, nil)
}
