package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/text"
)

// Export tells what an export has written to a folder, and what it lacks.
func Export(w io.Writer, dir string, m apitypes.ExportManifest) {
	var rows, bytes int64
	for _, file := range m.Files {
		rows, bytes = rows+file.Rows, bytes+file.Bytes
	}
	fmt.Fprintf(w, "Exported %s to %s (%s).\n", text.Counted(m.Sessions, "session"), dir, megabytes(bytes))
	if m.Format == apitypes.ExportOTLP {
		fmt.Fprintf(w, "%s in %s, which `synapsee send` takes.\n",
			text.Counted(rows, "event"), text.Counted(len(m.Files), "file"))
	} else {
		printList(w, m.Files, "", []any{"FILE", "ROWS"}, func(file apitypes.ExportFile) []any {
			return []any{file.Name, file.Rows}
		})
	}
	for _, gap := range m.Gaps {
		examples := strings.Join(gap.Examples[:min(3, len(gap.Examples))], ", ")
		fmt.Fprintf(w, "Not in full: %s whose %s (such as %s).\n",
			text.Counted(gap.Sessions, "session"), printable(gap.Reason), printable(examples))
	}
	for _, warning := range m.Warnings {
		fmt.Fprintln(w, printable(warning))
	}
}

// WithProgress shows on a terminal how much of a download has come, until it is closed.
func WithProgress(body io.ReadCloser, terminal io.Writer) io.ReadCloser {
	return &downloadProgress{body: body, terminal: terminal}
}

type downloadProgress struct {
	body     io.ReadCloser
	terminal io.Writer
	bytes    int64
	shown    time.Time
}

func (p *downloadProgress) Read(b []byte) (int, error) {
	n, err := p.body.Read(b)
	p.bytes += int64(n)
	if time.Since(p.shown) > 200*time.Millisecond {
		p.shown = time.Now()
		fmt.Fprintf(p.terminal, "\rReceived %s", megabytes(p.bytes))
	}
	return n, err
}

func (p *downloadProgress) Close() error {
	fmt.Fprint(p.terminal, "\r\x1b[K")
	return p.body.Close()
}
