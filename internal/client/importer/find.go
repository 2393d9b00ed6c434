package importer

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/synapsee/synapsee/parsers/imported"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// File is one to import.
type File struct {
	Path string
	// Info is nil for standard input.
	Info fs.FileInfo
	// named says that the user named it, and not a folder that it is in.
	named bool
	rank  int
}

func (f File) isRegular() bool { return f.Info != nil && f.Info.Mode().IsRegular() }

// Size is 0 if it is not known.
func (f File) Size() int64 {
	if !f.isRegular() {
		return 0
	}
	return f.Info.Size()
}

// Find gives the files of a format that some paths lead to, in the order in which to read them, and what it could not
// look into. Within a folder, it passes over what is hidden and follows no link to another folder.
func Find(format imported.Format, paths []string) (found []File, problems []error) {
	seen := map[string]bool{}
	add := func(path string, info fs.FileInfo, named bool) {
		rank, wanted := format.Rank(strings.TrimSuffix(strings.TrimSuffix(path, ".gz"), ".zst"))
		if (named || wanted && info.Mode().IsRegular()) && !seen[path] {
			seen[path], found = true, append(found, File{path, info, named, rank})
		}
	}
	for _, root := range paths {
		if root == Stdin {
			add(root, nil, true)
			continue
		}
		info, err := os.Stat(root)
		switch {
		case err != nil:
			problems = append(problems, err)
		case info.IsDir():
			problems = append(problems, walk(root, func(path string, info fs.FileInfo) { add(path, info, false) })...)
		default:
			add(filepath.Clean(root), info, true)
		}
	}
	modified := func(f File) time.Time {
		if f.named { // these stay in the order given
			return time.Time{}
		}
		return f.Info.ModTime()
	}
	slices.SortStableFunc(found, func(a, b File) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), modified(a).Compare(modified(b)))
	})
	return found, problems
}

func walk(folder string, visit func(string, fs.FileInfo)) (problems []error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		problems = append(problems, err)
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if entry.IsDir() {
			problems = append(problems, walk(path, visit)...)
			continue
		}
		info, err := os.Stat(path)
		if err == nil {
			visit(path, info)
		} else if !errors.Is(err, fs.ErrNotExist) { // the clients remove old files
			problems = append(problems, err)
		}
	}
	return problems
}
