package conversation

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Text is a distinct piece of content. What is worked out from it is worked out once.
type Text struct {
	Body string
	// GivenAt is the first step that could have read it from a prompt's author, the user or a tool.
	// It is 0 for what only a model wrote.
	GivenAt int
	// SaidBy is the first step at which a model wrote it, if one did.
	SaidBy *Step
	// Memo is for a reader to keep what it has worked out.
	Memo any

	fields    []Field
	parsed    bool
	canonical string
}

// Empty tells whether there is no text.
func (t *Text) Empty() bool { return t.Body == "" }

// Field is a string, number or boolean in JSON, under the nearest key above it.
type Field struct {
	Key, Value string
	IsString   bool
}

const (
	maxFieldDepth     = 16
	maxCanonicalBytes = 8 << 10
)

// Fields reads the text as a JSON object or array. Any other text is one field with no key.
func (t *Text) Fields() []Field {
	if !t.parsed && t.Body != "" {
		t.parsed = true
		if t.IsJSON() {
			t.fields = appendFields(nil, "", gjson.Parse(t.Body), 0)
		} else {
			t.fields = []Field{{Value: t.Body, IsString: true}}
		}
	}
	return t.fields
}

// IsJSON tells whether the text looks like a JSON object or array.
func (t *Text) IsJSON() bool {
	s := t.Body
	if len(s) < 2 {
		return false
	}
	first, last := s[0], s[len(s)-1]
	return first == '{' && last == '}' ||
		first == '[' && last == ']' && strings.IndexByte("{[\"]-0123456789 \n", s[1]) >= 0
}

func appendFields(fields []Field, key string, v gjson.Result, depth int) []Field {
	if v.Type == gjson.Null {
		return fields
	}
	if v.Type != gjson.JSON || depth == maxFieldDepth {
		return append(fields, Field{key, v.String(), v.Type == gjson.String})
	}
	v.ForEach(func(k, inner gjson.Result) bool {
		if k.Type == gjson.String {
			fields = appendFields(fields, k.Str, inner, depth+1)
		} else {
			fields = appendFields(fields, key, inner, depth+1)
		}
		return true
	})
	return fields
}

func (t *Text) give(step int) {
	if t.Body != "" && (t.GivenAt == 0 || step < t.GivenAt) {
		t.GivenAt = step
	}
}

// Canonical is the same for JSON that differs only in spacing and the order of keys.
func (t *Text) Canonical() string {
	if t.canonical == "" {
		t.canonical = t.Body
		if t.IsJSON() && len(t.Body) <= maxCanonicalBytes {
			var fields []string
			for _, f := range t.Fields() {
				fields = append(fields, f.Key+"="+f.Value)
			}
			slices.SortStableFunc(fields, func(a, b string) int {
				return strings.Compare(a[:strings.IndexByte(a, '=')], b[:strings.IndexByte(b, '=')])
			})
			t.canonical = "{" + strings.Join(fields, "\x00")
		}
	}
	return t.canonical
}

func (t *Text) sayBy(s *Step) {
	if t.Body != "" && t.SaidBy == nil {
		t.SaidBy = s
	}
}
