package otlp

import (
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"
)

// Fields is a cursor over a protobuf message's fields, in place. It stops at the first one that is malformed or a
// group, and leaves that in Rest.
type Fields struct {
	// Rest is what follows the current field.
	Rest   []byte
	Number uint64
	Type   protowire.Type
	// A field has either Bytes or a Scalar.
	Bytes  []byte
	Scalar uint64
}

// FieldsOf starts before a message's first field. Declare the cursor above its loop: Go copies a variable of the
// loop's header in every round, which can double the time of a walk.
func FieldsOf(message []byte) Fields { return Fields{Rest: message} }

// Next moves to the next field, and reports whether there is one.
func (f *Fields) Next() bool {
	var size int
	f.Number, f.Type, f.Bytes, f.Scalar, size = readField(f.Rest)
	f.Rest = f.Rest[size:]
	return size > 0
}

// readField reads the field that starts b. size is that of the whole field: 0 if it is cut short or malformed.
func readField(b []byte) (number uint64, wire protowire.Type, content []byte, scalar uint64, size int) {
	if len(b) < 2 {
		return 0, 0, nil, 0, 0
	}
	// Nearly every field of an event has a one-byte tag and a one-byte length.
	size = 2 + int(b[1])
	if b[0]&0x87 == byte(protowire.BytesType) && b[0] >= 8 && b[1] < 0x80 && size <= len(b) {
		return uint64(b[0] >> 3), protowire.BytesType, b[2:size], 0, size
	}
	tag, wire, tagSize := protowire.ConsumeTag(b)
	if tagSize < 0 || tag > protowire.MaxValidNumber {
		return 0, 0, nil, 0, 0
	}
	switch wire {
	case protowire.BytesType:
		content, size = protowire.ConsumeBytes(b[tagSize:])
	case protowire.VarintType:
		scalar, size = protowire.ConsumeVarint(b[tagSize:])
	case protowire.Fixed64Type:
		scalar, size = protowire.ConsumeFixed64(b[tagSize:])
	case protowire.Fixed32Type:
		var bits uint32
		bits, size = protowire.ConsumeFixed32(b[tagSize:])
		scalar = uint64(bits)
	default: // OTLP has no groups
		size = -1
	}
	if size < 0 {
		return 0, 0, nil, 0, 0
	}
	return uint64(tag), wire, content, scalar, tagSize + size
}

// LastField gives the bytes of the last field with a number.
func LastField(message []byte, number uint64) (found []byte) {
	f := FieldsOf(message)
	for f.Next() {
		if f.Number == number {
			found = f.Bytes
		}
	}
	return found
}

// AppendTag appends a field's tag.
func AppendTag(to []byte, number uint64, kind protowire.Type) []byte {
	return binary.AppendUvarint(to, number<<3|uint64(kind))
}

// AppendHead appends what stands before size bytes of a field.
func AppendHead(to []byte, number uint64, size int) []byte {
	return binary.AppendUvarint(AppendTag(to, number, protowire.BytesType), uint64(size))
}

// AppendBytes appends a field of bytes.
func AppendBytes(to []byte, number uint64, b []byte) []byte {
	return append(AppendHead(to, number, len(b)), b...)
}
