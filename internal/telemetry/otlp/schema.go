package otlp

import (
	"slices"
	"strings"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	logspb "go.opentelemetry.io/proto/otlp/logs/v1"
	metricspb "go.opentelemetry.io/proto/otlp/metrics/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// A Message is the official descriptor of an OTLP message, flattened into tables that are quick to walk. It serves
// every walk over a request or an event: checking, transcoding, hashing, packing and masking.
type Message struct {
	name     string
	fields   []*field
	byNumber []*field // nil where OTLP defines no field
	isEvent  bool
	isHolder bool // has events somewhere below it
	inner    [16]*Message
	text     [16]bool
}

// Inner gives the message of a field that is taken apart for hashing, packing and masking, else nil.
func (m *Message) Inner(number uint64) *Message {
	if number >= uint64(len(m.inner)) {
		return nil
	}
	return m.inner[number]
}

// IsText tells the fields that hold what a person or a model wrote.
func (m *Message) IsText(number uint64) bool { return number < uint64(len(m.text)) && m.text[number] }

type field struct {
	number    uint64
	wire      protowire.Type
	kind      protoreflect.Kind
	repeated  bool
	toEvents  bool // its message is an event or a holder
	idSize    int  // in bytes, for a trace or span id
	message   *Message
	jsonName  string
	protoName string
	enum      protoreflect.EnumDescriptor
}

var (
	messages = map[protoreflect.FullName]*Message{}
	// An export request has the same wire and JSON form as these, which do not pull in gRPC.
	requests = [...]*Message{
		Traces:  messageOf(&tracepb.TracesData{}),
		Logs:    messageOf(&logspb.LogsData{}),
		Metrics: messageOf(&metricspb.MetricsData{}),
	}
	textFields = []string{"Span.name", "Event.name", "Status.message", "AnyValue.string_value", "AnyValue.bytes_value"}
	// Stored ids hash these messages as plain bytes. A message that OTLP adds to an event or a resource belongs here.
	opaqueMessages = []string{"EntityRef", "Buckets"}
)

// The messages at which a walk starts, or that it treats apart.
var (
	Span      = messageOf(&tracepb.Span{})
	LogRecord = messageOf(&logspb.LogRecord{})
	Metric    = messageOf(&metricspb.Metric{})
	Resource  = messageOf(&resourcepb.Resource{})
	Scope     = messageOf(&commonpb.InstrumentationScope{})
	AnyValue  = messageOf(&commonpb.AnyValue{})
	KeyValue  = messageOf(&commonpb.KeyValue{})
	// Origin is a resource and a scope, as pb.Origin holds them.
	Origin = &Message{inner: [16]*Message{1: Resource, 2: Scope}}
)

func messageOf(m proto.Message) *Message { return flatten(m.ProtoReflect().Descriptor()) }

func flatten(d protoreflect.MessageDescriptor) *Message {
	if m, ok := messages[d.FullName()]; ok {
		return m
	}
	name := string(d.Name())
	m := &Message{name: name, isEvent: name == "Span" || name == "LogRecord" || strings.HasSuffix(name, "DataPoint")}
	messages[d.FullName()] = m
	for i := range d.Fields().Len() {
		fd := d.Fields().Get(i)
		f := &field{
			number: uint64(fd.Number()), wire: wireType(fd.Kind()), kind: fd.Kind(), repeated: fd.IsList(),
			jsonName: fd.JSONName(), protoName: string(fd.Name()), enum: fd.Enum(),
		}
		switch {
		case fd.Message() != nil:
			f.message = flatten(fd.Message())
			f.toEvents = f.message.isEvent || f.message.isHolder
			m.isHolder = m.isHolder || f.toEvents
			if !slices.Contains(opaqueMessages, f.message.name) {
				m.inner[f.number] = f.message
			}
		case slices.Contains(textFields, name+"."+f.protoName):
			m.text[f.number] = true
		case f.protoName == "trace_id":
			f.idSize = 16
		case strings.HasSuffix(f.protoName, "span_id"):
			f.idSize = 8
		}
		for len(m.byNumber) <= int(f.number) {
			m.byNumber = append(m.byNumber, nil)
		}
		m.byNumber[f.number] = f
		m.fields = append(m.fields, f)
	}
	return m
}

func wireType(kind protoreflect.Kind) protowire.Type {
	switch kind {
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.MessageKind:
		return protowire.BytesType
	case protoreflect.DoubleKind, protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind:
		return protowire.Fixed64Type
	case protoreflect.Fixed32Kind:
		return protowire.Fixed32Type
	default:
		return protowire.VarintType
	}
}

func (m *Message) numbered(number uint64) *field {
	if number < uint64(len(m.byNumber)) {
		return m.byNumber[number]
	}
	return nil
}

func (m *Message) named(name []byte) *field {
	for _, f := range m.fields {
		if f.jsonName == string(name) || f.protoName == string(name) {
			return f
		}
	}
	return nil
}
