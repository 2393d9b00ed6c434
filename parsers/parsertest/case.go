// Package parsertest gives tests the recordings: each folder parsers/<parser>/testdata/<case> is a case.
//
// A case holds saved OTLP files, want.txt with what `synapsee parse` should print for them, and
// truth.json where the script that made the run knows what happened. An expect.json pins fields of the session's
// summary and texts of its conversation.
package parsertest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/synapsee/synapsee/internal/client/cli"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/proto/pb"
)

// Topic is the source topic that a case's events are said to come on.
const Topic = "otlp"

// Case is one recording.
type Case struct {
	// Name is <parser folder>/<case>.
	Name, Dir string
}

// All lists every case, and fails if there is none.
func All(t testing.TB) (cases []Case) {
	t.Helper()
	dirs, _ := filepath.Glob(filepath.Join(Root(t), "parsers", "*", "testdata", "*"))
	for _, dir := range dirs {
		if info, err := os.Stat(dir); err == nil && info.IsDir() && filepath.Base(dir) != "fuzz" {
			cases = append(cases, Case{
				Name: filepath.Base(filepath.Dir(filepath.Dir(dir))) + "/" + filepath.Base(dir), Dir: dir,
			})
		}
	}
	if len(cases) == 0 {
		t.Fatal("no cases under parsers/*/testdata")
	}
	return cases
}

// Named finds a case such as adk/transfer.
func Named(t testing.TB, name string) Case {
	t.Helper()
	for _, c := range All(t) {
		if c.Name == name {
			return c
		}
	}
	t.Fatalf("no case %s", name)
	return Case{}
}

// Root is the repository's folder.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.work")); err == nil {
			return dir
		}
	}
	t.Fatal("the test does not run within the repository")
	return ""
}

// Requests gives the case's requests in the order of their arrival.
func (c Case) Requests(t testing.TB) (requests []otlp.Request) {
	t.Helper()
	for request, err := range (otlp.FileOptions{Paths: []string{c.Dir}}).Read(nil) {
		if err != nil {
			t.Fatal(err)
		}
		requests = append(requests, request)
	}
	return requests
}

// Bundles gives the case's events as the decoder would pack them, a request at a time.
func (c Case) Bundles(t testing.TB, workspace string) (bundles []*pb.Bundle) {
	t.Helper()
	var builder bundle.Builder
	for _, request := range c.Requests(t) {
		for e := range event.InRequest(event.Kind(request.Signal), Topic, request.Body) {
			builder.Add(workspace, e.End, e)
		}
		builder.Flush(func(b *pb.Bundle) { bundles = append(bundles, b.CloneVT()) })
	}
	return bundles
}

// Facts gives the case's facts as the parser would send them, a bundle at a time.
func (c Case) Facts(t testing.TB, workspace string) (batches []*pb.UnitFacts) {
	t.Helper()
	gatherer := facts.Gatherer{Chain: parsers.NewChain(parsers.Config{}, parsers.Builtin())}
	for _, b := range c.Bundles(t, workspace) {
		if err := gatherer.Add(b); err != nil {
			t.Fatal(err)
		}
		for _, record := range gatherer.Take() {
			batch, err := facts.Decode(record.Encoded)
			if err != nil {
				t.Fatal(err)
			}
			batches = append(batches, batch)
		}
	}
	return batches
}

// Conversation lays the whole case out.
func (c Case) Conversation(t testing.TB) *conversation.Conversation {
	t.Helper()
	builder := conversation.NewBuilder(parsers.Config{})
	for _, b := range c.Bundles(t, "default") {
		if err := builder.Add(b); err != nil {
			t.Fatal(err)
		}
	}
	return builder.Build()
}

// Outline is what `synapsee parse` makes of requests.
func Outline(t testing.TB, requests ...otlp.Request) *cli.Outline {
	t.Helper()
	builder := cli.NewOutlineBuilder(parsers.Config{}, Topic)
	for _, request := range requests {
		if err := builder.Add(request); err != nil {
			t.Fatal(err)
		}
	}
	return builder.Build()
}
