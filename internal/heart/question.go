package heart

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/transcript"
)

// Question is what a user asks.
type Question struct {
	Talk         string            `json:"talk,omitempty" maxLength:"200" doc:"The id or name of the talk to go on with. Without one, a talk begins."`
	Text         string            `json:"text" minLength:"1" maxLength:"100000" doc:"If it starts with /NAME, it invokes that skill."`
	Files        []transcript.File `json:"files,omitempty" maxItems:"10"`
	Instructions string            `json:"instructions,omitempty" maxLength:"100000" doc:"Those of a skill of the caller's own, in place of the server's."`
}

func (h *Heart) accept(asker Asker, q Question) (m transcript.Message, err error) {
	m = transcript.Message{Role: transcript.User, Time: time.Now().UTC(), User: asker.Name, Text: strings.TrimSpace(q.Text), Files: q.Files, Instructions: q.Instructions}
	size := 0
	for _, file := range m.Files {
		if size += len(file.Name) + len(file.Text); strings.ContainsRune(file.Text, 0) {
			return m, fmt.Errorf("%w: %s is not a text file", ErrInvalid, file.Name)
		}
	}
	switch {
	case m.Text == "":
		return m, fmt.Errorf("%w: the question is empty", ErrInvalid)
	case size > MaxAttached:
		return m, fmt.Errorf("%w: the attached files have more than %d MiB in all", ErrInvalid, MaxAttached>>20)
	case m.Instructions == "":
		m.Instructions, err = h.instructionsFor(m.Text)
	}
	if size, most := count(m.Text, m.Instructions), windowOf(h.Model).question; size > most {
		return m, fmt.Errorf("%w: the question has about %d tokens and may have %d, so attach the long part as a file", ErrInvalid, size, most)
	}
	return h.masked(m), err
}

// masked keeps credentials that a user pasted from the store and the model, as the pipeline does for telemetry.
func (h *Heart) masked(m transcript.Message) transcript.Message {
	m.Files = slices.Clone(m.Files)
	texts := []*string{&m.Text, &m.Instructions}
	for i := range m.Files {
		texts = append(texts, &m.Files[i].Text)
	}
	for _, text := range texts {
		masked, _ := h.Masker.Mask("", []byte(*text))
		*text = string(masked)
	}
	return m
}
