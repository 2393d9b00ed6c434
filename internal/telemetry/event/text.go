package event

import (
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/proto/pb"
)

// An Edit gives what should stand in place of a text, and whether that is a change.
// It must not modify text. key is the innermost attribute that holds the text, if any.
type Edit func(key string, text []byte) (edited []byte, changed bool)

// EditText applies edit to every name, message and string value of an event.
// It gives data itself if nothing changes, else a copy.
func EditText(kind Kind, data []byte, edit Edit) []byte {
	edited, _ := editText(kind.Message(), data, "", edit)
	return edited
}

// EditOrigin applies edit to the attributes of a resource and a scope.
func EditOrigin(raw *pb.Origin, edit Edit) *pb.Origin {
	resource, _ := editText(otlp.Resource, raw.Resource, "", edit)
	scope, _ := editText(otlp.Scope, raw.Scope, "", edit)
	return &pb.Origin{
		Resource: resource, Scope: scope, ResourceSchemaUrl: raw.ResourceSchemaUrl, ScopeSchemaUrl: raw.ScopeSchemaUrl,
	}
}

func editText(s *otlp.Message, message []byte, key string, edit Edit) ([]byte, bool) {
	if s == otlp.KeyValue {
		key = readAttr(message).Key
	}
	var out []byte
	copied := 0
	f := otlp.FieldsOf(message)
	for before := f.Rest; f.Next(); before = f.Rest {
		var edited []byte
		var changed bool
		if inner := s.Inner(f.Number); inner != nil {
			edited, changed = editText(inner, f.Bytes, key, edit)
		} else if s.IsText(f.Number) && len(f.Bytes) > 0 {
			edited, changed = edit(key, f.Bytes)
		}
		if changed {
			out = append(out, message[copied:len(message)-len(before)]...)
			out = otlp.AppendBytes(out, f.Number, edited)
			copied = len(message) - len(f.Rest)
		}
	}
	if out == nil {
		return message, false
	}
	return append(out, message[copied:]...), true
}

func borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// text borrows valid UTF-8, and otherwise copies with U+FFFD for the invalid bytes.
func text(b []byte) string {
	if utf8.Valid(b) {
		return borrow(b)
	}
	return strings.ToValidUTF8(borrow(b), "\uFFFD")
}
