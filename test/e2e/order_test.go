package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/stack"
)

// wholeGraph lists every node and edge that users see, with their properties.
func wholeGraph(c *stack.Client) (rows []string) {
	const shown = `[labels(%[1]s)[0], %[1]s.id, %[1]s.name, %[1]s.service, %[1]s.kind, %[1]s.ok, %[1]s.trace_id, %[1]s.span_id, %[1]s.session, %[1]s.guessed]`
	node := func(name string) string { return fmt.Sprintf(shown, name) }
	for _, label := range []string{"Agent", "Tool", "Session", "Composition", "Trace", "ToolCall", "Message"} {
		rows = append(rows, c.Cypher(`MATCH (a:`+label+`) OPTIONAL MATCH (a)-[e]->(b) RETURN `+node("a")+`, type(e), `+node("b"))...)
	}
	slices.Sort(rows)
	return rows
}

func TestAnyOrderAndRestartsGiveTheSameResult(t *testing.T) {
	t.Parallel()
	var recorded, scattered []otlp.Request
	random := rand.New(rand.NewPCG(2027, 1))
	for _, recording := range parsertest.All(t) {
		for _, request := range recording.Requests(t) {
			recorded = append(recorded, request)
			for _, piece := range otlp.Split(request.Signal, request.Body, 1+random.IntN(len(request.Body))) {
				request.Body = piece
				for range 1 + random.IntN(2) {
					scattered = append(scattered, request)
				}
			}
		}
	}
	random.Shuffle(len(scattered), func(i, j int) { scattered[i], scattered[j] = scattered[j], scattered[i] })

	s := stack.Up(t)
	calm, rough := s.Client(t), s.Client(t)
	calm.Send(recorded...)
	third := len(scattered) / 3
	rough.Send(scattered[:third]...)
	s.Restart(t, syscall.SIGKILL)
	rough.Send(scattered[third : 2*third]...)
	s.Restart(t, syscall.SIGTERM)
	rough.Send(scattered[2*third:]...)
	rough.AwaitIdle()

	if diff := cmp.Diff(calm.Sessions(), rough.Sessions()); diff != "" {
		t.Errorf("the summaries differ:\n%s", diff)
	}
	want := wholeGraph(calm)
	if diff := cmp.Diff(want, wholeGraph(rough)); diff != "" || len(want) < 500 {
		t.Errorf("the graphs of %d rows differ:\n%s", len(want), diff)
	}
}
