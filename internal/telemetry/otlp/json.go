package otlp

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

const byteOrderMark = "\xef\xbb\xbf"

// FromJSON transcodes an OTLP JSON export request to protobuf, which must then pass Check: an id that is neither hex
// nor base64, or a value nested too deep, comes out in a form for which Check refuses that event alone.
//
// Fields keep their JSON order and stated defaults, so equal requests need not give equal bytes.
// Invalid UTF-8 is passed on, and a lone surrogate becomes U+FFFD.
func FromJSON(signal Signal, body []byte) ([]byte, error) {
	return AppendFromJSON(make([]byte, 0, len(body)), signal, body)
}

// AppendFromJSON is FromJSON into a buffer of the caller's.
func AppendFromJSON(dst []byte, signal Signal, body []byte) ([]byte, error) {
	t := transcoder{scanner: newScanner(body), out: builder{buf: dst}, request: requests[signal]}
	t.peek()
	if t.pos < len(body) {
		t.object(t.request, 0)
		t.peek()
		if t.pos < len(body) {
			t.fail("more follows the end of the request")
		}
	}
	if t.err != nil {
		return nil, fmt.Errorf("not OTLP %s in JSON: %w", signal, t.err)
	}
	return t.out.finish(), nil
}

// signalOfJSON returns the signal of the OTLP JSON request that starts body, or 0 if it starts with something else.
func signalOfJSON(body []byte) Signal {
	s := newScanner(body)
	for more := s.begin('{', '}'); more; more = s.next('}') {
		if signal := signalOfKey(s.key()); signal != 0 {
			return signal
		}
		s.skip()
	}
	return 0
}

// sizeOfJSON returns the size of the JSON value that starts body, or of all of body if that value is malformed.
func sizeOfJSON(body []byte) int {
	s := newScanner(body)
	s.skip()
	return s.pos
}

func signalOfKey(key []byte) Signal {
	for _, signal := range Signals {
		if requests[signal].named(key) != nil {
			return signal
		}
	}
	return 0
}

type transcoder struct {
	scanner
	out     builder
	request *Message
}

// object transcodes the fields of m. depth counts the values around it.
func (t *transcoder) object(m *Message, depth int) {
	if m == AnyValue {
		depth++
		if depth > MaxDepth {
			t.skip()
			return
		}
	}
	for more := t.begin('{', '}'); more; more = t.next('}') {
		key := t.key()
		switch f := m.named(key); {
		case f == nil:
			if m == t.request && signalOfKey(key) != 0 {
				t.fail("it holds %s", signalOfKey(key))
			}
			t.skip()
		case t.null():
		case f.repeated:
			for more := t.begin('[', ']'); more; more = t.next(']') {
				if !t.null() {
					t.value(m, f, depth)
				}
			}
		default:
			t.value(m, f, depth)
		}
	}
}

func (t *transcoder) value(m *Message, f *field, depth int) {
	if f.wire != protowire.BytesType {
		t.scalar(m, f)
		return
	}
	want, what := byte('"'), "a string"
	if f.message != nil {
		want, what = '{', "an object"
	}
	if t.peek() != want {
		t.unexpected(what + " for " + f.jsonName)
		return
	}
	handle := t.out.open(f.number)
	switch {
	case f.message != nil:
		t.object(f.message, depth)
	case f.kind == protoreflect.StringKind:
		t.out.buf = t.appendString(t.out.buf)
	case f.idSize != 0:
		text, decode := t.text(), hex.AppendDecode
		// Protobuf's own JSON encoder writes ids in base64, whose padding tells it from hex.
		if len(text) == base64.StdEncoding.EncodedLen(f.idSize) && text[len(text)-1] == '=' {
			decode = appendBase64
		}
		id, err := decode(t.out.buf, text)
		if err != nil {
			id = append(t.out.buf, 0) // no id is one byte long
		}
		t.out.buf = id
	default:
		t.base64(f)
	}
	t.out.close(handle)
}

