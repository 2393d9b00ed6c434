package inbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sessions"
)

// Notes gives a session's, oldest first.
func (in *Inbox) Notes(ctx context.Context, workspace string, w *sessions.Whole) (notes []apitypes.Note, err error) {
	current, err := in.marksOf(ctx, workspace, []*sessions.Whole{w})
	for at, m := range current[w.Session] {
		if at.field == fieldNote && m.value != "" {
			notes = append(notes, apitypes.Note{})
			err = cmp.Or(err, json.Unmarshal([]byte(m.body), &notes[len(notes)-1]))
		}
	}
	slices.SortFunc(notes, func(a, b apitypes.Note) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID))
	})
	return notes, err
}

// AddNote writes a note.
func (in *Inbox) AddNote(
	ctx context.Context, workspace string, w *sessions.Whole, author, text string,
) (apitypes.Note, error) {
	note := apitypes.Note{
		ID: strings.ToLower(rand.Text()[:12]), Author: author, Created: time.Now().UTC(),
		Text: strings.TrimSpace(text),
	}
	if note.Text == "" {
		return note, invalid("the note is empty")
	}
	body, err := json.Marshal(note)
	if err != nil {
		return note, err
	}
	m := markOn(w, fieldNote, note.ID, yes)
	m.body = string(body)
	return note, in.write(ctx, workspace, m)
}

// DeleteNote gives the note that it deleted.
func (in *Inbox) DeleteNote(
	ctx context.Context, workspace string, w *sessions.Whole, id string,
) (apitypes.Note, error) {
	notes, err := in.Notes(ctx, workspace, w)
	if err != nil {
		return apitypes.Note{}, err
	}
	i := slices.IndexFunc(notes, func(n apitypes.Note) bool { return n.ID == id })
	if i < 0 {
		return apitypes.Note{}, fmt.Errorf("the note %.100q is %w", id, ErrNotFound)
	}
	return notes[i], in.write(ctx, workspace, markOn(w, fieldNote, id, ""))
}
