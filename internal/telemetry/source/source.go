// Package source describes the topics on which telemetry enters, and the headers of their records.
package source

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
)

// Default is the source behind the plain OTLP endpoints. Its topics have the Collector's default names.
const Default = "otlp"

// Reserved cannot name a source, whose endpoint would then lie among the routes of the API.
const Reserved = "api"

// Langfuse is the source behind the path that Langfuse's SDKs post to.
const Langfuse = "langfuse"

// builtin sources exist without being configured.
var builtin = []string{Default, "langgraph", "adk", "claude-code", "codex", "gemini-cli", Langfuse}

// A name is a path segment and the part of a topic's name before the dot.
var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,62}$`)

var topicSuffix = [...]string{otlp.Traces: "spans", otlp.Logs: "logs", otlp.Metrics: "metrics"}

// Encoding is the form of a record's value, under the Collector's name for it.
type Encoding string

const (
	Proto Encoding = "otlp_proto"
	JSON  Encoding = "otlp_json"
)

func (e Encoding) validate() error {
	if e != Proto && e != JSON {
		return fmt.Errorf("unknown encoding %.40q: use %s or %s", e, Proto, JSON)
	}
	return nil
}

// Config lists the configured sources. Its zero value has the built-in ones.
type Config struct {
	Sources []Source `name:"source" sep:";" placeholder:"NAME[,workspace=W][,encoding=otlp_json]" help:"Add a source, with the topics NAME.spans, NAME.logs and NAME.metrics and the endpoint /NAME. Repeatable."`
}

// Source is a named way in, with one topic per signal.
type Source struct {
	Name      string
	Workspace string   // if set, the only workspace that may send here
	Encoding  Encoding // of records that carry no header; empty means Proto
}

// UnmarshalText reads name[,workspace=W][,encoding=E].
func (s *Source) UnmarshalText(text []byte) error {
	parts := strings.Split(string(text), ",")
	*s = Source{Name: strings.TrimSpace(parts[0])}
	if !validName.MatchString(s.Name) || s.Name == Reserved {
		return fmt.Errorf("invalid source name %q: use up to 63 of a-z, 0-9, '-' and '_', and not %q", s.Name, Reserved)
	}
	for _, option := range parts[1:] {
		var err error
		switch key, value, _ := strings.Cut(strings.TrimSpace(option), "="); key {
		case "workspace":
			s.Workspace, err = value, workspace.Validate(value)
		case "encoding":
			s.Encoding, err = Encoding(value), Encoding(value).validate()
		default:
			err = fmt.Errorf("unknown option %q: use workspace= or encoding=", key)
		}
		if err != nil {
			return fmt.Errorf("source %s: %w", s.Name, err)
		}
	}
	return nil
}

// Topic is one signal of a source.
type Topic struct {
	Name   string
	Source Source
	Signal otlp.Signal
}

// Set is every source topic of a deployment. All services must be given the same sources.
type Set struct{ topics map[string]Topic }

// NewSet returns the built-in sources and the configured ones, which replace those of the same name.
func NewSet(cfg Config) (*Set, error) {
	set := &Set{topics: map[string]Topic{}}
	for _, name := range builtin {
		set.add(Source{Name: name})
	}
	for i, s := range cfg.Sources {
		if slices.ContainsFunc(cfg.Sources[:i], func(earlier Source) bool { return earlier.Name == s.Name }) {
			return nil, fmt.Errorf("source %s is configured twice", s.Name)
		}
		set.add(s)
	}
	return set, nil
}

func (s *Set) add(source Source) {
	for _, signal := range otlp.Signals {
		name := topicName(source.Name, signal)
		s.topics[name] = Topic{Name: name, Source: source, Signal: signal}
	}
}

func topicName(source string, signal otlp.Signal) string {
	if source == Default {
		return source + "_" + topicSuffix[signal]
	}
	return source + "." + topicSuffix[signal]
}

// Lookup returns the source topic of that name.
func (s *Set) Lookup(topic string) (Topic, bool) {
	t, ok := s.topics[topic]
	return t, ok
}

// TopicOf returns the topic on which a source takes a signal.
func (s *Set) TopicOf(source string, signal otlp.Signal) (Topic, bool) {
	return s.Lookup(topicName(source, signal))
}

// TopicNames returns the name of every source topic, sorted.
func (s *Set) TopicNames() []string {
	names := make([]string, 0, len(s.topics))
	for name := range s.topics {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}
