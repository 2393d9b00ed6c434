package otlp

import (
	"strings"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	logspb "go.opentelemetry.io/proto/otlp/logs/v1"
	metricspb "go.opentelemetry.io/proto/otlp/metrics/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// message and field are the official descriptors, flattened into tables that are quick to walk.
type message struct {
	name     string
	fields   []*field
	byNumber []*field // nil where OTLP defines no field
	isEvent  bool
	isHolder bool // has events somewhere below it
}

type field struct {
	number    protowire.Number
	wire      protowire.Type
	kind      protoreflect.Kind
	repeated  bool
	toEvents  bool // its message is an event or a holder
	idSize    int  // in bytes, for a trace or span id
	message   *message
	jsonName  string
	protoName string
	enum      protoreflect.EnumDescriptor
}

var (
	messages = map[protoreflect.FullName]*message{}
	// An export request has the same wire and JSON form as these, which do not pull in gRPC.
	requests = [...]*message{
		Traces:  messageOf(&tracepb.TracesData{}),
		Logs:    messageOf(&logspb.LogsData{}),
		Metrics: messageOf(&metricspb.MetricsData{}),
	}
	span      = messageOf(&tracepb.Span{})
	logRecord = messageOf(&logspb.LogRecord{})
	anyValue  = messageOf(&commonpb.AnyValue{})
	keyValue  = messageOf(&commonpb.KeyValue{})
)

func messageOf(m proto.Message) *message { return flatten(m.ProtoReflect().Descriptor()) }

func flatten(d protoreflect.MessageDescriptor) *message {
	if m, ok := messages[d.FullName()]; ok {
		return m
	}
	name := string(d.Name())
	m := &message{name: name, isEvent: name == "Span" || name == "LogRecord" || strings.HasSuffix(name, "DataPoint")}
	messages[d.FullName()] = m
	for i := range d.Fields().Len() {
		fd := d.Fields().Get(i)
		f := &field{
			number: fd.Number(), wire: wireType(fd.Kind()), kind: fd.Kind(), repeated: fd.IsList(),
			jsonName: fd.JSONName(), protoName: string(fd.Name()), enum: fd.Enum(),
		}
		switch {
		case fd.Message() != nil:
			f.message = flatten(fd.Message())
			f.toEvents = f.message.isEvent || f.message.isHolder
			m.isHolder = m.isHolder || f.toEvents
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

func (m *message) numbered(number protowire.Number) *field {
	if int(number) < len(m.byNumber) {
		return m.byNumber[number]
	}
	return nil
}

func (m *message) named(name []byte) *field {
	for _, f := range m.fields {
		if f.jsonName == string(name) || f.protoName == string(name) {
			return f
		}
	}
	return nil
}
