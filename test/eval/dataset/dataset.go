// Package dataset reads public sets of labelled agent runs, and writes each run as telemetry.
//
// Labels are kept beside the telemetry, never in it.
package dataset

import (
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/synapsee/synapsee/internal/testkit/script"
)

// Run is one labelled run. Its spans are marked with the 0-based index of the entry that each shows.
type Run struct {
	Name string
	// Task is the id of the task, which several runs may share.
	Task      string
	Telemetry func() *script.Session
	Failed    bool
	// Agent and Step are the labelled fault, where Step is not negative.
	Agent string
	Step  int
}

// HeldBack tells whether a run is in the half that rules are not developed on.
func (r Run) HeldBack() bool { return sha256.Sum256([]byte(r.Task))[31]%2 == 1 }

// files lists the JSON files of a folder, gzipped or not, whose names start with a prefix.
func files(dir, prefix string) (paths []string) {
	entries, _ := os.ReadDir(dir) // a set that is not there has no runs
	for _, e := range entries {
		if name := e.Name(); strings.HasPrefix(name, prefix) && strings.HasSuffix(strings.TrimSuffix(name, ".gz"), ".json") {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

func readJSON(path string, into any) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var reader io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		reader, err = gzip.NewReader(file)
	}
	if err == nil {
		err = json.NewDecoder(reader).Decode(into)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// loose is a number or a string, as text.
type loose string

func (l *loose) UnmarshalJSON(text []byte) error {
	*l = loose(strings.Trim(string(text), `"`))
	return nil
}
