package install

import (
	"archive/tar"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// npmPackage is one version of a package, and the files wanted from it.
type npmPackage struct {
	title     string
	name      string
	version   string
	integrity string   // of the tarball, as `npm view NAME@VERSION dist.integrity` prints it
	files     []string // base names
}

// npm returns the folder that holds the package's files. None of the package's scripts is run.
func (c Cache) npm(ctx context.Context, p npmPackage) (string, error) {
	entry := strings.NewReplacer("@", "", "/", "-").Replace(p.name) + "-" + p.version
	return c.ensure(ctx, entry, p.files[0], p.title, func(dir string) error {
		if _, err := exec.LookPath("npm"); err != nil {
			return errors.New("npm is not on the PATH: install Node.js")
		}
		// With a cache of its own, npm leaves no second copy of the download behind.
		scratch := filepath.Join(dir, "download")
		defer os.RemoveAll(scratch)
		if err := os.Mkdir(scratch, 0o700); err != nil {
			return err
		}
		_, err := run(ctx, scratch, "npm", "pack", p.name+"@"+p.version,
			"--ignore-scripts", "--loglevel=error", "--update-notifier=false", "--cache=cache", "--pack-destination=.")
		if err != nil {
			return err
		}
		tarball, err := os.Open(filepath.Join(scratch, entry+".tgz"))
		if err != nil {
			return err
		}
		defer tarball.Close()
		if err := p.verify(tarball); err != nil {
			return err
		}
		return p.unpack(tarball, dir)
	})
}

// verify checks the tarball's checksum and rewinds it.
func (p npmPackage) verify(tarball io.ReadSeeker) error {
	hash := sha512.New()
	if _, err := io.Copy(hash, tarball); err != nil {
		return err
	}
	if got := "sha512-" + base64.StdEncoding.EncodeToString(hash.Sum(nil)); got != p.integrity {
		return fmt.Errorf("%s@%s has the checksum %s, not the pinned %s", p.name, p.version, got, p.integrity)
	}
	_, err := tarball.Seek(0, io.SeekStart)
	return err
}

func (p npmPackage) unpack(tarball io.Reader, dir string) error {
	unzipped, err := gzip.NewReader(tarball)
	if err != nil {
		return err
	}
	archive := tar.NewReader(unzipped)
	for missing := slices.Clone(p.files); len(missing) > 0; {
		header, err := archive.Next()
		if err != nil {
			return fmt.Errorf("look for %s in %s: %w", missing[0], p.name, err)
		}
		if i := slices.Index(missing, path.Base(header.Name)); i >= 0 {
			if err := writeExecutable(filepath.Join(dir, missing[i]), archive); err != nil {
				return err
			}
			missing = slices.Delete(missing, i, i+1)
		}
	}
	return nil
}

func writeExecutable(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_EXCL, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}
