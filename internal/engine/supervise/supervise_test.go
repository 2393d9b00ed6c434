package supervise

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// script describes a shell script as a server that is ready once it has made the file "ready".
func script(t *testing.T, text string) (spec Spec, started chan int) {
	dir, started := t.TempDir(), make(chan int, 10)
	return Spec{
		Name: "Server", Path: "/bin/sh", Args: []string{"sh", "-c", text}, Env: []string{"PATH=" + os.Getenv("PATH")},
		Dir: dir, LogFile: filepath.Join(dir, "log"), Log: slog.New(slog.DiscardHandler),
		Ready:   func(context.Context) error { return os.Remove(filepath.Join(dir, "ready")) },
		OnReady: func(pid int) { started <- pid },
	}, started
}

func TestRestartsGoOnPastFailedStarts(t *testing.T) {
	spec, started := script(t, `echo >> runs; case $(wc -l < runs) in *2|*3) exit 1;; esac; : > ready; exec sleep 60`)
	p, err := Start(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.Stop() })
	if err := syscall.Kill(<-started, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	select {
	case <-started:
	case <-time.After(time.Minute):
		t.Fatal("the server did not come back")
	}
	if runs, _ := os.ReadFile(filepath.Join(spec.Dir, "runs")); len(runs) != 4 {
		t.Errorf("the server ran %d times, want 4", len(runs))
	}
}

func TestAServersOwnChildrenEndWithIt(t *testing.T) {
	spec, _ := script(t, `sleep 600 & : > ready; exec sleep 600`)
	held, hold, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	spec.Hold = hold
	p, err := Start(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(p.Stop(), hold.Close(), held.SetDeadline(time.Now().Add(time.Minute))); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadAll(held); err != nil {
		t.Errorf("a process still holds the file: %v", err)
	}
}

func TestAFailedStartNamesItsCauseAndSeesNoSecrets(t *testing.T) {
	t.Setenv("API_KEY", "secret")
	spec, _ := script(t, `echo hello; echo "fatal: no disk$API_KEY"; echo bye; exit 3`)
	_, err := Start(t.Context(), spec)
	if want := "Server did not start (exit status 3): fatal: no disk; see "; err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v, want %s...", err, want)
	}
}

func TestLogsAreBounded(t *testing.T) {
	dir := t.TempDir()
	log, err := openLog(filepath.Join(dir, "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	for range 20 {
		_, _ = log.Write(bytes.Repeat([]byte("x"), maxLogBytes/4))
	}
	files, _ := os.ReadDir(dir)
	if len(files) != 2 {
		t.Fatalf("got the files %v, want two", files)
	}
	for _, file := range files {
		if info, _ := file.Info(); info.Size() == 0 || info.Size() > maxLogBytes {
			t.Errorf("%s has %d bytes", file.Name(), info.Size())
		}
	}
}
