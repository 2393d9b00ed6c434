package codeindex

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A sighting is a file that belongs in the index.
type sighting struct {
	path string
	info fs.FileInfo
}

type walker struct {
	root    *os.Root
	found   []sighting
	entries int
}

func (w *walker) full() bool { return w.entries > maxEntries }

// walk follows no symbolic link: what one points to is either found under its own name, or is outside.
// What cannot be read, or has just gone, is left out.
func (w *walker) walk(folder string, rules []ignoreRule) {
	entries, _ := os.ReadDir(filepath.Join(w.root.Name(), folder))
	if folder != "" && skipFolder(filepath.Base(folder), entries) {
		return
	}
	w.entries += len(entries)
	if slices.ContainsFunc(entries,
		func(e fs.DirEntry) bool { return e.Name() == ".gitignore" && e.Type().IsRegular() }) {
		text, _ := w.root.ReadFile(folder + ".gitignore")
		rules = slices.Concat(rules, parseIgnore(folder, string(text)))
	}
	for _, entry := range entries {
		path := folder + entry.Name()
		switch {
		case w.full():
			return
		case ignored(rules, path, entry.IsDir()):
		case entry.IsDir():
			w.walk(path+"/", rules)
		case entry.Type().IsRegular() && !skipFile(entry.Name()):
			if info, err := entry.Info(); err == nil && info.Size() <= maxFileBytes {
				w.found = append(w.found, sighting{path, info})
			}
		}
	}
}
