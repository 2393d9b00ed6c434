package supervise_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/synapsee/synapsee/internal/engine/supervise"
)

func TestADerivedFileStaysIfItIsNotAtFault(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "snapshot")
	if err := os.WriteFile(file, []byte("sound"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := supervise.Start(t.Context(), supervise.Spec{
		Name: "broken", Path: "/bin/sh", Args: []string{"sh", "-c", "exit 1"}, Dir: dir, Derived: file,
		LogFile: filepath.Join(dir, "log"), Log: slog.New(slog.DiscardHandler),
		Ready: func(context.Context) error { return errors.New("no answer") },
	})
	if kept, _ := os.ReadFile(file); err == nil || string(kept) != "sound" {
		t.Errorf("got the error %v, and the file holds %q", err, kept)
	}
}
