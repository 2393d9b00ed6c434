package textpack

import (
	"encoding/binary"
	"errors"
	"slices"
)

// MaxOriginal bounds what Unpack will rebuild.
const MaxOriginal = 256 << 20

var errDamaged = errors.New("the packed text is damaged")

// Unpack rebuilds the original in buffer, which it grows if need be.
func Unpack(buffer, layout, text []byte) ([]byte, error) {
	total, n := binary.Uvarint(layout)
	if n <= 0 || total > MaxOriginal {
		return nil, errDamaged
	}
	out := slices.Grow(buffer[:0], int(total))
	for layout = layout[n:]; len(layout) > 0; {
		op, n := binary.Uvarint(layout)
		size := op >> 2
		if n <= 0 || size > total-uint64(len(out)) {
			return nil, errDamaged
		}
		layout = layout[n:]
		switch kind := op & 3; {
		case kind == opInline && size <= uint64(len(layout)):
			out, layout = append(out, layout[:size]...), layout[size:]
		case kind == opText && size < uint64(len(text)):
			out, text = append(out, text[:size]...), text[size+1:]
		case kind == opCopy:
			from, n := binary.Uvarint(layout)
			if n <= 0 || from > uint64(len(out)) || size > uint64(len(out))-from {
				return nil, errDamaged
			}
			out, layout = append(out, out[from:from+size]...), layout[n:]
		default:
			return nil, errDamaged
		}
	}
	if uint64(len(out)) != total {
		return nil, errDamaged
	}
	return out, nil
}
