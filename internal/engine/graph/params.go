package graph

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// params are a query's parameters. They are encoded here, since the driver's quoting changes some characters.
type params map[string]any

const maxParamDepth = 32

var paramName = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

// header is the text that goes before the query.
func (p params) header() ([]byte, error) {
	if len(p) == 0 {
		return nil, nil
	}
	size := 0
	for _, value := range p {
		list, _ := value.(encodedList)
		size += len(list)
	}
	b := append(make([]byte, 0, size+size/8), "CYPHER "...)
	for name, value := range p {
		if !paramName.MatchString(name) {
			return nil, fmt.Errorf("the parameter name %q is not letters, digits and underscores", name)
		}
		var err error
		if b, err = appendValue(append(b, "`"+name+"`="...), value, 0); err != nil {
			return nil, fmt.Errorf("the parameter %s %w", name, err)
		}
		b = append(b, ' ')
	}
	return b, nil
}

// encodedList is a list's items, already encoded.
type encodedList []byte

// appendValue takes what encoding/json decodes to, and this package's own types.
func appendValue(b []byte, value any, depth int) ([]byte, error) {
	if depth > maxParamDepth {
		return nil, fmt.Errorf("is nested more than %d deep", maxParamDepth)
	}
	switch v := value.(type) {
	case nil:
		return append(b, "null"...), nil
	case encodedList:
		return append(append(append(b, '['), v...), ']'), nil
	case string:
		return appendText(b, v), nil
	case key:
		return appendText(b, v.String()), nil
	case bool:
		return strconv.AppendBool(b, v), nil
	case int:
		return strconv.AppendInt(b, int64(v), 10), nil
	case int64:
		return strconv.AppendInt(b, v, 10), nil
	case json.Number:
		if whole, err := v.Int64(); err == nil {
			return appendValue(b, whole, depth)
		}
		number, err := v.Float64()
		if err != nil {
			return nil, fmt.Errorf("holds %s, which is out of range", v)
		}
		return appendValue(b, number, depth)
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, fmt.Errorf("holds %v, which Cypher cannot write", v)
		}
		if math.Abs(v) < 1<<53 { // JSON has one kind of number, and LIMIT needs an integer
			return strconv.AppendFloat(b, v, 'f', -1, 64), nil
		}
		return append(b, strings.Replace(strconv.FormatFloat(v, 'e', -1, 64), "+", "", 1)...), nil
	case []any:
		return appendList(b, v, depth)
	case []string:
		return appendList(b, v, depth)
	case []key:
		return appendList(b, v, depth)
	case []int64:
		return appendList(b, v, depth)
	case map[string]any:
		return appendMap(b, v, depth)
	}
	return nil, fmt.Errorf("holds a %T, which is no JSON value", value)
}

func appendList[T any](b []byte, items []T, depth int) (_ []byte, err error) {
	b = append(b, '[')
	for _, item := range items {
		if b, err = appendValue(separate(b), item, depth+1); err != nil {
			return nil, err
		}
	}
	return append(b, ']'), nil
}

func appendMap(b []byte, entries map[string]any, depth int) (_ []byte, err error) {
	b = append(b, '{')
	for name, item := range entries {
		if name == "" || strings.ContainsAny(name, "`\x00") {
			return nil, fmt.Errorf("has the key %q, which Cypher cannot write", name)
		}
		if b, err = appendValue(append(separate(b), "`"+name+"`:"...), item, depth+1); err != nil {
			return nil, err
		}
	}
	return append(b, '}'), nil
}

// separate adds a comma, unless the list or map has just begun.
func separate(b []byte) []byte {
	if len(b) == 0 || b[len(b)-1] == '[' || b[len(b)-1] == '{' {
		return b
	}
	return append(b, ',')
}

// storedNUL stands for NUL, which would end FalkorDB's C strings. It is NUL's two-byte form, which no UTF-8 holds.
const storedNUL = "\xc0\x80"

// appendText escapes only the quote and the backslash: FalkorDB takes every other byte as it is, and has no \u.
func appendText(b []byte, s string) []byte {
	b = append(b, '"')
	for i := range len(s) {
		switch c := s[i]; c {
		case '"', '\\':
			b = append(b, '\\', c)
		case 0:
			b = append(b, storedNUL...)
		default:
			b = append(b, c)
		}
	}
	return append(b, '"')
}

func decodeText(s string) string { return strings.ReplaceAll(s, storedNUL, "\x00") }
