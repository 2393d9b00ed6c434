//go:build heavy && linux

package faults

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// disk is the folder that holds the engines' data: a tmpfs, where one may be mounted.
type disk struct {
	dir     string
	isTmpfs bool
}

const roomy = "size=4g,mode=700"

func newDisk(t *testing.T) *disk {
	d := &disk{dir: t.TempDir()}
	if d.isTmpfs = !*noTmpfs && unix.Mount("tmpfs", d.dir, "tmpfs", 0, roomy) == nil; d.isTmpfs {
		t.Cleanup(func() { check(t, unix.Unmount(d.dir, unix.MNT_DETACH)) })
	} else {
		t.Log("without a tmpfs, a file-size limit stands in for a full disk")
	}
	return d
}

// fill makes writes fail for a while. writers are the processes that write to the disk.
func (d *disk) fill(t *testing.T, length time.Duration, writers []int) {
	if !d.isTmpfs {
		limit := func(bytes uint64) {
			for _, pid := range writers {
				if err := unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil); !errors.Is(err, unix.ESRCH) {
					check(t, err)
				}
			}
		}
		limit(1)
		time.Sleep(length)
		limit(unix.RLIM_INFINITY)
		return
	}
	var state unix.Statfs_t
	check(t, unix.Statfs(d.dir, &state))
	check(t, unix.Mount("", d.dir, "", unix.MS_REMOUNT, fmt.Sprint("size=", int64(state.Blocks-state.Bfree)*state.Bsize+160<<20)))
	ballast, err := os.Create(filepath.Join(d.dir, "ballast"))
	check(t, err)
	// Whatever an engine frees is taken at once.
	block := make([]byte, 1<<20)
	for end := time.Now().Add(length); time.Now().Before(end); {
		if _, err := ballast.Write(block); errors.Is(err, unix.ENOSPC) {
			time.Sleep(10 * time.Millisecond)
		} else {
			check(t, err)
		}
	}
	check(t, errors.Join(ballast.Close(), os.Remove(ballast.Name()), unix.Mount("", d.dir, "", unix.MS_REMOUNT, roomy)))
}
