package inbox

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"golang.org/x/text/unicode/norm"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sessions"
)

const maxLabel = 100

// tidy makes texts that look the same be the same.
func tidy(text string) string { return norm.NFC.String(strings.Join(strings.Fields(text), " ")) }

func presence(is bool) string {
	if is {
		return yes
	}
	return ""
}

// valuesOf gives what the change writes to every session.
func valuesOf(c apitypes.Change, statuses Statuses) (map[slot]string, error) {
	values := map[slot]string{}
	if c.Status != "" {
		if err := statuses.check(c.Status); err != nil {
			return nil, err
		}
		if c.Archived != nil && !*c.Archived && statuses.get(c.Status).Category == Closed {
			return nil, invalid("the status %s is closed, which archives a session, and archived is false", c.Status)
		}
		values[slot{field: fieldStatus}] = c.Status
	}
	for i, label := range slices.Concat(c.AddLabels, c.RemoveLabels) {
		at, value := slot{fieldLabel, tidy(label)}, presence(i < len(c.AddLabels))
		if at.item == "" || utf8.RuneCountInString(at.item) > maxLabel || strings.ContainsFunc(at.item, unicode.IsControl) {
			return nil, invalid("a label has 1 to %d characters and no control characters, unlike %.120q", maxLabel, label)
		}
		if other, twice := values[at]; twice && other != value {
			return nil, invalid("the label %q is both added and removed", at.item)
		}
		values[at] = value
	}
	for field, is := range map[string]*bool{fieldFlagged: c.Flagged, fieldArchived: c.Archived} {
		if is != nil {
			values[slot{field: field}] = presence(*is)
		}
	}
	if c.Assignee != nil {
		values[slot{field: fieldAssignee}] = tidy(*c.Assignee)
	}
	return values, nil
}

// Apply changes all the sessions or none, and gives the id by which Undo takes that back.
func (in *Inbox) Apply(
	ctx context.Context, workspace string, selected []*sessions.Whole, change apitypes.Change,
) (undo string, err error) {
	statuses, current, err := in.current(ctx, workspace, selected)
	if err != nil {
		return "", err
	}
	values, err := valuesOf(change, statuses)
	if err != nil {
		return "", err
	}
	id := rand.Uint64() | 1
	var written []mark
	var before [][]any
	set := func(w *sessions.Whole, at slot, value string) {
		m, was := markOn(w, at.field, at.item, value), current[w.Session][at]
		m.change = id
		written, before = append(written, m), append(before, []any{
			workspace, id, w.Session, at.field, at.item, was.value, was.change,
		})
	}
	reopens := change.Archived != nil && !*change.Archived && change.Status == ""
	for _, w := range selected {
		for at, value := range values {
			set(w, at, value)
		}
		if reopens && statuses.get(current[w.Session].value(fieldStatus)).Category == Closed {
			set(w, slot{field: fieldStatus}, Todo)
		}
	}
	if err := in.Store.InsertRows(ctx, "marks_before (workspace, undoes, session, field, item, value, change)",
		before...); err != nil {
		return "", err
	}
	return strconv.FormatUint(id, 16), in.write(ctx, workspace, written...)
}

// Undo takes back a change of the last week. It is safe to repeat.
func (in *Inbox) Undo(ctx context.Context, workspace, undo string) (apitypes.Undone, error) {
	id, _ := strconv.ParseUint(undo, 16, 64) // no change has the id 0
	var before []mark
	var ids []string
	err := in.Store.Each(ctx,
		"SELECT session, field, item, value, change FROM marks_before WHERE workspace = ? AND undoes = ?",
		[]any{workspace, id}, func(rows driver.Rows) error {
			var m mark
			err := rows.Scan(&m.session, &m.field, &m.item, &m.value, &m.change)
			before, ids = append(before, m), append(ids, m.session)
			return err
		})
	if err != nil {
		return apitypes.Undone{}, err
	}
	if len(before) == 0 {
		return apitypes.Undone{}, fmt.Errorf("the change %.100q is %w, or is over a week old", undo, ErrNotFound)
	}
	slices.Sort(ids)
	found, err := in.FindAll(ctx, workspace, slices.Compact(ids)...)
	if err != nil {
		return apitypes.Undone{}, err
	}
	current, err := in.marksOf(ctx, workspace, Distinct(found))
	if err != nil {
		return apitypes.Undone{}, err
	}
	var restored []mark
	selected := map[string]bool{}
	for _, m := range before {
		if w := found[m.session]; w != nil && current[w.Session][m.slot].change == id {
			// It follows the change directly, so that it loses to a write that was made just now.
			m.session, m.anchor, m.written = w.Session, w.Anchor(), current[w.Session][m.slot].written+1
			restored, selected[w.Session] = append(restored, m), true
		}
	}
	return apitypes.Undone{Restored: len(selected)}, in.backdate(ctx, workspace, restored...)
}

// Distinct gives each session once, however many ids and names led to it.
func Distinct(found map[string]*sessions.Whole) (selected []*sessions.Whole) {
	seen := map[string]bool{}
	for _, w := range found {
		if !seen[w.Session] {
			seen[w.Session], selected = true, append(selected, w)
		}
	}
	return selected
}
