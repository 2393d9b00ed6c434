package cli

import (
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/client/tools"
)

// display prints an answer as it comes.
type display struct {
	*asker
	// printed is the part of the current reply that is out.
	printed string
}

func (a *asker) show() *display { return &display{asker: a} }

// plain keeps a model's text from steering the terminal.
func plain(text string) string {
	return strings.Join(page.Map(strings.Split(text, "\n"), Plain), "\n")
}

func (d *display) draft(text string) {
	text = strings.TrimLeft(text, " \n")
	if added, goesOn := strings.CutPrefix(text, d.printed); goesOn && !d.Client.JSON {
		_, _ = io.WriteString(d.Out, plain(added))
		d.printed = text
	}
}

func (d *display) endLine() {
	if d.printed != "" && !strings.HasSuffix(d.printed, "\n") {
		fmt.Fprintln(d.Out)
	}
	d.printed = ""
}

var link = regexp.MustCompile(`\[([^\[\]\n]*)\]\((/(?:traces|sessions|records)/[^()\s]+)\)`)

func (d *display) message(m transcript.Message) {
	switch {
	case d.Client.JSON:
		_ = transcript.Append(d.Out, m) // nobody is left to tell
	case m.Role == transcript.Tool:
		fmt.Fprintln(d.Notes, Plain("  · "+m.Tool+" "+tools.Clip(m.Arguments, 100)+" "+tools.Clip(m.Error, 100)))
	case m.Role == transcript.Assistant:
		// The stored text differs from the streamed one where a citation was put right.
		if d.draft(m.Text); strings.TrimSpace(d.printed) != m.Text {
			d.endLine()
			fmt.Fprintln(d.Notes, "  · with its citations checked:")
			d.draft(m.Text)
		}
		d.endLine()
		d.sources(m.Text)
	}
}

// sources gives each citation's address in full, so that a terminal can open it.
func (d *display) sources(text string) {
	listed := map[string]bool{}
	for _, cited := range link.FindAllStringSubmatch(text, -1) {
		target, err := url.Parse(cited[2])
		if err != nil || listed[cited[2]] {
			continue
		}
		if len(listed) == 0 {
			fmt.Fprintln(d.Out)
		}
		listed[cited[2]] = true
		query := target.Query()
		query.Set("workspace", d.workspace)
		fmt.Fprintln(d.Out, Plain(fmt.Sprintf("  %s: %s%s?%s", cited[1], d.Client.Address(), target.EscapedPath(), query.Encode())))
	}
}

// replay prints a talk so far.
func (d *display) replay(messages []transcript.Message) {
	for _, m := range messages {
		if m.Role == transcript.User && !d.Client.JSON {
			fmt.Fprintf(d.Out, "\n> %s\n", plain(m.Text))
		}
		d.message(m)
	}
}
