package heart

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes/transcript"
)

func (h *Heart) accept(asker Asker, q transcript.Question) (m transcript.Message, err error) {
	m = transcript.Message{
		Role: transcript.User, Time: time.Now().UTC(), User: asker.Name, Text: strings.TrimSpace(q.Text),
		Files: q.Files, Instructions: q.Instructions,
	}
	size := 0
	for _, file := range m.Files {
		size += len(file.Name) + len(file.Text)
		if strings.ContainsRune(file.Text, 0) {
			return m, fmt.Errorf("%w: %s is not a text file", ErrInvalid, file.Name)
		}
	}
	switch {
	case m.Text == "":
		return m, fmt.Errorf("%w: the question is empty", ErrInvalid)
	case size > transcript.MaxAttached:
		return m, fmt.Errorf("%w: the attached files have more than %d MiB in all", ErrInvalid,
			transcript.MaxAttached>>20)
	case m.Instructions == "":
		m.Instructions, err = h.instructionsFor(m.Text)
	}
	if size, most := count(m.Text, m.Instructions), windowOf(h.Model).question; size > most {
		return m, fmt.Errorf("%w: the question has about %d tokens and may have %d, so attach the long part as a file",
			ErrInvalid, size, most)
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
		*text = h.Masker.Text(*text)
	}
	return m
}
