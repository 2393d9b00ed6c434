package differential

import (
	"math"
	"math/rand/v2"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// generator fills any OTLP message at random, from its descriptor.
type generator struct {
	*rand.Rand
	badIDs bool
}

var fragments = []string{"a", "gen_ai.", " ", `"`, `\`, "/", "\n", "\x00", "\x1b[0m", "é", "日本語", "😀", "\u2028", "<&>", `{"k":"\u00e9"}`}

func (g generator) fill(m protoreflect.Message, depth int) {
	fields := m.Descriptor().Fields()
	for i := range fields.Len() {
		switch f := fields.Get(i); {
		case strings.HasSuffix(string(f.Name()), "_strindex"): // for profiles only
		case f.Name() == "trace_id":
			m.Set(f, g.id(16))
		case strings.HasSuffix(string(f.Name()), "span_id"):
			m.Set(f, g.id(8))
		case f.Message() != nil && depth > 9, depth > 2 && g.IntN(3) == 0, f.ContainingOneof() != nil && g.IntN(2) == 0:
		case f.IsList():
			list := m.Mutable(f).List()
			for range g.IntN(4) {
				if f.Message() != nil {
					g.fill(list.AppendMutable().Message(), depth+1)
				} else {
					list.Append(g.scalar(f))
				}
			}
		case f.Message() != nil:
			g.fill(m.Mutable(f).Message(), depth+1)
		default:
			m.Set(f, g.scalar(f))
		}
	}
}

func (g generator) id(size int) protoreflect.Value {
	if g.badIDs && g.IntN(30) == 0 {
		size += 1 - 2*g.IntN(2)
	}
	id := make([]byte, size)
	for i := range id {
		id[i] = byte(1 + g.IntN(255))
	}
	return protoreflect.ValueOfBytes(id)
}

func (g generator) text() string {
	var s strings.Builder
	for range g.IntN(1 << g.IntN(7)) {
		s.WriteString(fragments[g.IntN(len(fragments))])
	}
	return s.String()
}

func (g generator) scalar(f protoreflect.FieldDescriptor) protoreflect.Value {
	bits := []uint64{0, math.MaxUint64, 1 << 63, g.Uint64(), g.Uint64() >> g.IntN(64)}[g.IntN(5)]
	switch f.Kind() {
	case protoreflect.StringKind:
		return protoreflect.ValueOf(g.text())
	case protoreflect.BytesKind:
		return protoreflect.ValueOf([]byte(g.text()))
	case protoreflect.BoolKind:
		return protoreflect.ValueOf(bits&1 == 1)
	case protoreflect.EnumKind:
		return protoreflect.ValueOfEnum(protoreflect.EnumNumber(g.IntN(30)))
	case protoreflect.DoubleKind:
		return protoreflect.ValueOf([]float64{0, math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, 5e-324, g.NormFloat64()}[g.IntN(7)])
	case protoreflect.Int64Kind, protoreflect.Sfixed64Kind:
		return protoreflect.ValueOf(int64(bits))
	case protoreflect.Int32Kind, protoreflect.Sint32Kind:
		return protoreflect.ValueOf(int32(bits))
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		return protoreflect.ValueOf(uint32(bits))
	default:
		return protoreflect.ValueOf(bits)
	}
}
