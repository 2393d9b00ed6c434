package pipeline

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/telemetry/source"
	"github.com/synapsee/synapsee/parsers"
)

// DemoWorkspace is where the samples go, apart from real runs.
const DemoWorkspace = "demo"

// faulty is a run with something to find, which the parsers' samples mostly lack:
// the story false-success of examples/langgraph, as test/live/record.py saves it, less the gzip.
//
//go:embed false-success/*.pb
var faulty embed.FS

// LoadDemo sends the samples, and returns once the pipeline has dealt with them. Loading them again changes nothing.
func LoadDemo(ctx context.Context, sources *source.Set, admin *kafka.Admin) error {
	requests, err := samples(sources)
	if err != nil {
		return err
	}
	if err := admin.Produce(ctx, requests...); err != nil {
		return err
	}
	return admin.CatchUp(ctx)
}

func samples(sources *source.Set) (requests []*kgo.Record, err error) {
	for _, folder := range []fs.FS{parsers.Samples, faulty} {
		err = errors.Join(err, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			var signal otlp.Signal
			if err := signal.UnmarshalText([]byte(path.Ext(strings.TrimSuffix(name, ".pb"))[1:])); err != nil {
				return err
			}
			body, err := fs.ReadFile(folder, name)
			topic, _ := sources.TopicOf(source.Default, signal) // it always exists
			requests = append(requests, &kgo.Record{
				Topic: topic.Name, Value: body,
				Headers: source.Envelope{Workspace: DemoWorkspace, Encoding: source.Proto}.Headers(),
			})
			return err
		}))
	}
	return requests, err
}

// AnalyzeDemo gives each session its first record now, so that the first look at the demo shows findings.
func AnalyzeDemo(ctx context.Context, analyst *findings.Service) error {
	made, err := analyst.List(ctx, DemoWorkspace, findings.Filter{}, page.Request{Limit: 1})
	if err != nil || len(made.Items) > 0 {
		return err
	}
	sessions, err := sessionsIn(ctx, analyst.Store)
	if err != nil {
		return err
	}
	for id := range sessions {
		if _, err := analyst.AnalyzeSession(ctx, DemoWorkspace, id, findings.Request{}); err != nil {
			return err
		}
	}
	return nil
}
