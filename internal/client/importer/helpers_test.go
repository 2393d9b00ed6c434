package importer_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/files"
	"github.com/synapsee/synapsee/internal/client/importer"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/parsers"
)

// capture is an import that keeps its requests.
type capture struct {
	importer.Importer
	requests []otlp.Request
}

func newCapture(format string) *capture {
	c := &capture{}
	c.Format = importer.NewFormat(format)
	c.Send = func(_ context.Context, request otlp.Request) ([]string, error) {
		request.Body = slices.Clone(request.Body)
		c.requests = append(c.requests, request)
		return nil, nil
	}
	return c
}

func (c *capture) read(t testing.TB, paths ...string) *capture {
	t.Helper()
	found, unread := importer.Find(c.Format, paths)
	if err := c.Import(t.Context(), found); err != nil || len(unread) > 0 {
		t.Fatal(err, unread)
	}
	return c
}

// imported gives the requests of files that have no problem.
func imported(t testing.TB, format string, paths ...string) []otlp.Request {
	t.Helper()
	c := newCapture(format).read(t, paths...)
	if result := c.Result(); result.Failures > 0 || len(result.PassedOver) > 0 {
		t.Fatalf("%+v", result)
	}
	return c.requests
}

func write(t testing.TB, name string, lines ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func unpacked(t testing.TB, path string) string {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	in, _, err := files.Unwrap(file)
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(in)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// build gives one session, or with no id all.
func build(t testing.TB, session string, requests []otlp.Request) *conversation.Conversation {
	t.Helper()
	builder := conversation.NewBuilder(parsers.Config{})
	for _, request := range requests {
		if err := builder.AddRequest(event.Kind(request.Signal), "otlp", request.Body); err != nil {
			t.Fatal(err)
		}
	}
	return builder.BuildSession(session)
}

type session struct {
	resolve.Summary
	entries []apitypes.Entry
}

// sessionsOf gives them as they started.
func sessionsOf(t testing.TB, requests ...[]otlp.Request) (sessions []session) {
	t.Helper()
	all := slices.Concat(requests...)
	prices, err := pricing.Load(pricing.Config{})
	if err != nil {
		t.Fatal(err)
	}
	var ids []string
	for _, unit := range build(t, "", all).Units {
		if unit.Summary.Active && unit.Summary.Session != "" && !slices.Contains(ids, unit.Summary.Session) {
			ids = append(ids, unit.Summary.Session)
		}
	}
	for _, id := range ids {
		c := build(t, id, all)
		var summaries []*resolve.Summary
		for _, unit := range c.Units {
			if unit.Summary.Session == id {
				summaries = append(summaries, &unit.Summary)
			}
		}
		sessions = append(sessions, session{resolve.Sum(summaries), apitypes.EntriesOf(c, prices, nil)})
	}
	return sessions
}

// told writes out what was said and done, with no ids and no times.
func told(sessions []session) string {
	var out strings.Builder
	for _, s := range sessions {
		f := apitypes.FiguresOf(&s.Summary)
		fmt.Fprintf(&out, "session of %s (%s): %d model calls, %d failed, %d tokens in, %d out\n",
			s.Service, s.Runtime, f.ModelCalls, f.FailedModelCalls, f.InputTokens, f.OutputTokens)
		for _, e := range s.entries {
			words := []string{strings.Repeat("  ", e.Depth+1) + e.Agent, e.Kind}
			for _, text := range []string{e.Tool, e.To, e.Reasoning, e.Text, e.Arguments, e.Result, e.Error} {
				if text != "" {
					words = append(words, fmt.Sprintf("%.50q", text))
				}
			}
			for _, flag := range []struct {
				set  bool
				name string
			}{{e.Status != "ok", e.Status}, {e.Earlier, "earlier"}, {e.Inferred, "inferred"}, {e.Redacted, "redacted"}} {
				if flag.set {
					words = append(words, flag.name)
				}
			}
			fmt.Fprintln(&out, strings.Join(words, " "))
		}
	}
	return out.String()
}
