package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/base/page"
)

// marks is a session's triage, but for its status, in a few words.
func marks(t apitypes.Triage) string {
	words := page.Map(t.Labels, func(label string) string { return "#" + label })
	if t.Assignee != "" {
		words = append(words, "@"+t.Assignee)
	}
	if t.Flagged {
		words = append(words, "flagged")
	}
	if t.Archived {
		words = append(words, "archived")
	}
	return strings.Join(words, " ")
}

// Statuses prints a workspace's statuses.
func Statuses(w io.Writer, o apitypes.InboxOverview) {
	t := newTable(w, "ID", "CATEGORY", "COLOR", "NAME")
	for _, s := range o.Statuses {
		t.Row(s.ID, s.Category, s.Color, s.Icon+" "+s.Name)
	}
	t.Flush()
}

// Views prints a workspace's saved views.
func Views(w io.Writer, o apitypes.InboxOverview) {
	printList(w, o.Views, "No view is saved.", []any{"ID", "NAME", "FILTERS"}, func(v apitypes.SavedView) []any {
		return []any{v.ID, v.Name, v.Query}
	})
}

// Reopened is a session with its messages and notes.
type Reopened struct {
	Header   transcript.Header    `json:"summary"`
	Messages []transcript.Message `json:"messages"`
	Notes    []apitypes.Note      `json:"notes"`
	transcript.Reopened
}

// Print adds what the messages tell of files and resuming, and prints it all.
func (t Reopened) Print(w io.Writer, asJSON bool) error {
	t.Reopened = transcript.Reopen(t.Header.Runtime, t.Header.ID, t.Header.Placeholder, t.Messages)
	if asJSON {
		return json.NewEncoder(w).Encode(t)
	}
	block := func(title string, texts ...string) {
		fmt.Fprintf(w, "\n%s\n", printable(strings.Join(strings.Fields(title), " ")))
		for _, text := range texts {
			for line := range strings.Lines(text) {
				fmt.Fprintf(w, "  %s\n", printable(strings.TrimRight(line, "\r\n")))
			}
		}
	}
	fmt.Fprintln(w, printable(strings.Join([]string{t.Header.Name, t.Header.Status, marks(t.Header.Triage)}, "  ")))
	for _, m := range t.Messages {
		if m.Redacted {
			m.Text = cmp.Or(m.Text, "(left out by the runtime)")
		}
		title := fmt.Sprintf("[%s] %s %s %s", m.Agent, m.Role, m.Tool, m.To)
		if m.Failed {
			title += " (failed)"
		}
		block(title, m.Text, m.Arguments, m.Result, m.Error)
	}
	for _, file := range t.Files {
		block("File "+file.Path,
			strings.Join(page.Map(file.Uses, func(u transcript.FileUse) string { return u.Action }), ", "))
	}
	for _, note := range t.Notes {
		block("Note "+formatTime(note.Created)+" "+note.Author, note.Text)
	}
	if t.ResumeCommand != "" {
		block("To resume it, in the folder where it ran:", t.ResumeCommand)
	}
	return nil
}
