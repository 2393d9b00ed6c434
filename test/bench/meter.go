package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/procfs"
)

type process struct {
	name string
	pid  int
}

type usage struct{ cpuSeconds, residentMB float64 }

// usage fails if a process has died, since its CPU time is then lost.
func (s *system) usage() (map[string]usage, error) {
	const ticksPerSecond = 100
	all := map[string]usage{}
	for _, p := range s.processes {
		var stat procfs.ProcStat
		proc, err := procfs.NewProc(p.pid)
		if err == nil {
			stat, err = proc.Stat()
		}
		if err != nil {
			return nil, fmt.Errorf("%s has died: %w", p.name, err)
		}
		children := float64(stat.CUTime+stat.CSTime) / ticksPerSecond // Redis saves in a fork
		all[p.name] = usage{stat.CPUTime() + children, float64(stat.ResidentMemory()) / 1e6}
	}
	return all, nil
}

// meter gives each process's CPU seconds and peak resident megabytes during work.
func (s *system) meter(work func() error) (cpu, memory map[string]float64, err error) {
	before, err := s.usage()
	if err != nil {
		return nil, nil, err
	}
	cpu, memory = map[string]float64{}, map[string]float64{}
	ended := make(chan error, 1)
	go func() { ended <- work() }()
	for working := true; working; {
		select {
		case err = <-ended:
			working = false
		case <-time.After(100 * time.Millisecond):
		}
		now, gone := s.usage()
		if gone != nil && !working && err == nil {
			err = gone
		}
		for name, u := range now {
			cpu[name], memory[name] = u.cpuSeconds-before[name].cpuSeconds, max(memory[name], u.residentMB)
		}
	}
	return cpu, memory, err
}

// profile saves CPU profiles until it is stopped. A profile's length is fixed when it is asked for,
// so they come in pieces, which go tool pprof adds up.
func (b *bench) profile(ctx context.Context, s *system, label string) (stop func()) {
	done := make(chan struct{})
	var running sync.WaitGroup
	for name, addr := range s.profilers {
		dir := filepath.Join(b.Profile, strings.ReplaceAll(label+" "+name, " ", "-"))
		running.Go(func() {
			for {
				if err := saveProfile(ctx, addr, dir); err != nil {
					fmt.Fprintf(os.Stderr, "no profile of %s: %v\n", name, err)
					return
				}
				select {
				case <-done:
					fmt.Fprintf(os.Stderr, "go tool pprof -top %s/*\n", dir)
					return
				default:
				}
			}
		})
	}
	return func() {
		close(done)
		running.Wait()
	}
}

func saveProfile(ctx context.Context, addr, dir string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+addr+"/debug/pprof/profile?seconds=4", nil)
	if err != nil {
		return err
	}
	profile, err := fetch(req)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, time.Now().Format("150405")+".pprof"), profile, 0o644)
}

func fetch(req *http.Request) ([]byte, error) {
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s: %.300s", req.URL.Path, resp.Status, body)
	}
	return body, err
}
