package checks

import (
	"encoding/json"
	"math"
	"strconv"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/tidwall/gjson"
)

const (
	// maxExactInteger is the last up to which a double holds every one.
	maxExactInteger = 1<<53 - 1
	// maxDepth bounds the passes over a text. What lies deeper stays text.
	maxDepth = 32
)

// parsed gives the value that a text stands for if it is JSON, and else the text.
func parsed(text string) ref.Val {
	if !json.Valid([]byte(text)) {
		return types.String(text)
	}
	return valueOf(gjson.Parse(text), 0)
}

// asJSON gives a Go value as the API sends it.
func asJSON(value any) ref.Val {
	encoded, _ := json.Marshal(value) // plain values always encode
	return valueOf(gjson.ParseBytes(encoded), 0)
}

func valueOf(v gjson.Result, depth int) ref.Val {
	switch {
	case v.Type == gjson.Null:
		return types.NullValue
	case v.IsBool():
		return types.Bool(v.Bool())
	case v.Type == gjson.Number && math.Abs(v.Num) > maxExactInteger:
		if id, err := strconv.ParseInt(v.Raw, 10, 64); err == nil {
			return types.Int(id)
		}
		return types.Double(v.Num)
	case v.Type == gjson.Number:
		return types.Double(v.Num)
	case v.Type == gjson.String || depth == maxDepth:
		return types.String(v.String())
	case v.IsArray():
		var items []ref.Val
		for _, item := range v.ForEach {
			items = append(items, valueOf(item, depth+1))
		}
		return listOf(items)
	}
	fields := map[string]any{}
	for key, field := range v.ForEach {
		fields[key.Str] = valueOf(field, depth+1)
	}
	return types.NewStringInterfaceMap(types.DefaultTypeAdapter, fields)
}

func listOf(items []ref.Val) ref.Val { return types.NewRefValList(types.DefaultTypeAdapter, items) }

func isObject(text string) bool { return text[0] == '{' && json.Valid([]byte(text)) }
