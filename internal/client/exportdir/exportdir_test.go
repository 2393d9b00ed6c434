package exportdir_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/client/exportdir"
	"github.com/synapsee/synapsee/internal/testkit/must"
)

func archiveOf(name, content string) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	must.Get(must.Get(w.CreateHeader(&zip.FileHeader{Name: name})).Write([]byte(content)))
	must.Succeed(json.NewEncoder(must.Get(w.Create(apitypes.ExportManifestName))).Encode(apitypes.ExportManifest{
		Kind: apitypes.ExportManifestKind, Files: []apitypes.ExportFile{{Name: name, Bytes: int64(len(content))}},
	}))
	must.Succeed(w.Close())
	return archive.Bytes()
}

func save(dir string, body io.Reader) error {
	_, err := exportdir.Save(dir, func() (io.ReadCloser, error) { return io.NopCloser(body), nil })
	return err
}

func TestOnlyAWholeArchiveLeavesAnything(t *testing.T) {
	parent, whole := t.TempDir(), archiveOf("chat.jsonl", "hello\n")
	dir := filepath.Join(parent, "out")
	for size := range whole {
		if err := save(dir, bytes.NewReader(whole[:size])); !errors.Is(err, exportdir.ErrCutShort) {
			t.Fatalf("%d of %d bytes: %v", size, len(whole), err)
		}
	}
	for name, body := range map[string]io.Reader{
		"a broken connection": io.MultiReader(bytes.NewReader(whole), iotest.ErrReader(io.ErrUnexpectedEOF)),
		"a changed byte":      bytes.NewReader(bytes.Replace(whole, []byte("hello"), []byte("jello"), 1)),
		"a path":              bytes.NewReader(archiveOf("../../beside", "hello")),
	} {
		if save(dir, body) == nil {
			t.Errorf("an archive with %s was saved", name)
		}
	}
	if left := must.Get(os.ReadDir(parent)); len(left) > 0 {
		t.Fatalf("the failures left %v", left)
	}

	must.Succeed(os.MkdirAll(filepath.Join(dir, ".unfinished-export-1"), 0o700)) // of one that was killed
	must.Succeed(save(dir, bytes.NewReader(whole)))
	if files := must.Get(os.ReadDir(dir)); len(files) != 2 {
		t.Errorf("the folder has %v", files)
	}
	if err := save(dir, bytes.NewReader(whole)); err == nil || !strings.Contains(err.Error(), "not empty") {
		t.Errorf("a second export into the folder: %v", err)
	}
	must.Get(exportdir.Read(dir))
	must.Succeed(os.Truncate(filepath.Join(dir, "chat.jsonl"), 3))
	if _, err := exportdir.Read(dir); err == nil {
		t.Error("a copy that was cut short reads as whole")
	}
}
