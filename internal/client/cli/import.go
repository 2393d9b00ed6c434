package cli

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/importer"
)

// ImportPlan says what an import would send, and where to.
func ImportPlan(w io.Writer, found []importer.File, follows []string, to apiclient.Options) {
	const listed = 20
	fmt.Fprintf(w, "Files:     %d, %s, with their prompts, replies and tool output\n",
		len(found), megabytes(sizeOf(found)))
	for _, file := range found[:min(len(found), listed)] {
		fmt.Fprintln(w, " ", printable(file.Path))
	}
	for folder, count := range foldersOf(found[min(len(found), listed):]) {
		fmt.Fprintf(w, "  and %d more in %s\n", count, printable(folder))
	}
	if len(follows) > 0 {
		fmt.Fprintln(w, "  and whatever is added to", printable(strings.Join(follows, ", ")))
	}
	fmt.Fprintln(w, "Server:   ", redacted(to.Address()))
	name := cmp.Or(to.Workspace, workspace.Default)
	if key := strings.TrimSpace(to.Key); key != "" && to.Workspace == "" {
		name = "that of the key which ends in " + key[len(key)-min(4, len(key)/4):]
	}
	fmt.Fprintln(w, "Workspace:", name)
}

// foldersOf counts files by their folders, which it shortens until there are few.
func foldersOf(files []importer.File) iter.Seq2[string, int] {
	const few = 10
	counts := map[string]int{}
	for depth := 32; depth == 32 || len(counts) > few && depth > 0; depth-- {
		clear(counts)
		for _, file := range files {
			parts := strings.SplitAfter(filepath.Dir(file.Path), string(filepath.Separator))
			counts[filepath.Join(parts[:min(depth, len(parts))]...)]++
		}
	}
	return func(yield func(string, int) bool) {
		for _, folder := range slices.Sorted(maps.Keys(counts)) {
			if !yield(folder, counts[folder]) {
				return
			}
		}
	}
}

// redacted leaves the password out of an address.
func redacted(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return printable(address)
	}
	return parsed.Redacted()
}

func sizeOf(files []importer.File) (size int64) {
	for _, file := range files {
		size += file.Size()
	}
	return size
}

func megabytes(n int64) string { return fmt.Sprintf("%.1f MB", float64(n)/1e6) }

// ImportProgress shows how far an import has come: on a terminal in one line, and else in a line now and then.
type ImportProgress struct {
	out      io.Writer
	terminal bool
	files    int
	bytes    int64
	next     time.Time
	shown    bool
}

// NewImportProgress starts the clock.
func NewImportProgress(out io.Writer, terminal bool, found []importer.File) *ImportProgress {
	p := &ImportProgress{out: out, terminal: terminal, files: len(found), bytes: sizeOf(found)}
	p.wait()
	return p
}

func (p *ImportProgress) wait() {
	p.next = time.Now().Add(5 * time.Second)
	if p.terminal {
		p.next = time.Now().Add(100 * time.Millisecond)
	}
}

// Show may be called as often as anyone likes.
func (p *ImportProgress) Show(r importer.Result) {
	if time.Now().Before(p.next) {
		return
	}
	p.wait()
	p.Clear()
	read := megabytes(r.Bytes)
	if r.Bytes <= p.bytes && p.bytes > 0 {
		read = fmt.Sprintf("%d%% of %s", r.Bytes*100/p.bytes, megabytes(p.bytes))
	}
	fmt.Fprintf(p.out, "%s, file %d of %d, sessions: %d", read, r.Files, p.files, r.Sessions)
	p.shown = p.terminal
	if !p.terminal {
		fmt.Fprintln(p.out)
	}
}

// Problem prints one above the line of progress.
func (p *ImportProgress) Problem(problem string) {
	p.Clear()
	fmt.Fprintln(p.out, printable(problem))
}

// Clear takes the line of progress away.
func (p *ImportProgress) Clear() {
	if p.shown {
		fmt.Fprint(p.out, "\r\x1b[K")
	}
	p.shown = false
}

// Imported sums up an import.
func Imported(w io.Writer, r importer.Result, to apiclient.Options) {
	for _, path := range r.PassedOver {
		fmt.Fprintln(w, "Passed over, as it is of another format:", printable(path))
	}
	if more := r.Failures - len(r.Problems); more > 0 {
		fmt.Fprintf(w, "%d more records were left out.\n", more)
	}
	fmt.Fprintf(w, "Sessions imported: %d, events: %d, files: %d (%s)\n",
		r.Sessions, r.Events, r.Files, megabytes(r.Bytes))
	if r.Sessions == 0 || r.Events == 0 {
		return
	}
	query := url.Values{"state": {"all"}}
	if to.Workspace != "" {
		query.Set("workspace", to.Workspace)
	}
	fmt.Fprintf(w, "Past sessions start out archived. See them with `synapsee sessions`, or at %s/sessions?%s\n",
		redacted(to.Address()), query.Encode())
}
