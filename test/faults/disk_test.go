//go:build heavy && linux

package faults

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/synapsee/synapsee/test/stack"
)

// disk is a folder for engines' data. Where one may be mounted it is an ext4 of its own, on an image in memory.
type disk struct {
	dir string
	// image is empty for a plain folder.
	image string
	// broker gives the process of the Apache Kafka that lives on the disk, if one does.
	broker func() (pid int)
}

func newDisk(t *testing.T) *disk {
	d, memory := &disk{dir: t.TempDir()}, t.TempDir()
	if *noMount || unix.Mount("tmpfs", memory, "tmpfs", 0, "size=4g,mode=700") != nil {
		t.Log("without the right to mount, a file-size limit stands in for a full disk, and no power is cut")
		return d
	}
	t.Cleanup(func() { check(t, unix.Unmount(memory, unix.MNT_DETACH)) })
	d.image = filepath.Join(memory, "ext4")
	check(t, run("mkfs.ext4", "-q", "-m", "0", "-E", "lazy_itable_init=1,lazy_journal_init=1", d.image, "4g"))
	d.mount(t)
	t.Cleanup(func() { check(t, unix.Unmount(d.dir, unix.MNT_DETACH)) })
	return d
}

func run(program string, args ...string) error {
	if output, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", program, err, output)
	}
	return nil
}

// mount turns off what ext4 does for programs that forget to sync: the frequent commit, and the flush at a rename.
func (d *disk) mount(t *testing.T) {
	check(t, run("mount", "-o", "loop,commit=600,noauto_da_alloc,noinit_itable,discard", d.image, d.dir))
}

// cutPower stops the file system where it is, as the kernel's own crash tests do: what is not on the device is lost.
func (d *disk) cutPower(t *testing.T) {
	const shutdown, noLogFlush = 0x8004587d, 2 // EXT4_IOC_SHUTDOWN, EXT4_GOING_FLAGS_NOLOGFLUSH
	dir, err := os.Open(d.dir)
	check(t, err)
	defer dir.Close()
	var own, outer unix.Stat_t
	check(t, errors.Join(unix.Fstat(int(dir.Fd()), &own), unix.Stat(filepath.Dir(d.dir), &outer)))
	if own.Dev == outer.Dev {
		t.Fatalf("%s is not a file system of its own", d.dir)
	}
	check(t, unix.IoctlSetPointerInt(int(dir.Fd()), shutdown, noLogFlush))
}

// powerOn waits until the last process has let go of the disk, and mounts it again.
func (d *disk) powerOn(t *testing.T) {
	stack.Eventually(t, patience, func() error { return unix.Unmount(d.dir, 0) })
	d.mount(t)
}

// leave takes all of the free space but so many bytes.
func (d *disk) leave(t *testing.T, bytes int64) {
	ballast, err := os.OpenFile(filepath.Join(d.dir, "ballast"), os.O_CREATE|os.O_WRONLY, 0o600)
	check(t, err)
	defer ballast.Close()
	info, err := ballast.Stat()
	check(t, err)
	if excess := d.free(t) - bytes; excess > 0 {
		if err := unix.Fallocate(int(ballast.Fd()), 0, info.Size(), excess); !errors.Is(err, unix.ENOSPC) {
			check(t, err)
		}
	}
}

func (d *disk) free(t *testing.T) int64 {
	var state unix.Statfs_t
	check(t, unix.Statfs(d.dir, &state))
	return int64(state.Bavail) * state.Bsize
}

// release undoes leave.
func (d *disk) release(t *testing.T) { check(t, os.Remove(filepath.Join(d.dir, "ballast"))) }

// fill makes writes fail for a while. writers are the processes that write to the disks.
func fill(t *testing.T, disks []*disk, length time.Duration, writers []int) {
	if disks[0].image == "" {
		limit := func(bytes uint64) {
			for _, pid := range writers {
				err := unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil)
				if !errors.Is(err, unix.ESRCH) {
					check(t, err)
				}
			}
		}
		limit(1)
		time.Sleep(length)
		limit(unix.RLIM_INFINITY)
		return
	}
	var filling sync.WaitGroup
	for _, d := range disks {
		filling.Go(func() { d.keepFull(t, length) })
	}
	filling.Wait()
}

// keepFull takes whatever an engine frees at once. It ends early when Apache Kafka has died of that: one that starts
// on a full disk deletes its metadata log, and then every topic. Only its replicas could guard against that.
func (d *disk) keepFull(t *testing.T, length time.Duration) {
	defer d.release(t)
	for end := time.Now().Add(length); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		d.leave(t, 0)
		if d.broker != nil && unix.Kill(d.broker(), 0) != nil {
			return
		}
	}
}
