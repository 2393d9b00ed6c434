package inbox

import (
	"context"
	"errors"
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// Filter selects sessions. A zero field does not narrow.
type Filter struct {
	sessions.Filter
	// State is Open or Closed.
	State string
	// A session must have one of the Statuses, and all of the Labels.
	Statuses, Labels []string
	Flagged          *bool
	Assignee         string
	Assigned         *bool
	// Area and Severity select by the findings of a session's latest record.
	Area, Severity string
}

// Narrow gives the filter in terms that a sessions.Reader knows.
func (in *Inbox) Narrow(ctx context.Context, workspace string, filter Filter) (sessions.Filter, error) {
	if !filter.asksOfMarks() {
		return filter.narrowed(workspace, nil), nil
	}
	inherited := make(chan error, 1)
	go func() { inherited <- in.inheritRecent(ctx, workspace) }()
	statuses, err := in.Statuses(ctx, workspace)
	if err = errors.Join(err, <-inherited); err == nil {
		err = statuses.check(filter.Statuses...)
	}
	return filter.narrowed(workspace, statuses), err
}

func (f Filter) asksOfMarks() bool { return len(f.narrowed("", nil).Also) > len(f.Also) }

// marked selects the sessions that have, or lack, a mark in one of the fields that meets a condition.
func marked(workspace string, has bool, fields []string, condition string, args ...any) store.Condition {
	in := "IN"
	if !has {
		in = "NOT IN"
	}
	return store.Where("session_key "+in+
		" (SELECT session_key FROM marks FINAL WHERE workspace = ? AND field IN ? AND value != '' AND ("+condition+"))",
		append([]any{workspace, fields}, args...)...)
}

func (f Filter) narrowed(workspace string, statuses Statuses) sessions.Filter {
	narrowed := f.Filter
	add := func(has bool, field, condition string, args ...any) {
		narrowed.Also = append(narrowed.Also, marked(workspace, has, []string{field}, condition, args...))
	}
	if f.State != "" {
		closed := statuses.ids(func(s apitypes.ThreadStatus) bool { return s.Category == Closed })
		narrowed.Also = append(narrowed.Also, inState(workspace, f.State, closed))
	}
	if len(f.Statuses) > 0 {
		// A session without a status is Todo, so that is found by the lack of any other.
		has := !slices.Contains(f.Statuses, Todo)
		add(has, fieldStatus, "has(?, value)", statuses.ids(func(s apitypes.ThreadStatus) bool {
			return slices.Contains(f.Statuses, s.ID) == has
		}))
	}
	for _, label := range f.Labels {
		add(true, fieldLabel, "item = ?", tidy(label))
	}
	if f.Flagged != nil {
		add(*f.Flagged, fieldFlagged, "true")
	}
	if f.Assigned != nil {
		add(*f.Assigned, fieldAssignee, "true")
	}
	if f.Assignee != "" {
		add(true, fieldAssignee, "value = ?", tidy(f.Assignee))
	}
	if f.Area != "" || f.Severity != "" {
		narrowed.Lookups = append(narrowed.Lookups, withFinding(workspace, f.Area, f.Severity))
	}
	return narrowed
}
