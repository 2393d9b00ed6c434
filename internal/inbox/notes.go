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

	"github.com/synapsee/synapsee/internal/session"
)

// Note is something that a person wrote on a thread.
type Note struct {
	ID      string    `json:"id"`
	Author  string    `json:"author" doc:"The key's or the user's name; empty without keys."`
	Created time.Time `json:"created"`
	Text    string    `json:"text"`
}

// Notes gives a thread's, oldest first.
func (in *Inbox) Notes(ctx context.Context, workspace string, w *session.Whole) (notes []Note, err error) {
	current, err := in.marksOf(ctx, workspace, []*session.Whole{w})
	for at, m := range current[w.Session] {
		if at.field == fieldNote && m.value != "" {
			notes = append(notes, Note{})
			err = cmp.Or(err, json.Unmarshal([]byte(m.body), &notes[len(notes)-1]))
		}
	}
	slices.SortFunc(notes, func(a, b Note) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID)) })
	return notes, err
}

// AddNote writes a note.
func (in *Inbox) AddNote(ctx context.Context, workspace string, w *session.Whole, author, text string) (Note, error) {
	note := Note{strings.ToLower(rand.Text()[:12]), author, time.Now().UTC(), strings.TrimSpace(text)}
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
func (in *Inbox) DeleteNote(ctx context.Context, workspace string, w *session.Whole, id string) (Note, error) {
	notes, err := in.Notes(ctx, workspace, w)
	if err != nil {
		return Note{}, err
	}
	i := slices.IndexFunc(notes, func(n Note) bool { return n.ID == id })
	if i < 0 {
		return Note{}, fmt.Errorf("the note %.100q is %w", id, ErrNotFound)
	}
	return notes[i], in.write(ctx, workspace, markOn(w, fieldNote, id, ""))
}
