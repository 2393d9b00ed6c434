package cli

import (
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/client/citation"
	"github.com/synapsee/synapsee/internal/client/tools"
)

// display prints an answer as it comes.
type display struct {
	*asker
	// dashboard matches the start of the server's addresses.
	dashboard *regexp.Regexp
	// printed is the part of the current reply that is out.
	printed string
}

func (a *asker) show() *display {
	_, address, _ := strings.Cut(a.Client.Address(), "://")
	host, _, _ := strings.Cut(address, "/")
	const loopback = `(?:localhost|127\.0\.0\.1)`
	hosts := strings.NewReplacer("localhost", loopback, `127\.0\.0\.1`, loopback).Replace(regexp.QuoteMeta(host))
	return &display{asker: a, dashboard: regexp.MustCompile(`(?i)https?://` + hosts + `/`)}
}

// unfinishedAddress is the end of a draft that may yet become the start of an address.
var unfinishedAddress = regexp.MustCompile(`(?i)h(t(t(p(s?(:(/(/[^\s/]*)?)?)?)?)?)?)?$`)

// printableLines is printable for a text of several lines.
func printableLines(text string) string {
	return strings.Join(page.Map(strings.Split(text, "\n"), printable), "\n")
}

// unlink cuts the dashboard's addresses down to paths. A terminal would open them, and only sources are checked.
func (d *display) unlink(text string) string { return d.dashboard.ReplaceAllLiteralString(text, "/") }

func (d *display) draft(text string) {
	d.print(d.unlink(unfinishedAddress.ReplaceAllLiteralString(text, "")))
}

// print goes on with the current reply, if text starts as that did.
func (d *display) print(text string) {
	text = strings.TrimLeft(text, " \n")
	if added, goesOn := strings.CutPrefix(text, d.printed); goesOn && !d.Client.JSON {
		_, _ = io.WriteString(d.Out, printableLines(added))
		d.printed = text
	}
}

func (d *display) endLine() {
	if d.printed != "" && !strings.HasSuffix(d.printed, "\n") {
		fmt.Fprintln(d.Out)
	}
	d.printed = ""
}

func (d *display) message(m transcript.Message) {
	switch {
	case d.Client.JSON:
		_ = transcript.Append(d.Out, m) // nobody is left to tell
	case m.Role == transcript.Tool:
		fmt.Fprintln(d.Notes, printable("  · "+m.Tool+" "+tools.Clip(m.Arguments, 100)+" "+tools.Clip(m.Error, 100)))
	case m.Role == transcript.Assistant:
		// The stored text differs from the streamed one where a citation was put right.
		text := d.unlink(m.Text)
		d.print(text)
		if strings.TrimSpace(d.printed) != text {
			d.endLine()
			fmt.Fprintln(d.Notes, "  · with its citations checked:")
			d.print(text)
		}
		d.endLine()
		d.sources(m.Text)
	}
}

// sources gives each citation's address in full, so that a terminal can open it.
func (d *display) sources(text string) {
	for i, link := range citation.Links(text) {
		if i == 0 {
			fmt.Fprintln(d.Out)
		}
		path, query, _ := strings.Cut(link.Page(), "?")
		query = strings.TrimPrefix(query+"&workspace="+url.QueryEscape(d.workspace), "&")
		fmt.Fprintln(d.Out,
			printable(fmt.Sprintf("  %s: %s%s?%s", d.unlink(link.Label), d.Client.Address(), path, query)))
	}
}

// replay prints a talk so far.
func (d *display) replay(messages []transcript.Message) {
	for _, m := range messages {
		if m.Role == transcript.User && !d.Client.JSON {
			fmt.Fprintf(d.Out, "\n> %s\n", printableLines(m.Text))
		}
		d.message(m)
	}
}
