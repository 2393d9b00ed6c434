package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/synapsee/synapsee/test/load"
)

// history is the time over which a filled store's sessions are spread.
const history = 30 * 24 * time.Hour

// filledStore gives a data folder with this many events of the mix, all analysed. It makes one unless --stores has it.
func (b *bench) filledStore(ctx context.Context, events int) (string, error) {
	dir := filepath.Join(b.Stores, fmt.Sprintf("seed-%d-events-%d", b.Seed, events))
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return dir, err
	}
	filling := dir + ".filling"
	if err := errors.Join(os.RemoveAll(filling), os.MkdirAll(b.Stores, 0o755)); err != nil {
		return "", err
	}
	filler := &side{name: "filling", start: func(b *bench, ctx context.Context, s *system) error {
		s.data = filling
		err := b.startUp(ctx, s, promptAnalysis...)
		s.check = s.checkEvents // the graph has reached its bound
		return err
	}}
	err := b.use(ctx, filler, func(ctx context.Context, s *system) error {
		begun := time.Now()
		if err := s.stream(ctx, load.Options{Name: load.Mix, Seed: b.Seed, Events: events, Over: history}); err != nil {
			return err
		}
		err := errors.Join(s.drain(ctx), s.awaitAnalysis(ctx), s.settle(ctx))
		fmt.Fprintf(os.Stderr, "filled a store with %d events, and analysed its %d sessions, in %s\n", s.sent.All(), s.sent.Sessions, time.Since(begun).Round(time.Second))
		return err
	})
	if err != nil {
		return "", err
	}
	return dir, os.Rename(filling, dir)
}

// onCopyOf is synapsee up on a copy of a data folder, since timing writes and deletes.
func onCopyOf(dir string, env ...string) *side {
	return &side{name: filepath.Base(dir), start: func(b *bench, ctx context.Context, s *system) error {
		if out, err := exec.CommandContext(ctx, "cp", "-a", dir, s.data).CombinedOutput(); err != nil {
			return fmt.Errorf("copy %s: %w: %s", dir, err, out)
		}
		begun := time.Now()
		err := b.startUp(ctx, s, env...)
		s.startedIn, s.check = time.Since(begun), func(context.Context) error { return nil }
		return err
	}}
}
