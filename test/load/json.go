package load

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
)

// toJSON transcodes a request that this package made. protojson would not do: OTLP has ids in hex.
func toJSON(signal otlp.Signal, body []byte) []byte {
	message := newMessage(signal)
	if err := proto.Unmarshal(body, message); err != nil {
		panic(err)
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(objectOf(message.ProtoReflect())); err != nil {
		panic(err)
	}
	return out.Bytes()
}

func objectOf(m protoreflect.Message) map[string]any {
	object := map[string]any{}
	m.Range(func(f protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		if !f.IsList() {
			object[f.JSONName()] = valueOf(f, v)
			return true
		}
		list := make([]any, v.List().Len())
		for i := range list {
			list[i] = valueOf(f, v.List().Get(i))
		}
		object[f.JSONName()] = list
		return true
	})
	return object
}

func valueOf(f protoreflect.FieldDescriptor, v protoreflect.Value) any {
	switch value := v.Interface().(type) {
	case protoreflect.Message:
		return objectOf(value)
	case int64, uint64:
		return fmt.Sprint(value)
	case []byte:
		if strings.HasSuffix(string(f.Name()), "_id") {
			return hex.EncodeToString(value)
		}
	}
	return v.Interface()
}
