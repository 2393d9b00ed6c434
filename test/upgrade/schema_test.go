package upgrade_test

import (
	"encoding/json"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// schema is the part of JSON Schema that a program relies on.
type schema struct {
	Ref                  string `json:"$ref"`
	Type                 typeList
	Format, Pattern      string
	Enum                 []any
	Default              any
	Properties           map[string]*schema
	Required             []string
	Items                *schema
	AdditionalProperties *schema

	Minimum, MinLength, MinItems *float64
	Maximum, MaxLength, MaxItems *float64
}

// UnmarshalJSON takes the schemas true and false to say nothing.
func (s *schema) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return nil
	}
	type plain schema
	return json.Unmarshal(data, (*plain)(s))
}

// typeList is empty if any type will do.
type typeList []string

func (l *typeList) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[]string)(l))
	}
	*l = typeList{strings.Trim(string(data), `"`)}
	return nil
}

func (l typeList) covers(other typeList) bool {
	for _, name := range other {
		if !slices.Contains(l, name) && (name != "integer" || !slices.Contains(l, "number")) {
			return len(l) == 0
		}
	}
	return len(l) == 0 || len(other) > 0
}

// mayBeAbsent tells whether a field of an answer is exempt from being there: a score is given only where it is known.
func mayBeAbsent(field string) bool { return field == "score" }

// schemaCheck compares a released schema with today's. An input may take more than it did, and an output give more.
type schemaCheck struct {
	*report
	input bool
	// released and today hold the schemas that references name.
	released, today map[string]*schema
	// within ends the descent into a schema that contains itself.
	within []*schema
}

func (c schemaCheck) compare(where string, old, now *schema) {
	if old == nil {
		return
	}
	if now == nil {
		c.add(where, "is gone")
		return
	}
	old = resolve(old, c.released)
	now = resolve(now, c.today)
	if slices.Contains(c.within, old) {
		return
	}
	c.within = append(slices.Clip(c.within), old)

	if c.input {
		c.compareInput(where, old, now)
	} else {
		c.compareOutput(where, old, now)
	}
	for _, value := range old.Enum {
		if now.Enum != nil && !slices.Contains(now.Enum, value) {
			c.add(where, "has lost the value %v", value)
		}
	}
	for name, property := range old.Properties {
		c.compare(where+"."+name, property, now.Properties[name])
	}
	c.compare(where+"[]", old.Items, now.Items)
	if old.Properties == nil {
		c.compare(where+".*", old.AdditionalProperties, now.AdditionalProperties)
	}
}

func resolve(s *schema, named map[string]*schema) *schema {
	if s.Ref == "" {
		return s
	}
	return named[path.Base(s.Ref)]
}

func (c schemaCheck) compareInput(where string, old, now *schema) {
	if !now.Type.covers(old.Type) {
		c.add(where, "takes %v, and took %v", now.Type, old.Type)
	}
	for _, name := range now.Required {
		if !slices.Contains(old.Required, name) {
			c.add(where+"."+name, "is newly required")
		}
	}
	if old.Default != nil && !reflect.DeepEqual(old.Default, now.Default) {
		c.add(where, "has the default %v, and had %v", now.Default, old.Default)
	}
	for limit, narrowed := range map[string]bool{
		"enum":      old.Enum == nil && now.Enum != nil,
		"pattern":   now.Pattern != "" && now.Pattern != old.Pattern,
		"format":    now.Format != "" && now.Format != old.Format,
		"minimum":   raised(old.Minimum, now.Minimum),
		"minLength": raised(old.MinLength, now.MinLength),
		"minItems":  raised(old.MinItems, now.MinItems),
		"maximum":   lowered(old.Maximum, now.Maximum),
		"maxLength": lowered(old.MaxLength, now.MaxLength),
		"maxItems":  lowered(old.MaxItems, now.MaxItems),
	} {
		if narrowed {
			c.add(where, "takes less, by its %s", limit)
		}
	}
}

