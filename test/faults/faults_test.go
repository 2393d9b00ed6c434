//go:build heavy && linux

package faults

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/synapsee/synapsee/test/stack"
)

// fault breaks something, and returns once the cause is gone. The pipeline may not have recovered by then.
type fault struct {
	name string
	do   func()
}

// faults lists each kind that the deployment can have.
func (d *deployment) faults(random *rand.Rand) (all []fault) {
	add := func(name string, do func()) { all = append(all, fault{name, do}) }
	while := func() time.Duration { return time.Duration(200+random.IntN(1300)) * time.Millisecond }
	anyOf := func(name string) *service { return d.services[name][random.IntN(len(d.services[name]))] }

	for _, name := range slices.Sorted(maps.Keys(d.services)) {
		add("kill "+name, func() {
			s := anyOf(name)
			d.stop(s, syscall.SIGKILL)
			d.restart(s)
		})
		if slices.Contains(stages, name) {
			add("add or remove one "+name, func() {
				if instances := d.services[name]; len(instances) > 1+random.IntN(2) {
					d.stop(instances[0], syscall.SIGTERM)
					d.services[name] = instances[1:]
				} else {
					d.add(name)
				}
			})
		} else if name != "api" {
			add("drain "+name, func() {
				s := anyOf(name)
				d.stop(s, syscall.SIGTERM)
				d.restart(s)
			})
		}
	}
	stopFor := map[string]time.Duration{}
	stop := func(name string, pid int) {
		length, again := stopFor[name]
		if !again {
			length = *longStop
		}
		stopFor[name] = min(*longStop, 6*while())
		d.pause(pid, func() { time.Sleep(length) })
	}
	for _, name := range slices.Sorted(maps.Keys(d.engines)) {
		add("kill "+name, func() { d.killEngine(name, func() {}) })
		add("stop "+name, func() { stop(name, d.awaitEngine(name)) })
	}
	if d.services["up"] != nil { // it holds the broker
		add("stop up", func() { stop("up", anyOf("up").PID()) })
	} else {
		// Longer than its session, so it wakes up to write what is no longer its own.
		for _, name := range []string{"ingestor", "analyzer"} {
			add("stop "+name, func() { d.pause(anyOf(name).PID(), func() { time.Sleep(7*time.Second + while()) }) })
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.links)) {
		add("cut "+name, func() { d.cut(name, func() { time.Sleep(while()) }) })
	}
	add("falkordb comes back empty", func() {
		d.killEngine("falkordb", func() {
			if err := os.Remove(filepath.Join(d.dataDir, "falkordb", "dump.rdb")); !errors.Is(err, fs.ErrNotExist) {
				check(d.t, err)
			}
		})
	})
	add("falkordb comes back old", func() {
		options, err := redis.ParseURL(d.manifest().FalkorDBURL)
		check(d.t, err)
		client := redis.NewClient(options)
		defer client.Close()
		stack.Eventually(d.t, patience, func() error { return client.Save(d.t.Context()).Err() })
		time.Sleep(time.Second + while())
		d.killEngine("falkordb", func() {})
	})
	add("fill the disk", func() {
		var writers []int
		for name := range d.engines {
			writers = append(writers, d.awaitEngine(name))
		}
		for _, s := range d.services["up"] {
			writers = append(writers, s.PID())
		}
		fill(d.t, d.disks, 2*time.Second+2*while(), writers)
	})
	if d.disks[0].image != "" {
		// Twice, since it has the most to find.
		for range 2 {
			add("cut the power", func() {
				time.Sleep(while())
				d.cutPower()
			})
		}
	}
	return all
}

// cutPower strikes the machine of `synapsee up`, or else that of the two stores.
// Apache Kafka is spared: it does not sync, and counts on replicas for that.
func (d *deployment) cutPower() {
	disk := d.disks[0]
	writers := []int{d.awaitEngine("clickhouse"), d.awaitEngine("falkordb")}
	if d.stores == nil {
		writers = append(writers, d.services["up"][0].PID())
	}
	for _, pid := range writers {
		d.freeze(pid)
	}
	disk.cutPower(d.t)
	if d.stores == nil {
		up := d.services["up"][0]
		d.stop(up, syscall.SIGKILL) // its engines die with it
		disk.powerOn(d.t)
		d.restart(up)
		return
	}
	for _, pid := range writers {
		_ = syscall.Kill(pid, syscall.SIGKILL) // it may have died of the fault before
	}
	_ = d.stores.Close() // which cannot write any more
	disk.powerOn(d.t)
	d.startStores()
}

var awake = regexp.MustCompile(`State:\s+[RSD]`)

func (d *deployment) pause(pid int, during func()) {
	defer func() { _ = syscall.Kill(pid, syscall.SIGCONT) }() // it may have been killed meanwhile
	d.freeze(pid)
	during()
}

func (d *deployment) freeze(pid int) {
	check(d.t, syscall.Kill(pid, syscall.SIGSTOP))
	// The signal takes a moment to reach every thread, in which one could still answer.
	stack.Eventually(d.t, patience, func() error {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", pid))
		for _, thread := range threads {
			if state, _ := os.ReadFile(thread); awake.Match(state) {
				return errors.New(thread + " has not stopped")
			}
		}
		return nil
	})
}

func (d *deployment) cut(link string, during func()) {
	defer d.links[link].Point(d.links[link].Point(""))
	during()
}

// killEngine lets damage change the engine's files before it starts again.
func (d *deployment) killEngine(name string, damage func()) {
	pid := d.awaitEngine(name)
	d.pause(pid, func() {
		damage()
		check(d.t, syscall.Kill(pid, syscall.SIGKILL))
	})
	stack.Eventually(d.t, patience, func() error {
		if d.engines[name]() == pid {
			return errors.New(name + " has not started again")
		}
		return nil
	})
}
