package event

import (
	"encoding/binary"
	"encoding/json"
	"iter"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
)

// Attr is one attribute.
type Attr struct {
	Key   string
	Value Value
}

// Attrs are attributes in the order sent.
type Attrs []Attr

func appendAttrs(to Attrs, message []byte, number uint64) Attrs {
	f := otlp.FieldsOf(message)
	for f.Next() {
		if f.Number == number {
			to = append(to, readAttr(f.Bytes))
		}
	}
	return to
}

// SplitAttr reads a KeyValue in the form that every exporter writes: a short key, then a value, and nothing else.
func SplitAttr(keyValue []byte) (key []byte, value Value, plain bool) {
	const keyTag, valueTag = keyValueKey<<3 | 2, keyValueValue<<3 | 2
	if len(keyValue) < 4 || keyValue[0] != keyTag || keyValue[1] >= 0x80 {
		return nil, nil, false
	}
	end := 2 + int(keyValue[1])
	if end+2 > len(keyValue) || keyValue[end] != valueTag {
		return nil, nil, false
	}
	size, n := binary.Uvarint(keyValue[end+1:])
	value = keyValue[end+1+max(n, 0):]
	return keyValue[2:end], value, n > 0 && size == uint64(len(value))
}

func readAttr(keyValue []byte) (a Attr) {
	if key, value, plain := SplitAttr(keyValue); plain {
		return Attr{borrow(key), value}
	}
	f := otlp.FieldsOf(keyValue)
	for f.Next() {
		switch f.Number {
		case keyValueKey:
			a.Key = borrow(f.Bytes)
		case keyValueValue:
			a.Value = f.Bytes
		}
	}
	return a
}

// Get gives nil for a missing attribute.
func (attrs Attrs) Get(key string) Value {
	for i := range attrs {
		if attrs[i].Key == key {
			return attrs[i].Value
		}
	}
	return nil
}

// First gives the value of the first of the keys that is present and not empty.
func (attrs Attrs) First(keys ...string) Value {
	for _, key := range keys {
		if v := attrs.Get(key); !v.IsEmpty() {
			return v
		}
	}
	return nil
}

// String is First as text.
func (attrs Attrs) String(keys ...string) string { return attrs.First(keys...).String() }

// Int is First as a whole number.
func (attrs Attrs) Int(keys ...string) int64 { return attrs.First(keys...).Int() }

// Map gives the attributes as plain Go values; see Value.Any.
func (attrs Attrs) Map() map[string]any {
	m := make(map[string]any, len(attrs))
	for _, a := range attrs {
		m[text([]byte(a.Key))] = a.Value.Any()
	}
	return m
}

// Value is an OTLP AnyValue. Runtimes change types between versions, so each accessor converts
// what it can, and gives the zero value for the rest and for a nil Value.
type Value []byte

func (v Value) field() otlp.Fields {
	f := otlp.FieldsOf(v)
	var last otlp.Fields
	for f.Next() {
		if f.Number <= valueBytes {
			last = f
		}
	}
	return last
}

// IsEmpty holds for a missing value, a null and an empty string.
func (v Value) IsEmpty() bool { return len(v) == 0 || (len(v) == 2 && v[0]>>3 == valueString) }

// String gives a string or bytes as text, and anything else as JSON.
func (v Value) String() string {
	switch f := v.field(); f.Number {
	case 0:
		return ""
	case valueString, valueBytes:
		return text(f.Bytes)
	case valueInt:
		return strconv.FormatInt(int64(f.Scalar), 10)
	}
	encoded, _ := json.Marshal(v.Any()) // Any gives only what JSON can hold
	return string(encoded)
}

// Float gives a finite number, from a string too.
func (v Value) Float() (n float64, ok bool) {
	switch f := v.field(); f.Number {
	case valueInt:
		return float64(int64(f.Scalar)), true
	case valueDouble:
		n, ok = math.Float64frombits(f.Scalar), true
	case valueString:
		var err error
		n, err = strconv.ParseFloat(borrow(f.Bytes), 64)
		ok = err == nil
	}
	if !ok || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, false
	}
	return n, true
}

// Int gives a whole number, from a double or a string too.
func (v Value) Int() int64 {
	if f := v.field(); f.Number == valueInt {
		return int64(f.Scalar)
	}
	if n, _ := v.Float(); math.Abs(n) < math.MaxInt64 {
		return int64(n)
	}
	return 0
}

// Bool gives a boolean, from a string too.
func (v Value) Bool() (b, ok bool) {
	switch f := v.field(); f.Number {
	case valueBool:
		return f.Scalar != 0, true
	case valueString:
		b, err := strconv.ParseBool(borrow(f.Bytes))
		return b, err == nil
	}
	return false, false
}

// Items lists an array's values.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		array := v.field()
		if array.Number != valueArray {
			return
		}
		f := otlp.FieldsOf(array.Bytes)
		for f.Next() {
			if f.Number == listValues && !yield(f.Bytes) {
				return
			}
		}
	}
}

// Entries gives a map's entries.
func (v Value) Entries() Attrs {
	if f := v.field(); f.Number == valueMap {
		return appendAttrs(nil, f.Bytes, listValues)
	}
	return nil
}

// Any gives the value as JSON would hold it. NaN and the infinities become strings, and so do bytes that are text.
func (v Value) Any() any {
	switch f := v.field(); f.Number {
	case valueString:
		return text(f.Bytes)
	case valueBool:
		return f.Scalar != 0
	case valueInt:
		return int64(f.Scalar)
	case valueDouble:
		if n, finite := v.Float(); finite {
			return n
		}
		return strconv.FormatFloat(math.Float64frombits(f.Scalar), 'g', -1, 64)
	case valueArray:
		items := []any{}
		for item := range v.Items() {
			items = append(items, item.Any())
		}
		return items
	case valueMap:
		return v.Entries().Map()
	case valueBytes:
		if utf8.Valid(f.Bytes) {
			return borrow(f.Bytes)
		}
		return f.Bytes
	}
	return nil
}
