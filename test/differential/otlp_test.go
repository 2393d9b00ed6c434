// Package differential holds the OTLP readers against the reference protobuf decoder and the Collector's.
package differential

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/pmetric/pmetricotlp"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	logspb "go.opentelemetry.io/proto/otlp/logs/v1"
	metricspb "go.opentelemetry.io/proto/otlp/metrics/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/must"
)

var seeds = flag.Uint64("seeds", 40, "random requests per signal")

type collectorRequest interface {
	json.Marshaler
	json.Unmarshaler
	UnmarshalProto([]byte) error
}

func newCollectorRequest(signal otlp.Signal) collectorRequest {
	return [...]collectorRequest{
		otlp.Traces: ptraceotlp.NewExportRequest(), otlp.Logs: plogotlp.NewExportRequest(), otlp.Metrics: pmetricotlp.NewExportRequest(),
	}[signal]
}

func newReference(signal otlp.Signal) proto.Message {
	return [...]proto.Message{
		otlp.Traces: &tracepb.TracesData{}, otlp.Logs: &logspb.LogsData{}, otlp.Metrics: &metricspb.MetricsData{},
	}[signal]
}

func decode(signal otlp.Signal, body []byte) protoreflect.Message {
	m := newReference(signal)
	must.Get(0, proto.Unmarshal(body, m))
	return m.ProtoReflect()
}

func forRandomRequests(t *testing.T, badIDs bool, test func(*testing.T, generator, otlp.Signal, proto.Message)) {
	for _, signal := range otlp.Signals {
		for seed := range *seeds {
			t.Run(fmt.Sprint(signal, "/", seed), func(t *testing.T) {
				g, request := generator{rand.New(rand.NewPCG(seed, uint64(signal))), badIDs}, newReference(signal)
				g.fill(request.ProtoReflect(), 0)
				test(t, g, signal, request)
			})
		}
	}
}

var idInJSON = regexp.MustCompile(`("(?:traceId|spanId|parentSpanId|trace_id|span_id|parent_span_id)":\s*")([^"]*)`)

func TestFromJSONReadsWhatProtojsonWritesWithHexIDs(t *testing.T) {
	forRandomRequests(t, false, func(t *testing.T, g generator, signal otlp.Signal, request proto.Message) {
		coin := func() bool { return g.IntN(2) == 0 }
		options := protojson.MarshalOptions{Multiline: coin(), UseEnumNumbers: coin(), UseProtoNames: coin(), EmitUnpopulated: coin()}
		text := idInJSON.ReplaceAllFunc(must.Get(options.Marshal(request)), func(member []byte) []byte {
			parts := idInJSON.FindSubmatch(member)
			return hex.AppendEncode(slices.Clone(parts[1]), must.Get(base64.StdEncoding.DecodeString(string(parts[2]))))
		})
		if got := decode(signal, must.Get(otlp.FromJSON(signal, text))); !proto.Equal(got.Interface(), request) {
			t.Errorf("differs from the original with %+v", options)
		}
	})
}

func TestFromJSONAgreesWithTheCollector(t *testing.T) {
	forRandomRequests(t, false, func(t *testing.T, _ generator, signal otlp.Signal, request proto.Message) {
		original, theirs, ours := newCollectorRequest(signal), newCollectorRequest(signal), newCollectorRequest(signal)
		must.Get(0, original.UnmarshalProto(must.Get(proto.Marshal(request))))
		text := must.Get(original.MarshalJSON())
		must.Get(0, theirs.UnmarshalJSON(text))
		must.Get(0, ours.UnmarshalProto(must.Get(otlp.FromJSON(signal, text))))
		if !bytes.Equal(must.Get(ours.MarshalJSON()), must.Get(theirs.MarshalJSON())) {
			t.Error("the two readings differ")
		}
	})
}

// events lists the events under m, each with all that is said of it on the way down, and counts those with a bad id.
func events(m protoreflect.Message, context string) (good []string, bad int) {
	wire := func(m protoreflect.Message) string {
		return string(must.Get(proto.MarshalOptions{Deterministic: true}.Marshal(m.Interface())))
	}
	if name := string(m.Descriptor().Name()); name == "Span" || name == "LogRecord" || strings.HasSuffix(name, "DataPoint") {
		if name != "LogRecord" && hasBadID(m) { // OTLP takes a log record's invalid id as none
			return nil, 1
		}
		return []string{context + name + wire(m)}, 0
	}
	var children []protoreflect.Message
	own := m.New()
	m.Range(func(f protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case f.Message() == nil || f.Message().ParentFile() != m.Descriptor().ParentFile():
			own.Set(f, v)
		case f.IsList():
			for i := range v.List().Len() {
				children = append(children, v.List().Get(i).Message())
			}
		default:
			children = append(children, v.Message())
		}
		return true
	})
	for _, child := range children {
		g, b := events(child, context+wire(own))
		good, bad = append(good, g...), bad+b
	}
	return good, bad
}

func hasBadID(m protoreflect.Message) (bad bool) {
	m.Range(func(f protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case strings.HasSuffix(string(f.Name()), "_id"):
			bad = len(v.Bytes())%8 != 0
		case f.Name() == "links" || f.Name() == "exemplars":
			for i := range v.List().Len() {
				bad = bad || hasBadID(v.List().Get(i).Message())
			}
		}
		return !bad
	})
	return bad
}

func TestCheckAndSplitKeepEveryGoodEventInItsContext(t *testing.T) {
	forRandomRequests(t, true, func(t *testing.T, g generator, signal otlp.Signal, request proto.Message) {
		want, refused := events(request.ProtoReflect(), "")
		clean, report, err := otlp.Check(signal, must.Get(proto.Marshal(request)))
		if err != nil || report.Accepted != len(want) || report.Refused != refused {
			t.Fatalf("got %+v and %v, want %d accepted and %d refused", report, err, len(want), refused)
		}
		for _, parts := range [][][]byte{{clean}, otlp.Split(signal, clean, g.IntN(len(clean)+1))} {
			var got []string
			for _, part := range parts {
				// The reference refuses a whole request for such a log record.
				if err := newCollectorRequest(signal).UnmarshalProto(part); err != nil && (signal != otlp.Logs || !strings.HasSuffix(err.Error(), "ID length")) {
					t.Fatal(err)
				}
				good, _ := events(decode(signal, part), "")
				got = append(got, good...)
			}
			if !slices.Equal(got, want) {
				t.Errorf("the events in %d parts differ from the original's", len(parts))
			}
		}
	})
}

// Check is stricter by design about wire types and groups, and laxer about UTF-8.
func TestCheckPassesNoDamagedBodyThatTheReferenceRefuses(t *testing.T) {
	var passed, failed int
	forRandomRequests(t, false, func(t *testing.T, g generator, signal otlp.Signal, request proto.Message) {
		body := must.Get(proto.Marshal(request))
		for range min(20, len(body)) {
			damaged := slices.Clone(body)
			damaged[g.IntN(len(body))] ^= 1 << g.IntN(8)
			clean, _, err := otlp.Check(signal, damaged)
			if err != nil {
				failed++
				continue
			}
			passed++
			if err := proto.Unmarshal(clean, newReference(signal)); err != nil && !strings.Contains(err.Error(), "UTF-8") {
				t.Errorf("protobuf refuses it: %v", err)
			}
		}
	})
	if passed == 0 || failed == 0 {
		t.Errorf("the damage is one-sided: %d bodies passed and %d failed", passed, failed)
	}
}
