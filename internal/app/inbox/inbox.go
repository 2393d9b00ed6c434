// Package inbox keeps what people make of sessions: statuses, labels, flags, notes and assignees.
//
// None of it is derived, so it outlasts every rebuild. Each field, label and note of a session is a row of its own,
// so changes of different things never overwrite each other, whichever processes make them.
//
// A session is observed, or is a talk with Heart. To make a talk one:
//
//  1. Call session.Reader.SaveTalk when it begins and after each answer, with an id of your own. It gives the readable
//
// name.
//
//	   From then on the talk is listed, found, triaged and deleted like any session, with the kind "talk".
//	2. Keep its messages in a table with the columns workspace and session, which deletion then empties.
//	3. Give them as transcript.Message in the API server's messagesOf, from which the export and its files come.
//
// Telemetry that names the talk's id as its session adds figures and traces to the same session.
package inbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sessions"
)

var (
	// ErrInvalid says that a request cannot be carried out as it stands.
	ErrInvalid = errors.New("invalid")
	// ErrNotFound says that the workspace has no such status, view, note or change.
	ErrNotFound = errors.New("not found in this workspace")
)

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: "+format, append([]any{ErrInvalid}, args...)...)
}

// Inbox is safe for concurrent use.
type Inbox struct {
	*sessions.Reader
	// inherited holds for each workspace the time up to which retracted sessions have been dealt with.
	inherited sync.Map
}

// New also makes the reader's summaries show their triage. It reaches no store.
func New(sessions *sessions.Reader) *Inbox {
	in := &Inbox{Reader: sessions}
	sessions.Triage = in.triage
	return in
}

// triage is on the way of every read of a session, so it asks for the workspace's own statuses only if a session has
// one.
func (in *Inbox) triage(
	ctx context.Context, workspace string, selected []*sessions.Whole,
) (map[string]apitypes.Triage, error) {
	marks, err := in.marksOf(ctx, workspace, selected)
	statuses := builtIn
	if err == nil && slices.ContainsFunc(selected, func(w *sessions.Whole) bool {
		return builtIn.index(cmp.Or(marks[w.Session].value(fieldStatus), Todo)) < 0
	}) {
		statuses, err = in.Statuses(ctx, workspace)
	}
	triage := make(map[string]apitypes.Triage, len(selected))
	for _, w := range selected {
		triage[w.Session] = marks[w.Session].triage(statuses)
	}
	return triage, err
}

// current reads the workspace's statuses, and the marks of some sessions.
func (in *Inbox) current(
	ctx context.Context, workspace string, selected []*sessions.Whole,
) (Statuses, map[string]marks, error) {
	if len(selected) == 0 {
		return nil, nil, nil
	}
	statuses, err := in.Statuses(ctx, workspace)
	if err != nil {
		return nil, nil, err
	}
	found, err := in.marksOf(ctx, workspace, selected)
	return statuses, found, err
}

func (m marks) triage(statuses Statuses) apitypes.Triage {
	status := statuses.get(m.value(fieldStatus))
	t := apitypes.Triage{
		Status: status.ID, Archived: status.Category == Closed || m.value(fieldArchived) != "", Labels: []string{},
		Flagged: m.value(fieldFlagged) != "", Assignee: m.value(fieldAssignee),
	}
	for at, mark := range m {
		if mark.value != "" && at.field == fieldLabel {
			t.Labels = append(t.Labels, at.item)
		} else if mark.value != "" && at.field == fieldNote {
			t.Notes++
		}
	}
	slices.Sort(t.Labels)
	return t
}
