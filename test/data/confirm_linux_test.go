package data_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/synapsee/synapsee/test/stack"
)

// terminalWith gives a terminal in which the text has been typed.
func terminalWith(t *testing.T, typed string) *os.File {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	t.Cleanup(func() { keyboard.Close() })
	must(unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	must(err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	t.Cleanup(func() { terminal.Close() })
	_, err = keyboard.WriteString(typed)
	must(err)
	return terminal
}

func TestDeleteAsksOnlyInATerminal(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, "{}")
	}))
	defer server.Close()
	for _, c := range []struct {
		args, typed   string
		asks, deletes bool
	}{
		{"session a", "y\n", true, true},
		{"user ann", "\n", true, false},
		{"workspace staging", "no\n", true, false},
		{"workspace staging --yes", "no\n", false, true},
		{"session a", "", false, true},
	} {
		args := append(strings.Fields("delete "+c.args), "--server", server.URL)
		command := exec.CommandContext(t.Context(), stack.Binary(t), args...)
		if c.typed != "" {
			command.Stdin = terminalWith(t, c.typed)
		}
		output, err := command.CombinedOutput()
		asked, deleted := strings.Contains(string(output), "[y/N]"), requests.Swap(0) > 0
		if asked != c.asks || deleted != c.deletes || (err == nil) != c.deletes {
			t.Errorf("%s, with %q typed: asked %t, deleted %t, %v: %s", c.args, c.typed, asked, deleted, err, output)
		}
	}
}
