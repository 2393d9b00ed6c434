// Package wire steps through protobuf messages in place.
package wire

import (
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"
)

// Fields is a cursor over a message's fields. It stops at the first one that is malformed.
type Fields struct {
	// Rest is what follows the current field.
	Rest   []byte
	Number uint64
	Type   protowire.Type
	// A field has either Bytes or a Scalar.
	Bytes  []byte
	Scalar uint64
}

// Of starts before a message's first field.
func Of(message []byte) Fields { return Fields{Rest: message} }

// Next moves to the next field, and reports whether there is one.
func (f *Fields) Next() bool {
	b := f.Rest
	// Nearly every field of an event has a one-byte tag and a one-byte length.
	if len(b) > 1 && b[0]&0x87 == byte(protowire.BytesType) && b[1] < 0x80 {
		if end := 2 + int(b[1]); end <= len(b) {
			f.Number, f.Type, f.Bytes, f.Scalar, f.Rest = uint64(b[0]>>3), protowire.BytesType, b[2:end], 0, b[end:]
			return true
		}
	}
	return len(b) > 0 && f.nextOfAnyShape()
}

func (f *Fields) nextOfAnyShape() bool {
	number, kind, n := protowire.ConsumeTag(f.Rest)
	if n < 0 {
		return false
	}
	b := f.Rest[n:]
	f.Number, f.Type, f.Bytes, f.Scalar = uint64(number), kind, nil, 0
	switch kind {
	case protowire.BytesType:
		f.Bytes, n = protowire.ConsumeBytes(b)
	case protowire.VarintType:
		f.Scalar, n = protowire.ConsumeVarint(b)
	case protowire.Fixed64Type:
		f.Scalar, n = protowire.ConsumeFixed64(b)
	case protowire.Fixed32Type:
		if n = 4; len(b) < n {
			return false
		}
		f.Scalar = uint64(binary.LittleEndian.Uint32(b))
	default:
		return false
	}
	if n < 0 {
		return false
	}
	f.Rest = b[n:]
	return true
}

// Last gives the bytes of the last field with a number.
func Last(message []byte, number uint64) (found []byte) {
	for f := Of(message); f.Next(); {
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
