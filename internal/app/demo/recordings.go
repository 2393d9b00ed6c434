package demo

import (
	"embed"
	"io/fs"
	"path"
	"strings"
	"time"

	logs "go.opentelemetry.io/proto/otlp/logs/v1"
	metrics "go.opentelemetry.io/proto/otlp/metrics/v1"
	traces "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/parsers"
)

// faulty is a run with something to find, which the parsers' samples mostly lack:
// the story false-success of examples/langgraph, as test/live/record.py saves it, less the gzip.
//
//go:embed false-success/*.pb
var faulty embed.FS

// recordedServices are some of the recordings' own, by which a workspace is known to have them.
var recordedServices = []string{"support-desk", "train-booking", "travel-swarm", "market-report"}

// recordingGap lies between the ends of two recordings.
const recordingGap = 2 * time.Minute

// recordings gives the requests of every recording, moved in time so that the last has just ended.
func recordings(now time.Time) (requests []otlp.Request, err error) {
	end := now
	for _, in := range []struct {
		files   fs.FS
		folders string
	}{{faulty, "*"}, {parsers.Samples, "*/testdata/*"}} {
		folders, _ := fs.Glob(in.files, in.folders) // fails only on a bad pattern
		for _, folder := range folders {
			end = end.Add(-recordingGap)
			moved, err := recording(in.files, folder, end)
			if err != nil {
				return nil, err
			}
			requests = append(requests, moved...)
		}
	}
	return requests, nil
}

// recording reads a folder's files, which are named NNN.<signal>.pb.
func recording(files fs.FS, folder string, end time.Time) ([]otlp.Request, error) {
	names, _ := fs.Glob(files, folder+"/*.pb")
	requests := make([]otlp.Request, len(names))
	messages := make([]proto.Message, len(names))
	var latest uint64
	for i, name := range names {
		signal := path.Ext(strings.TrimSuffix(name, ".pb"))[1:]
		if err := requests[i].Signal.UnmarshalText([]byte(signal)); err != nil {
			return nil, err
		}
		body, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		messages[i] = emptyRequest(requests[i].Signal)
		if err := proto.Unmarshal(body, messages[i]); err != nil {
			return nil, err
		}
		mapTimes(messages[i], func(at uint64) uint64 {
			latest = max(latest, at)
			return at
		})
	}
	for i, message := range messages {
		mapTimes(message, func(at uint64) uint64 { return uint64(end.UnixNano()) - (latest - at) })
		body, err := proto.Marshal(message)
		if err != nil {
			return nil, err
		}
		requests[i].Body = body
	}
	return requests, nil
}

func emptyRequest(signal otlp.Signal) proto.Message {
	switch signal {
	case otlp.Logs:
		return &logs.LogsData{}
	case otlp.Metrics:
		return &metrics.MetricsData{}
	default:
		return &traces.TracesData{}
	}
}

// mapTimes replaces every time that is set in a request.
func mapTimes(request proto.Message, replace func(unixNano uint64) uint64) {
	_ = protorange.Range(request.ProtoReflect(), func(p protopath.Values) error { // fails only if this does
		at := p.Index(-1)
		field := at.Step.FieldDescriptor()
		if field != nil && strings.HasSuffix(string(field.Name()), "time_unix_nano") {
			p.Index(-2).Value.Message().Set(field, protoreflect.ValueOfUint64(replace(at.Value.Uint())))
		}
		return nil
	})
}
