package parsertest

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

// Events gives the spans and log records of requests.
func Events(requests ...otlp.Request) (events []*event.Event) {
	for _, request := range requests {
		if kind := event.Kind(request.Signal); kind != event.Point {
			for e := range event.InRequest(kind, Topic, request.Body) {
				own := *e
				own.Attrs = slices.Clone(e.Attrs)
				events = append(events, &own)
			}
		}
	}
	return events
}

// Parse gives what the built-in parsers make of one event.
func Parse(t testing.TB, e Event) (*pb.Facts, parse.Content) {
	t.Helper()
	read, facts := Events(Requests(t, e)...)[0], &pb.Facts{}
	accepted := parsers.NewChain(parsers.Config{}, parsers.Builtin()).Parse(read, facts)
	return facts, parsers.Content(accepted, read, facts)
}

// Expect checks the steps that `synapsee parse` prints for the events, sent in the order given and in reverse.
// Each line of want is indented as printed; blank lines and tabs are ignored.
func Expect(t testing.TB, want string, events ...Event) {
	t.Helper()
	want = strings.TrimSpace(strings.ReplaceAll(want, "\t", ""))
	requests := Requests(t, events...)
	for range 2 {
		var steps []string
		for line := range strings.Lines(Outline(t, requests...).Text(false)) {
			if line == "\n" { // the claims follow
				break
			}
			if step, indented := strings.CutPrefix(line, "  "); indented {
				steps = append(steps, step)
			}
		}
		if diff := cmp.Diff(want, strings.TrimSpace(strings.Join(steps, ""))); diff != "" {
			t.Fatalf("steps (-want +got):\n%s", diff)
		}
		slices.Reverse(requests)
	}
}
