package install

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestAnEntryIsFilledOnceAndAppearsWhole(t *testing.T) {
	var progress strings.Builder
	cache, files := Cache{Dir: t.TempDir(), Progress: &progress}, []string{"a", "b"}
	_, err := cache.Ensure(t.Context(), "e", files, "Engine", func(dir string) error {
		return errors.Join(os.WriteFile(filepath.Join(dir, "a"), nil, 0o600), context.Canceled)
	})
	if _, statErr := os.Stat(filepath.Join(cache.Dir, "e")); err == nil || statErr == nil {
		t.Fatalf("an interrupted fetch left an entry (error: %v)", err)
	}

	var fills atomic.Int32
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			dir, err := cache.Ensure(t.Context(), "e", files, "Engine", func(dir string) error {
				fills.Add(1)
				first := os.WriteFile(filepath.Join(dir, "a"), nil, 0o600)
				time.Sleep(50 * time.Millisecond) // lets the others arrive
				return errors.Join(first, os.WriteFile(filepath.Join(dir, "b"), nil, 0o600))
			})
			if err != nil || !holds(dir, files) {
				t.Errorf("got an incomplete entry (error: %v)", err)
			}
		})
	}
	callers.Wait()
	if fills.Load() != 1 || !strings.Contains(progress.String(), "Fetching Engine") {
		t.Errorf("filled %d times, with the progress %q", fills.Load(), progress.String())
	}
}

// packScript stands in for `npm pack engine@1`.
const packScript = "#!/bin/sh\nmkdir package && echo changed > package/lib && tar czf engine-1.tgz package\n"

func TestAChangedDownloadIsRefused(t *testing.T) {
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "npm"), []byte(packScript), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	cache := Cache{Dir: t.TempDir(), Progress: io.Discard}
	_, err := cache.fetch(t.Context(), pin{name: "engine", version: "1", checksum: "sha512-other", files: []string{"lib"}})
	if err == nil || !strings.Contains(err.Error(), "pinned checksum") || holds(filepath.Join(cache.Dir, "engine-1"), []string{"lib"}) {
		t.Errorf("got %v, want a checksum error and no entry", err)
	}
}

func TestAClientsComplaintIsOneLineWithoutPasswords(t *testing.T) {
	err := run(t.Context(), t.TempDir(), "sh", "-c", "echo cannot reach; echo https://me:secret@mirror.example/x; exit 1")
	if want := "sh: exit status 1: cannot reach https://mirror.example/x"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
