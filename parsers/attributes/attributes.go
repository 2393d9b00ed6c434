// Package attributes finds the short values by which an application labels its runs, such as a tenant or a feature.
//
// It is no parser, and ingest never runs it: it reads events that are already stored.
package attributes

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
)

const (
	// MaxKey and MaxValue are in bytes. Anything longer is left out, since a part of it would match wrongly.
	MaxKey, MaxValue = 128, 256
	// MaxKeys holds for each of resources, spans and metadata, so that a flood in one leaves room for the others.
	MaxKeys = 64
)

var (
	// metadataObjects hold metadata as one JSON object or map.
	metadataObjects = []string{"metadata", "langfuse.trace.metadata", "langfuse.observation.metadata"}
	// metadataPrefixes come before each key of metadata that is spread over attributes.
	metadataPrefixes = []string{
		"metadata.", "langsmith.metadata.", "langfuse.trace.metadata.", "langfuse.observation.metadata.",
		"ai.telemetry.metadata.", "traceloop.association.properties.",
	}
	// payloadKeys, and the keys below them, hold what was said or counted in one call, however short it is.
	payloadKeys = []string{
		"input.value", "input.mime_type", "output.value", "output.mime_type", "exception", "user_prompt",
		"gen_ai.prompt", "gen_ai.completion", "gen_ai.input", "gen_ai.output", "gen_ai.system_instructions",
		"gen_ai.usage", "gen_ai.tool.definitions", "gen_ai.tool.call", "gen_ai.task.input", "gen_ai.task.output",
		"llm.input_messages", "llm.output_messages", "llm.prompts", "llm.token_count", "llm.tools",
		"traceloop.entity.input", "traceloop.entity.output", "langfuse.trace.input", "langfuse.trace.output",
		"langfuse.observation.input", "langfuse.observation.output", "ai.prompt", "ai.response", "ai.usage",
		"synapsee.import", "session.evaluations", "gen_ai.agent.description", "gen_ai.tool.description",
	}
	// labelKeys lie below payloadKeys, and are none.
	labelKeys = []string{"gen_ai.prompt.name", "gen_ai.prompt.version"}
	// plumbingPrefixes start the metadata that LangChain adds to each step, which says nothing of the run.
	plumbingPrefixes = []string{"langgraph_", "checkpoint_"}
)

// Name gives the key under which an attribute is kept: a key of metadata goes without its prefix.
func Name(key string) string {
	for _, prefix := range metadataPrefixes {
		name, isMetadata := strings.CutPrefix(key, prefix)
		if isMetadata {
			return name
		}
	}
	return key
}

// Keeps tells whether an attribute with such a name can be found at all.
func Keeps(name string) bool {
	isPayload := slices.ContainsFunc(payloadKeys, func(key string) bool {
		rest, below := strings.CutPrefix(name, key)
		return below && (rest == "" || rest[0] == '.') && !slices.Contains(labelKeys, name)
	})
	isPlumbing := slices.ContainsFunc(plumbingPrefixes, func(p string) bool { return strings.HasPrefix(name, p) })
	return name != "" && len(name) <= MaxKey && utf8.ValidString(name) && !isPayload && !isPlumbing
}

// KeepsValue tells a label from what is too long for one, or a JSON object.
func KeepsValue(value string) bool {
	return value != "" && len(value) <= MaxValue && utf8.ValidString(value) && !strings.HasPrefix(value, `{"`)
}

// Set gathers attributes. Of two values for one name the first stays. The zero value is empty.
type Set struct {
	// Values borrows nothing from the events.
	Values map[string]string

	ofResources, ofSpans, ofMetadata int
	last                             *event.Origin
}

// Add takes those of an event's resource, its metadata, and if it is a span its own.
func (s *Set) Add(e *event.Event) {
	if e.Origin != s.last {
		s.last = e.Origin
		s.addPlain(e.Resource, &s.ofResources)
		s.addMetadata(e.Resource)
	}
	if e.Kind == event.Span {
		s.addPlain(e.Attrs, &s.ofSpans)
	}
	s.addMetadata(e.Attrs)
}

func (s *Set) addPlain(attrs event.Attrs, count *int) {
	for _, a := range attrs {
		if isShort(a.Value) && Name(a.Key) == a.Key && !slices.Contains(metadataObjects, a.Key) {
			s.add(a.Key, a.Value.String(), count)
		}
	}
}

func (s *Set) addMetadata(attrs event.Attrs) {
	for _, a := range attrs {
		name := Name(a.Key)
		switch {
		case slices.Contains(metadataObjects, a.Key):
			s.addObject("", gjson.Parse(a.Value.String()))
		case name != a.Key && isShort(a.Value):
			s.add(name, unquoted(a.Value.String()), &s.ofMetadata)
		}
	}
}

// addObject joins the keys of nested objects with dots.
func (s *Set) addObject(prefix string, object gjson.Result) {
	if !object.IsObject() || len(prefix) >= MaxKey {
		return
	}
	object.ForEach(func(key, value gjson.Result) bool {
		if value.IsObject() {
			s.addObject(prefix+key.Str+".", value)
		} else {
			s.add(prefix+key.Str, value.String(), &s.ofMetadata)
		}
		return s.ofMetadata < MaxKeys
	})
}

func (s *Set) add(name, value string, count *int) {
	_, has := s.Values[name]
	if has || *count == MaxKeys || !KeepsValue(value) || !Keeps(name) {
		return
	}
	if s.Values == nil {
		s.Values = map[string]string{}
	}
	s.Values[strings.Clone(name)] = strings.Clone(value)
	*count++
}

// isShort spares a long value its decoding. It allows for the encoding's own bytes.
func isShort(value event.Value) bool { return len(value) <= 4*MaxValue }

// unquoted reads a string that an exporter has written as JSON.
func unquoted(text string) string {
	if strings.HasPrefix(text, `"`) && gjson.Valid(text) {
		return gjson.Parse(text).Str
	}
	return text
}
