package event

import (
	"github.com/synapsee/synapsee/internal/telemetry/wire"
	"github.com/synapsee/synapsee/proto/pb"
)

// An Edit gives what should stand in place of a text, and whether that is a change.
// It must not modify text. key is the innermost attribute that holds the text, if any.
type Edit func(key string, text []byte) (edited []byte, changed bool)

// EditText applies edit to every name, message and string value of an event. It gives otlp itself if nothing changes, else a copy.
func EditText(kind Kind, otlp []byte, edit Edit) []byte {
	edited, _ := editText(shapeOf[kind], otlp, "", edit)
	return edited
}

// EditOrigin applies edit to the attributes of a resource and a scope.
func EditOrigin(raw *pb.Origin, edit Edit) *pb.Origin {
	resource, _ := editText(resourceShape, raw.Resource, "", edit)
	scope, _ := editText(scopeShape, raw.Scope, "", edit)
	return &pb.Origin{Resource: resource, Scope: scope, ResourceSchemaUrl: raw.ResourceSchemaUrl, ScopeSchemaUrl: raw.ScopeSchemaUrl}
}

func editText(s *Shape, message []byte, key string, edit Edit) ([]byte, bool) {
	if s == keyValueShape {
		key = readAttr(message).Key
	}
	var out []byte
	copied := 0
	f := wire.Of(message)
	for before := f.Rest; f.Next(); before = f.Rest {
		var edited []byte
		var changed bool
		if inner := s.Message(f.Number); inner != nil {
			edited, changed = editText(inner, f.Bytes, key, edit)
		} else if s.IsText(f.Number) && len(f.Bytes) > 0 {
			edited, changed = edit(key, f.Bytes)
		}
		if changed {
			out = append(out, message[copied:len(message)-len(before)]...)
			out = wire.AppendBytes(out, f.Number, edited)
			copied = len(message) - len(f.Rest)
		}
	}
	if out == nil {
		return message, false
	}
	return append(out, message[copied:]...), true
}
