package event

import "github.com/synapsee/synapsee/proto/pb"

// EachText calls visit with every name, message and string value in an event's OTLP bytes, in
// order. key is the attribute that holds the text, if any, and text is a part of otlp itself.
func EachText(kind Kind, otlp []byte, visit func(key string, text []byte)) {
	eachText(shapeOf[kind], otlp, "", visit)
}

func eachText(s *shape, message []byte, key string, visit func(string, []byte)) {
	for f := fieldsOf(message); f.next(); {
		switch inner := s.message(f.number); {
		case inner == keyValueShape:
			a := readAttr(f.bytes)
			eachText(valueShape, a.Value, a.Key, visit)
		case inner != nil:
			eachText(inner, f.bytes, key, visit)
		case s.isText(f.number) && len(f.bytes) > 0:
			visit(key, f.bytes)
		}
	}
}

// An Edit gives what should stand in place of a text, and whether that is a change.
// It must not modify text. key is the innermost attribute that holds the text, if any.
type Edit func(key string, text []byte) (edited []byte, changed bool)

// EditText applies edit wherever EachText visits. It gives otlp itself if nothing changes, else a copy.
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

func editText(s *shape, message []byte, key string, edit Edit) ([]byte, bool) {
	if s == keyValueShape {
		key = readAttr(message).Key
	}
	var out []byte
	copied := 0
	f := fieldsOf(message)
	for before := f.rest; f.next(); before = f.rest {
		var edited []byte
		var changed bool
		if inner := s.message(f.number); inner != nil {
			edited, changed = editText(inner, f.bytes, key, edit)
		} else if s.isText(f.number) && len(f.bytes) > 0 {
			edited, changed = edit(key, f.bytes)
		}
		if changed {
			out = append(out, message[copied:len(message)-len(before)]...)
			out = appendBytesField(out, f.number, edited)
			copied = len(message) - len(f.rest)
		}
	}
	if out == nil {
		return message, false
	}
	return append(out, message[copied:]...), true
}
