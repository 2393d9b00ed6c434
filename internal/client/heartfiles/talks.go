// Package heartfiles reads and writes the files that Heart and `synapsee ask` share: saved talks and skills.
package heartfiles

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/transcript"
)

const extension = ".jsonl"

// TalkFolder holds talks as files, each NAME.jsonl in the format of an export.
type TalkFolder string

// Save replaces a talk's file in one step, and gives its path.
func (f TalkFolder) Save(summary apitypes.Session, messages []transcript.Message) (path string, err error) {
	if !transcript.IsTalkID(summary.ID) || filepath.Base(summary.Name) != summary.Name {
		return "", fmt.Errorf("%.80q is not a talk", summary.Name)
	}
	path = filepath.Join(string(f), summary.Name+extension)
	if id := idIn(path); id != "" && id != summary.ID { // names are unique only within a workspace
		path = filepath.Join(string(f), summary.Name+"."+summary.ID+extension)
	}
	var content bytes.Buffer
	if err := errors.Join(transcript.Write(&content, summary, messages...), os.MkdirAll(string(f), 0o700)); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(string(f), ".saving-*")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	_, err = content.WriteTo(file)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return "", err
	}
	return path, os.Rename(file.Name(), path)
}

// NewestTalk gives the path of the file with a talk's name that was written last, if any.
func NewestTalk(name string, folders ...TalkFolder) (path string) {
	var latest time.Time
	for _, f := range folders {
		files, _ := os.ReadDir(string(f)) // it need not exist
		for _, file := range files {
			info, err := file.Info()
			if err == nil && strings.HasPrefix(file.Name(), name+".") && filepath.Ext(file.Name()) == extension &&
				info.ModTime().After(latest) {
				path, latest = filepath.Join(string(f), file.Name()), info.ModTime()
			}
		}
	}
	return path
}

// Prune removes the files of the talks that are not among those that exist.
// It lists the files first, and so spares new ones.
func (f TalkFolder) Prune(existing func() (map[string]bool, error)) error {
	files, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	exists, err := existing()
	if err != nil {
		return err
	}
	for _, file := range files {
		path := filepath.Join(string(f), file.Name())
		if id := idIn(path); transcript.IsTalkID(id) && !exists[id] {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}

func idIn(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	var header struct{ ID string }
	_ = json.NewDecoder(file).Decode(&header) // what is no talk has no id
	return header.ID
}
