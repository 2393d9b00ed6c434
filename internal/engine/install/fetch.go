package install

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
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
	// files are base names, or whole paths in the archive, which are then kept.
	files []string
	// relink is the one of the files that is made to use the system's libraries in place of the wheel's own.
	relink string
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
			if !slices.Contains(p.files, name) {
				name = path.Base(name)
			}
			if !slices.Contains(p.files, name) {
				return nil
			}
			if name == p.relink {
				library, err := io.ReadAll(content)
				if err != nil {
					return err
				}
				content = bytes.NewReader(useSystemLibraries(library))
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
	if err != nil {
		return "", err
	}
	wheels, _ := fs.Glob(os.DirFS(dir), "*.whl") // its name may list further platforms
	if len(wheels) != 1 {
		return "", fmt.Errorf("pip left %d wheels", len(wheels))
	}
	return wheels[0], nil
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

// vendoredLibrary matches the name that auditwheel gives to a wheel's copy of a library, as in libssl-a40e7b67.so.3.
var vendoredLibrary = regexp.MustCompile(`(lib(?:ssl|crypto|gomp))-[0-9a-f]{8}(\.so\.[0-9])[.0-9]*`)

// useSystemLibraries gives those libraries their own names back, in place. The copies need a newer glibc than the
// file that uses them does.
func useSystemLibraries(elf []byte) []byte {
	for at := 0; ; {
		// A regexp alone would take seconds over a file of this size.
		found := bytes.Index(elf[at:], []byte("\x00lib"))
		if found < 0 {
			return elf
		}
		at += found + 1
		name, _, _ := bytes.Cut(elf[at:], []byte{0})
		plain := vendoredLibrary.ReplaceAll(name, []byte("$1$2"))
		clear(name)
		copy(name, plain)
	}
}

func writeExecutable(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_EXCL, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}
