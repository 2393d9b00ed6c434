package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/importer"
	"github.com/synapsee/synapsee/internal/testkit/must"
)

// Only consent is called, which connects to nothing.
func TestAnImportAsksBeforeItSendsToAnotherMachine(t *testing.T) {
	const remote = "https://synapsee.invalid"
	for _, c := range []struct {
		server, path, answer string
		yes, asks, sends     bool
	}{
		{server: "http://127.0.0.1:8080", sends: true},
		{server: "localhost:8080", sends: true},
		{server: "http://[::1]:8080", sends: true},
		{server: "http://localhost.invalid", asks: true},
		{server: "http://127.0.0.1@synapsee.invalid", asks: true},
		{server: remote, answer: "n\n", asks: true},
		{server: remote, answer: "y\n", asks: true, sends: true},
		{server: remote, answer: "y\n", path: importer.Stdin, asks: true},
		{server: remote, yes: true, sends: true},
	} {
		answer, screen := filepath.Join(t.TempDir(), "answer"), filepath.Join(t.TempDir(), "screen")
		must.Succeed(os.WriteFile(answer, []byte(c.answer), 0o600))
		stdin, stderr := os.Stdin, os.Stderr
		os.Stdin, os.Stderr = must.Get(os.Open(answer)), must.Get(os.Create(screen))
		command := importCommand{Paths: []string{c.path}, Yes: c.yes}
		command.Sender.Client = apiclient.Options{Server: c.server, Workspace: "north"}
		err := command.consent(t.Context(), []importer.File{{Path: "a.jsonl"}})
		os.Stdin, os.Stderr = stdin, stderr

		shown := string(must.Get(os.ReadFile(screen)))
		asked := strings.Contains(shown, "a.jsonl") && strings.Contains(shown, c.server) && strings.Contains(shown, "north")
		if asked != c.asks || (err == nil) != c.sends {
			t.Errorf("%+v: got %v after\n%s", c, err, shown)
		}
	}
}