// base64 takes either alphabet, padded or not, as protobuf's JSON mapping does.
func (t *transcoder) base64(f *field) {
	var err error
	t.out.buf, err = appendBase64(t.out.buf, t.text())
	if err != nil {
		t.fail("%s is not base64", f.jsonName)
	}
}

func appendBase64(to, text []byte) ([]byte, error) {
	encoding := base64.RawStdEncoding
	if bytes.ContainsAny(text, "-_") {
		encoding = base64.RawURLEncoding
	}
	return encoding.AppendDecode(to, bytes.TrimRight(text, "="))
}

// scalar transcodes a number, a boolean or an enum, quoted or not.
func (t *transcoder) scalar(m *Message, f *field) {
	var text []byte
	if t.peek() == '"' {
		text = t.text()
	} else {
		text = t.literal()
	}
	bits, ok := scalarBits(f, text)
	if !ok && m == AnyValue && f.kind == protoreflect.Int64Kind {
		// JavaScript exporters send every whole number as intValue, also those that only a double can hold.
		double := AnyValue.named([]byte("doubleValue"))
		bits, ok = scalarBits(double, text)
		if ok {
			f = double
		}
	}
	if !ok {
		t.fail("%s is not a valid %s", f.jsonName, f.kind)
		return
	}
	// Only numbers take more room in protobuf than in JSON.
	if t.out.size() > max(MaxRequestBytes, len(t.in)) {
		t.fail("it is larger than %d MiB as protobuf", MaxRequestBytes>>20)
	}
	buf := AppendTag(t.out.buf, f.number, f.wire)
	switch f.wire {
	case protowire.Fixed64Type:
		t.out.buf = protowire.AppendFixed64(buf, bits)
	case protowire.Fixed32Type:
		t.out.buf = protowire.AppendFixed32(buf, uint32(bits))
	default:
		t.out.buf = protowire.AppendVarint(buf, bits)
	}
}

// scalarBits returns the value of f that text spells, as it goes on the wire.
func scalarBits(f *field, text []byte) (uint64, bool) {
	switch f.kind {
	case protoreflect.BoolKind:
		return protowire.EncodeBool(string(text) == "true"), string(text) == "true" || string(text) == "false"
	case protoreflect.DoubleKind:
		v, err := strconv.ParseFloat(string(text), 64)
		return math.Float64bits(v), err == nil
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		v, err := strconv.ParseUint(string(plainInteger(text)), 10, 64)
		return v, err == nil
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		v, err := strconv.ParseUint(string(plainInteger(text)), 10, 32)
		return v, err == nil
	case protoreflect.Int64Kind, protoreflect.Sfixed64Kind:
		v, err := strconv.ParseInt(string(plainInteger(text)), 10, 64)
		return uint64(v), err == nil
	}
	v, err := strconv.ParseInt(string(plainInteger(text)), 10, 32)
	if f.kind == protoreflect.Sint32Kind {
		return protowire.EncodeZigZag(v), err == nil
	}
	if err != nil && f.enum != nil {
		// The specification asks for integers, but the Collector takes names and so senders use them.
		if named := f.enum.Values().ByName(protoreflect.Name(text)); named != nil {
			return uint64(named.Number()), true
		}
	}
	return uint64(v), err == nil
}

// plainInteger respells a whole number such as 1.7e18 or 3.0 in digits alone, exactly. It leaves other text as it is.
func plainInteger(text []byte) []byte {
	if len(text) > 64 || !bytes.ContainsAny(text, ".eE") {
		return text
	}
	// The rough value bounds the exponent, and with it the work of finding the exact one.
	rough, err := strconv.ParseFloat(string(text), 64)
	if err == nil && rough == 0 {
		return []byte("0")
	}
	if err == nil && math.Abs(rough) < 1e20 {
		if exact, ok := new(big.Rat).SetString(string(text)); ok && exact.IsInt() {
			return exact.Num().Append(nil, 10)
		}
	}
	return text
}
