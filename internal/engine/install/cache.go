// Package install fetches pinned engine binaries into a cache, through the package clients that their makers publish
// to.
//
// An entry appears whole or not at all, and any number of processes may ask for it at once. Once it is there,
// neither the network nor the package client is needed.
package install

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/synapsee/synapsee/internal/base/files"
)

// Cache is a folder of engine binaries.
type Cache struct {
	Dir      string
	Progress io.Writer
}

// Ensure returns the folder of an entry. If the entry lacks one of its files, fill is called to make the entry anew in
// an empty folder.
func (c Cache) Ensure(
	ctx context.Context, name string, wanted []string, title string, fill func(dir string) error,
) (string, error) {
	entry := filepath.Join(c.Dir, name)
	if holds(entry, wanted) {
		return entry, nil
	}
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return "", fmt.Errorf("create the engine cache: %w", err)
	}
	defer c.showProgress(title)()
	lock, err := files.Lock(ctx, entry+".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if holds(entry, wanted) { // another process was first
		return entry, nil
	}

	partial := entry + ".partial"
	defer os.RemoveAll(partial)
	for _, leftover := range []string{partial, entry} {
		if err := os.RemoveAll(leftover); err != nil {
			return "", err
		}
	}
	if err := os.Mkdir(partial, 0o700); err != nil {
		return "", err
	}
	if err := fill(partial); err != nil {
		return "", fmt.Errorf("fetch %s: %w", title, err)
	}
	if !holds(partial, wanted) {
		return "", fmt.Errorf("fetch %s: the package lacks one of %s", title, wanted)
	}
	return entry, os.Rename(partial, entry)
}

// progressMu keeps parallel fetches from writing at once.
var progressMu sync.Mutex

// showProgress says that a fetch has begun, and every few seconds that it goes on, until stop is called.
func (c Cache) showProgress(title string) (stop func()) {
	say := func(format string, args ...any) {
		progressMu.Lock()
		defer progressMu.Unlock()
		fmt.Fprintf(c.Progress, format, args...)
	}
	say("Fetching %s into %s (first start only)\n", title, c.Dir)
	start, done := time.Now(), make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(5 * time.Second):
				say("  still fetching %s (%s)\n", title, time.Since(start).Round(time.Second))
			}
		}
	}()
	return func() { done <- struct{}{} }
}

// run runs a program in dir. An error quotes the program's own complaint, in one line.
func run(ctx context.Context, dir, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	output, err := cmd.CombinedOutput()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		complaint := urlPassword.ReplaceAllString(strings.Join(strings.Fields(string(output)), " "), "://")
		return fmt.Errorf("%s: %w: %.300s", filepath.Base(program), err, complaint)
	}
	return nil
}

// urlPassword matches the account in a private registry's address.
var urlPassword = regexp.MustCompile(`://[^/ ]*@`)

func holds(dir string, files []string) bool {
	for _, file := range files {
		if _, err := os.Stat(filepath.Join(dir, file)); err != nil {
			return false
		}
	}
	return true
}
