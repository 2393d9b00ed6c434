package export

import (
	"archive/zip"
	"bufio"
	"encoding/json"
	"io"
	"time"

	"github.com/klauspost/compress/flate"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
)

// archive is a ZIP archive that is written one file after another, and lists them for the manifest.
type archive struct {
	zip   *zip.Writer
	files []*file
}

// file is one of an archive. It takes writes until the next is created.
type file struct {
	apitypes.ExportFile
	to io.Writer
}

func (f *file) Write(b []byte) (int, error) {
	f.Bytes += int64(len(b))
	return f.to.Write(b)
}

func newArchive(to io.Writer) *archive {
	a := &archive{zip: zip.NewWriter(bufio.NewWriterSize(to, 64<<10))} // zip uses this buffer as its own
	packer, _ := flate.NewWriter(nil, flate.BestSpeed)                 // the level is valid
	a.zip.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		packer.Reset(w)
		return packer, nil
	})
	return a
}

// create starts a file. The method is zip.Deflate, or zip.Store for one that is compressed already.
func (a *archive) create(name string, method uint16) (*file, error) {
	header := &zip.FileHeader{Name: name, Method: method, Modified: time.Now()}
	header.SetMode(0o600)
	to, err := a.zip.CreateHeader(header)
	f := &file{apitypes.ExportFile{Name: name}, to}
	a.files = append(a.files, f)
	return f, err
}

// close adds the manifest and the archive's directory.
func (a *archive) close(manifest apitypes.ExportManifest) error {
	manifest.Files = page.NotNil(page.Map(a.files, func(f *file) apitypes.ExportFile { return f.ExportFile }))
	f, err := a.create(apitypes.ExportManifestName, zip.Deflate)
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(f)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(manifest); err != nil {
		return err
	}
	return a.zip.Close()
}
