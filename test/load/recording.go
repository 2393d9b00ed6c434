package load

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	logs "go.opentelemetry.io/proto/otlp/logs/v1"
	metrics "go.opentelemetry.io/proto/otlp/metrics/v1"
	traces "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
)

// A recording is a folder of requests, compiled so that it can be played with other ids, names, text and times.
type recording struct {
	batches    []batch
	slots      []slot
	truth      Counts
	start, end int64 // Unix nanoseconds
	// isServer is false for a client, which runs one session and reports durations that times must agree with.
	isServer bool
}

// A batch is one recorded request, which has one resource and one scope.
type batch struct {
	signal                  otlp.Signal
	resource, scope, events []node
	count, size             int
}

type truthFile struct {
	Runtime   string
	Sessions  []string
	Agents    []string
	ToolCalls []struct{ Tool string } `json:"tool_calls"`

	ModelCalls   int `json:"model_calls"`
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
}

func newMessage(signal otlp.Signal) proto.Message {
	switch signal {
	case otlp.Traces:
		return &traces.TracesData{}
	case otlp.Logs:
		return &logs.LogsData{}
	default:
		return &metrics.MetricsData{}
	}
}

// Source gives the root of the source tree that this was built from.
func Source() string {
	_, thisFile, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(thisFile), "..", "..")
}

func readRecording(folder string) (*recording, error) {
	dir := filepath.Join(Source(), "parsers", folder)
	var truth truthFile
	text, err := os.ReadFile(filepath.Join(dir, "truth.json"))
	if err == nil {
		err = json.Unmarshal(text, &truth)
	}
	if err != nil {
		return nil, fmt.Errorf("recording %s: %w", folder, err)
	}
	r := &recording{isServer: truth.Runtime != ClaudeCode, truth: Counts{
		ModelCalls: truth.ModelCalls, ToolCalls: len(truth.ToolCalls), InputTokens: truth.InputTokens, OutputTokens: truth.OutputTokens,
	}}

	files, _ := filepath.Glob(filepath.Join(dir, "*.pb"))
	var messages []protoreflect.Message
	for _, file := range files {
		b, message, err := readRequest(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		r.batches, messages = append(r.batches, b), append(messages, message)
		if b.signal == otlp.Metrics {
			r.truth.Points += b.count
		} else {
			r.truth.Events += b.count
		}
	}
	c := newCompiler(r, truth, messages)
	for i, message := range messages {
		if !r.batches[i].split(c.compile(message, "")) {
			return nil, fmt.Errorf("%s must have one resource and one scope", files[i])
		}
	}
	return r, nil
}

func readRequest(file string) (b batch, _ protoreflect.Message, err error) {
	if err := b.signal.UnmarshalText([]byte(filepath.Ext(strings.TrimSuffix(file, ".pb"))[1:])); err != nil {
		return b, nil, err
	}
	body, err := os.ReadFile(file)
	if err != nil {
		return b, nil, err
	}
	message := newMessage(b.signal)
	if err := proto.Unmarshal(body, message); err != nil {
		return b, nil, err
	}
	b.size, b.count = len(body), countEvents(message.ProtoReflect())
	return b, message.ProtoReflect(), nil
}

func countEvents(m protoreflect.Message) (n int) {
	eachField(m, func(f protoreflect.FieldDescriptor, v protoreflect.Value) {
		switch name := f.Name(); {
		case name == "spans" || name == "log_records" || name == "data_points":
			n++
		case f.Message() != nil:
			n += countEvents(v.Message())
		}
	})
	return n
}

// eachField visits the fields that are set in the order of the schema, and a list once for each element.
func eachField(m protoreflect.Message, visit func(protoreflect.FieldDescriptor, protoreflect.Value)) {
	fields := m.Descriptor().Fields()
	for i := range fields.Len() {
		switch f := fields.Get(i); {
		case !m.Has(f):
		case f.IsList() && f.Message() != nil:
			for list, j := m.Get(f).List(), 0; j < list.Len(); j++ {
				visit(f, list.Get(j))
			}
		default:
			visit(f, m.Get(f))
		}
	}
}

// The three signals number their envelopes alike.
const (
	fieldResources = 1
	fieldMembers   = 2 // the scopes of a resource, and the events of a scope
)

func (b *batch) split(request []node) bool {
	if len(request) != 1 {
		return false
	}
	var scopes []node
	if b.resource, scopes = withoutMembers(request[0].children); len(scopes) != 1 {
		return false
	}
	b.scope, b.events = withoutMembers(scopes[0].children)
	return true
}

func withoutMembers(nodes []node) (rest, members []node) {
	for _, n := range nodes {
		if n.number == fieldMembers {
			members = append(members, n)
		} else {
			rest = append(rest, n)
		}
	}
	return rest, members
}