func raised(old, now *float64) bool  { return now != nil && (old == nil || *now > *old) }
func lowered(old, now *float64) bool { return now != nil && (old == nil || *now < *old) }

func (c schemaCheck) compareOutput(where string, old, now *schema) {
	allowed := old.Type
	if mayBeAbsent(strings.TrimPrefix(path.Ext(where), ".")) {
		allowed = append(typeList{"null"}, allowed...)
	}
	if !allowed.covers(now.Type) {
		c.add(where, "gives %v, and gave %v", now.Type, old.Type)
	}
	if slices.Contains(old.Type, "string") && old.Format != "" && now.Format != old.Format {
		c.add(where, "is no longer a %s", old.Format)
	}
	for _, name := range old.Required {
		if now.Properties[name] != nil && !slices.Contains(now.Required, name) && !mayBeAbsent(name) {
			c.add(where+"."+name, "is no longer always given")
		}
	}
}

func TestChangedSchemasAreNoticed(t *testing.T) {
	const (
		optional = `{"properties": {"a": {}}}`
		required = `{"properties": {"a": {}}, "required": ["a"]}`
		score    = `{"properties": {"score": {"type": "integer"}}, "required": ["score"]}`
	)
	for _, c := range []struct{ old, now, asInput, asOutput string }{
		{`{}`, optional, "", ""},
		{optional, `{}`, "x.a: is gone", "x.a: is gone"},
		{optional, required, "x.a: is newly required", ""},
		{required, optional, "", "x.a: is no longer always given"},
		{score, `{"properties": {"score": {"type": ["integer", "null"]}}}`, "", ""},
		{score, `{}`, "x.score: is gone", "x.score: is gone"},
		{`{"type": "integer"}`, `{"type": "number"}`, "", "gives [number]"},
		{`{"type": "number"}`, `{"type": "integer"}`, "takes [integer]", ""},
		{`{"type": "array"}`, `{"type": ["array", "null"]}`, "", "gives [array null]"},
		{`{"type": "string"}`, `{}`, "", "gives []"},
		{`{"type": "string", "format": "date-time"}`, `{"type": "string"}`, "", "no longer a date-time"},
		{`{"items": {"type": "string"}}`, `{"items": {"type": "object"}}`, "x[]: takes", "x[]: gives"},
		{`{"additionalProperties": ` + optional + `}`, `{"additionalProperties": {}}`, "x.*.a", "x.*.a"},
		{`{"enum": ["a"]}`, `{"enum": ["a", "b"]}`, "", ""},
		{`{"enum": ["a", "b"]}`, `{"enum": ["a"]}`, "lost the value b", "lost the value b"},
		{`{"default": 50}`, `{"default": 20}`, "has the default 20", ""},
		{`{"maximum": 5, "minimum": 2}`, `{"maximum": 6, "minimum": 1}`, "", ""},
		{`{"maximum": 5}`, `{"maximum": 4}`, "by its maximum", ""},
		{`{"minimum": 5}`, `{"minimum": 6}`, "by its minimum", ""},
		{`{}`, `{"enum": ["a"]}`, "by its enum", ""},
		{`{}`, `{"pattern": "^a"}`, "by its pattern", ""},
		{`{}`, `{"format": "uri"}`, "by its format", ""},
		{`{}`, `{"minLength": 1}`, "by its minLength", ""},
		{`{}`, `{"maxLength": 1}`, "by its maxLength", ""},
		{`{}`, `{"minItems": 1}`, "by its minItems", ""},
		{`{}`, `{"maxItems": 1}`, "by its maxItems", ""},
	} {
		t.Run(c.old+" to "+c.now, func(t *testing.T) {
			for input, want := range map[bool]string{true: c.asInput, false: c.asOutput} {
				var r report
				schemaCheck{report: &r, input: input}.compare("x", parse[*schema](t, c.old), parse[*schema](t, c.now))
				r.expect(t, want)
			}
		})
	}
}

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.500s", err, text)
	}
	return value
}
