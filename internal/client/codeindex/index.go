// Package codeindex finds code in a repository, by name, by text or from a task in plain words.
//
// Every answer is about the files as they are: a query first looks for what changed. Calls are matched
// to definitions by names and imports, without types. Nothing outside the repository is read.
package codeindex

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/synapsee/synapsee/internal/client/syntax"
)

// An Index is safe for concurrent use.
type Index struct {
	root     *os.Root
	excludes []ignoreRule

	mu      sync.Mutex
	known   map[string]entry
	current *Snapshot
}

// An entry remembers a file, also one that proved unreadable.
type entry struct {
	size     int64
	modified time.Time
	// settled says that the file was old enough, when read, for a later edit to show in its time.
	settled bool
	file    *file
}

// timeGrain is the coarsest that a file system keeps times.
const timeGrain = 2 * time.Second

// Open reads no code yet. excludes is further text in the form of a .gitignore at the top.
func Open(dir, excludes string) (*Index, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("open the repository: %w", err)
	}
	return &Index{root: root, excludes: parseIgnore("", excludes)}, nil
}

// Close lets go of the folder.
func (x *Index) Close() error { return x.root.Close() }

// A Snapshot is the repository at one moment. It never changes.
type Snapshot struct {
	// Partial says that the repository is past the limits, so some files are left out.
	Partial bool

	files  []*file
	byName map[string][]*symbol
}

// Snapshot brings the index up to date.
func (x *Index) Snapshot(ctx context.Context) (*Snapshot, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	w := walker{root: x.root}
	w.walk("", x.excludes)

	entries := make([]entry, len(w.found))
	var next, held atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 8) {
		workers.Go(func() {
			var parser syntax.Parser
			defer parser.Close()
			for i := next.Add(1) - 1; i < int64(len(entries)) && held.Load() <= maxTotalBytes &&
				ctx.Err() == nil; i = next.Add(1) - 1 {
				entries[i] = x.read(ctx, &parser, w.found[i])
				if entries[i].file != nil {
					held.Add(entries[i].size)
				}
			}
		})
	}
	workers.Wait()

	x.known = make(map[string]entry, len(entries))
	var files []*file
	for i, e := range entries {
		x.known[w.found[i].path] = e
		if e.file != nil {
			files = append(files, e.file)
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if x.current == nil || !slices.Equal(files, x.current.files) {
		x.current = newSnapshot(files, w.full() || held.Load() > maxTotalBytes)
	}
	return x.current, nil
}

func (x *Index) read(ctx context.Context, parser *syntax.Parser, s sighting) entry {
	old := x.known[s.path]
	if old.settled && old.size == s.info.Size() && old.modified.Equal(s.info.ModTime()) {
		return old
	}
	e := entry{size: s.info.Size(), modified: s.info.ModTime(), settled: time.Since(s.info.ModTime()).Abs() > timeGrain}
	f, err := x.root.Open(s.path)
	if err != nil {
		return entry{}
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, maxFileBytes))
	if err != nil {
		return entry{}
	}
	switch text, ok := readable(s.path, content); {
	case !ok:
	case old.file != nil && old.file.text == text:
		e.file = old.file
	default:
		e.file = newFile(s.path, text, parser.Outline(ctx, s.path, text))
	}
	return e
}

func newSnapshot(files []*file, partial bool) *Snapshot {
	s := &Snapshot{Partial: partial, files: files, byName: map[string][]*symbol{}}
	for _, f := range files {
		for _, sym := range f.symbols {
			if sym.Kind != Text {
				s.byName[sym.Name] = append(s.byName[sym.Name], sym)
			}
		}
	}
	return s
}
