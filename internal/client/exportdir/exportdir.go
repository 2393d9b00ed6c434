// Package exportdir keeps an export as a folder. No file shows there until all have come, and the manifest is the last.
package exportdir

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/flate"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/files"
)

// unfinished starts the name of the hidden folder in which an export is put together.
const unfinished = ".unfinished-export-"

// ErrCutShort says that an archive ended early.
var ErrCutShort = errors.New("the export was cut short")

// Save unpacks the archive that open gives into dir, which must be new or empty. After an error dir is as it was.
func Save(dir string, open func() (io.ReadCloser, error)) (manifest apitypes.ExportManifest, err error) {
	_, err = os.Stat(dir)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err := prepare(dir); err != nil {
		return manifest, err
	}
	// It lies within dir, since that may be a mount point or the working folder, which nothing can replace.
	work, err := os.MkdirTemp(dir, unfinished)
	if err != nil {
		return manifest, err
	}
	defer func() {
		_ = os.RemoveAll(work)
		if err != nil && isNew {
			_ = os.Remove(dir)
		}
	}()
	if err := download(work, open); err != nil {
		return manifest, err
	}
	manifest, err = Read(work)
	if err != nil {
		return manifest, err
	}
	return manifest, publish(work, dir, manifest)
}

// prepare makes dir, and refuses one that holds anything but what a killed export has left.
func prepare(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), unfinished) {
			return fmt.Errorf("%s is not empty: name a new folder, so that nothing mixes with the export", dir)
		}
	}
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
	}
	return err
}

func download(work string, open func() (io.ReadCloser, error)) error {
	body, err := open()
	if err != nil {
		return err
	}
	defer body.Close()
	spool, err := os.CreateTemp(work, "*.zip")
	if err != nil {
		return err
	}
	defer spool.Close()
	size, err := io.Copy(struct{ io.Writer }{spool}, body) // File.ReadFrom would report the body's errors as its own
	if _, isOwn := errors.AsType[*fs.PathError](err); isOwn {
		return err
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrCutShort, err)
	}
	archive, err := zip.NewReader(spool, size)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrCutShort, err)
	}
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
	for _, file := range archive.File {
		if err := unpack(file, work); err != nil {
			return fmt.Errorf("unpack %.200q: %w", file.Name, err)
		}
	}
	return nil
}

func unpack(file *zip.File, dir string) error {
	if !isPlainName(file.Name) {
		return errors.New("it is no file of an export")
	}
	from, err := file.Open()
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(filepath.Join(dir, file.Name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from) // this checks the file's CRC
	return cmp.Or(err, to.Sync(), to.Close())
}

func isPlainName(name string) bool { return filepath.IsLocal(name) && filepath.Base(name) == name }

// publish moves the manifest last.
func publish(work, dir string, manifest apitypes.ExportManifest) error {
	for _, file := range manifest.Files {
		if err := os.Rename(filepath.Join(work, file.Name), filepath.Join(dir, file.Name)); err != nil {
			return err
		}
	}
	return os.Rename(filepath.Join(work, apitypes.ExportManifestName), filepath.Join(dir, apitypes.ExportManifestName))
}

// errNoExport says that a path is not the folder of an export.
var errNoExport = errors.New("it has no manifest of an export")

// Read gives a folder's manifest, once it has found each of the files at its size.
func Read(dir string) (manifest apitypes.ExportManifest, err error) {
	err = files.ReadJSON(filepath.Join(dir, apitypes.ExportManifestName), &manifest)
	if err != nil || manifest.Kind != apitypes.ExportManifestKind {
		return manifest, errNoExport
	}
	for _, file := range manifest.Files {
		info, err := os.Stat(filepath.Join(dir, file.Name))
		if err != nil || !isPlainName(file.Name) || info.Size() != file.Bytes {
			return manifest, fmt.Errorf("%s is not a whole export: %.200q is missing, or has not its %d bytes",
				dir, file.Name, file.Bytes)
		}
	}
	return manifest, nil
}

// Sources checks that the exports among some paths are whole, and gives the source that each of their files came by.
func Sources(paths []string) (map[string]string, error) {
	sources := map[string]string{}
	for _, dir := range paths {
		manifest, err := Read(dir)
		if errors.Is(err, errNoExport) {
			continue
		}
		if err != nil {
			return nil, err
		}
		for _, file := range manifest.Files {
			sources[filepath.Join(dir, file.Name)] = file.Source
		}
	}
	return sources, nil
}
