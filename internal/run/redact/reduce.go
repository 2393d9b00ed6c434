package redact

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
)

// placeholder stands for a value of which only the presence counts.
const placeholder = "[dropped]"

const (
	// large is the size from which a part is dealt with first, since every later trial would carry it.
	large = 256
	// maxDepth bounds how far JSON is taken apart. Below that it is words.
	maxDepth = 24
)

// A test reports whether a variant of something will do.
type test func(variant []byte) bool

// reducer finds the least variant of a value that passes a test, which the value itself must pass.
// It goes from messages to their fields, from a text into its JSON, and from there to single words.
type reducer struct {
	// stated holds the texts that are kept whole anyway.
	stated []byte
}

func (r reducer) states(text []byte) bool { return bytes.Contains(r.stated, text) }

// part is a field, a member or a word.
type part struct {
	bytes []byte
	fixed bool
	// reduce, if set, gives the least variant of a part that has to stay.
	reduce func(test) []byte
}

// reduceParts leaves out the parts that it can, and reduces the others.
func reduceParts(parts []part, open, between, end string, passes test) []byte {
	join := func(skip []int, at int, variant []byte) []byte {
		joined, empty := []byte(open), true
		for i, p := range parts {
			if len(skip) > 0 && skip[0] == i {
				skip = skip[1:]
			} else if p.bytes != nil {
				if !empty {
					joined = append(joined, between...)
				}
				empty = false
				if i == at {
					p.bytes = variant
				}
				joined = append(joined, p.bytes...)
			}
		}
		return append(joined, end...)
	}
	var bySize [2][]int
	for i, p := range parts {
		small := min(1, large/len(p.bytes))
		bySize[small] = append(bySize[small], i)
	}
	for _, group := range bySize {
		loose := slices.DeleteFunc(slices.Clone(group), func(i int) bool { return parts[i].fixed })
		bisect(0, len(loose), func(lo, hi int) bool {
			if !passes(join(loose[lo:hi], -1, nil)) {
				return false
			}
			for _, i := range loose[lo:hi] {
				parts[i] = part{}
			}
			return true
		})
		for _, i := range group {
			if parts[i].reduce != nil {
				parts[i].bytes = parts[i].reduce(func(variant []byte) bool { return passes(join(nil, i, variant)) })
			}
		}
	}
	return join(nil, -1, nil)
}

// within makes a part of something that wrap encloses.
func within(whole []byte, wrap func([]byte) []byte, reduce func(test) []byte) part {
	return part{bytes: whole, reduce: func(passes test) []byte {
		return wrap(reduce(func(variant []byte) bool { return passes(wrap(variant)) }))
	}}
}

// placeholderValue is an OTLP AnyValue.
var placeholderValue = otlp.AppendBytes(nil, 1, []byte(placeholder))

func (r reducer) message(shape *otlp.Message, message []byte, passes test) []byte {
	if shape == otlp.AnyValue && passes(placeholderValue) {
		return placeholderValue
	}
	var parts []part
	f := otlp.FieldsOf(message)
	for before := f.Rest; f.Next(); before = f.Rest {
		p, number, value := part{bytes: before[:len(before)-len(f.Rest)]}, f.Number, f.Bytes
		wrap := func(value []byte) []byte { return otlp.AppendBytes(make([]byte, 0, len(value)+8), number, value) }
		switch inner := shape.Inner(number); {
		case f.Type != protowire.BytesType:
			p.fixed = true // times, kinds and codes
		case inner != nil:
			p = within(p.bytes, wrap, func(passes test) []byte { return r.message(inner, value, passes) })
		case shape.IsText(number):
			p = within(p.bytes, wrap, func(passes test) []byte { return r.text(value, 0, passes) })
		}
		p.fixed = p.fixed || shape == otlp.AnyValue || shape == otlp.KeyValue
		parts = append(parts, p)
	}
	return reduceParts(parts, "", "", "", passes)
}

func (r reducer) text(text []byte, depth int, passes test) []byte {
	if r.states(text) {
		return text
	}
	if depth < maxDepth && json.Valid(text) {
		if value := gjson.ParseBytes(text); value.Type == gjson.JSON || value.Type == gjson.String {
			if reduced := r.json(value, depth, passes); passes(reduced) {
				return reduced
			}
		}
	}
	var words []part
	for rest := text; len(rest) > 0; {
		n := 1
		for class := classOf(rest[0]); class != 0 && n < len(rest) && classOf(rest[n]) == class; {
			n++
		}
		words, rest = append(words, part{bytes: rest[:n]}), rest[n:]
	}
	return reduceParts(words, "", "", "", passes)
}

// classOf is the same for the bytes of one word, and 0 for a byte that stands alone.
func classOf(c byte) int {
	switch {
	case c >= 0x80:
		return 2
	case c == '_' || c == '-' || (c >= '0' && c <= '9') || (c|0x20 >= 'a' && c|0x20 <= 'z'):
		return 1
	}
	return 0
}

// json writes the value anew, so its result may fail a test that looks at the spacing or the escapes.
func (r reducer) json(value gjson.Result, depth int, passes test) []byte {
	if stand := quote([]byte(placeholder)); passes(stand) {
		return stand
	}
	switch {
	case value.Type == gjson.String:
		return within(nil, quote, func(passes test) []byte {
			return r.text([]byte(value.Str), depth+1, passes)
		}).reduce(passes)
	case value.Type != gjson.JSON:
		return []byte(value.Raw)
	case depth >= maxDepth:
		return r.text([]byte(value.Raw), depth, passes)
	}
	open, end := "[", "]"
	if value.IsObject() {
		open, end = "{", "}"
	}
	var members []part
	value.ForEach(func(key, member gjson.Result) bool {
		var head []byte
		if open == "{" {
			head = []byte(key.Raw + ":")
		}
		wrap := func(value []byte) []byte { return slices.Concat(head, value) }
		members = append(members, within(wrap([]byte(member.Raw)), wrap, func(passes test) []byte {
			return r.json(member, depth+1, passes)
		}))
		return true
	})
	return reduceParts(members, open, ",", end, passes)
}

func quote(text []byte) []byte { return gjson.AppendJSONString(nil, string(text)) }
