package install

import (
	"archive/tar"
	"archive/zip"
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

// pin is one version of one package, and the files wanted from it.
type pin struct {
	title         string
	name, version string
	wheelPlatform string // set for a PyPI wheel, empty for an npm package
	// checksum is the archive's SHA-512, as `npm view NAME@VERSION dist.integrity` prints it.
	// Without one, only the package client's check against its registry applies.
	checksum string
	files    []string // base names
}

// fetch returns the folder that holds the package's files. No code of the package runs here.
func (c Cache) fetch(ctx context.Context, p pin) (string, error) {
	entry := strings.NewReplacer("@", "", "/",
		"-").Replace(strings.TrimSuffix(p.name+"-"+p.version+"-"+p.wheelPlatform, "-"))
	return c.Ensure(ctx, entry, p.files, p.title, func(dir string) error {
		download, unpack := p.npmPack, untar
		if p.wheelPlatform != "" {
			download, unpack = p.pipDownload, unzip
		}
		scratch := filepath.Join(dir, "download")
		defer os.RemoveAll(scratch)
		if err := os.Mkdir(scratch, 0o700); err != nil {
			return err
		}
		name, err := download(ctx, scratch)
		if err != nil {
			return err
		}
		archive := filepath.Join(scratch, name)
		if err := p.verify(archive); err != nil {
			return err
		}
		return unpack(archive, func(name string, content io.Reader) error {
			name = path.Base(name)
			if !slices.Contains(p.files, name) {
				return nil
			}
			return writeExecutable(filepath.Join(dir, name), content)
		})
	})
}

// npmPack downloads the package into dir and returns the file's name. With a cache of its own, npm leaves no second
// copy.
func (p pin) npmPack(ctx context.Context, dir string) (string, error) {
	if _, err := exec.LookPath("npm"); err != nil {
		return "", errors.New("npm is not on the PATH: install Node.js")
	}
	err := run(ctx, dir, "npm", "pack", p.name+"@"+p.version, "--ignore-scripts", "--loglevel=error",
		"--update-notifier=false", "--fetch-retries=1", "--cache=cache", "--pack-destination=.")
	return strings.NewReplacer("@", "", "/", "-").Replace(p.name) + "-" + p.version + ".tgz", err
}

// pipDownload is npmPack for a wheel. The wheel holds plain binaries, so any version of Python may fetch it.
func (p pin) pipDownload(ctx context.Context, dir string) (string, error) {
	if run(ctx, dir, "python3", "-c", "import pip") != nil && ctx.Err() == nil {
		return "", errors.New("this system needs the makers' PyPI build, and `python3 -m pip` is missing: install pip " +
			"(python3-pip)")
	}
	err := run(ctx, dir, "python3", "-m", "pip", "download", p.name+"=="+p.version, "--no-deps", "--only-binary=:all:",
		"--python-version=3.13", "--platform="+p.wheelPlatform, "--no-cache-dir", "--disable-pip-version-check", "--quiet",
		"--dest=.")
	return fmt.Sprintf("%s-%s-cp313-cp313-%s.whl", p.name, p.version, p.wheelPlatform), err
}

func (p pin) verify(archive string) error {
	if p.checksum == "" {
		return nil
	}
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha512.New()
	if _, err := io.Copy(hash, file); err != nil {
		return err
	}
	if got := "sha512-" + base64.StdEncoding.EncodeToString(hash.Sum(nil)); got != p.checksum {
		return fmt.Errorf("%s %s does not match its pinned checksum (got %s)", p.name, p.version, got)
	}
	return nil
}

func untar(archive string, each func(name string, content io.Reader) error) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := each(header.Name, files); err != nil {
			return err
		}
	}
}

func unzip(archive string, each func(name string, content io.Reader) error) error {
	files, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer files.Close()
	for _, file := range files.File {
		content, err := file.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(each(file.Name, content), content.Close()); err != nil {
			return err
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
