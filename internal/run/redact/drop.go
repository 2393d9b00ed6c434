package redact

import (
	"fmt"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/mask"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/evaluation"
	"github.com/synapsee/synapsee/proto/pb"
)

// Config says whose content is dropped.
type Config struct {
	All        bool     `name:"drop-content" help:"Store no prompt, reply, tool input or output, or error text: of each event only what summaries and the graph need."`
	Workspaces []string `name:"drop-content-in" placeholder:"WORKSPACE" help:"Do so only in this workspace. Repeatable."`
}

// Validate refuses a name that no workspace can have, which would drop nothing.
func (c Config) Validate() error {
	for _, name := range c.Workspaces {
		if err := workspace.Validate(name); err != nil {
			return fmt.Errorf("--drop-content-in: %w", err)
		}
	}
	return nil
}

// Drops reports whether a workspace's content is dropped.
func (c Config) Drops(workspace string) bool {
	return c.All || slices.Contains(c.Workspaces, workspace)
}

// droppedAttribute is a field of a Resource, which tells readers why its events hold nothing.
var droppedAttribute = otlp.AppendBytes(nil, 1,
	otlp.AppendBytes(otlp.AppendBytes(nil, 1, []byte(parsers.ContentDropped)), 2, []byte{2 << 3, 1}))

// Drop gives the least of an event that has the same facts, session and name, and the same scores but for their
// words. It keeps its id, and borrows nothing that e does not.
func (r *Redactor) Drop(e *event.Event) *event.Event {
	origin, data := r.dropText(e)
	dropped := new(event.Event)
	dropped.Read(e.Kind, origin, data)
	dropped.ID = e.ID
	return dropped
}

func (r *Redactor) dropText(e *event.Event) (*event.Origin, []byte) {
	r.begin(e)
	want, session, got := r.parse(e, e.Origin, e.OTLP, new(pb.Facts)), e.Session(), new(pb.Facts)
	scores := evaluation.WithoutWords(evaluation.Read(e))
	holds := func(origin *event.Origin, data []byte) bool {
		return r.budget < 0 || (r.parse(e, origin, data, got).EqualVT(want) && r.trial.Session() == session &&
			(r.trial.Name == e.Name || !isName(e.Name)) &&
			(scores == nil || slices.Equal(evaluation.WithoutWords(evaluation.Read(&r.trial)), scores)))
	}
	stated, _ := want.MarshalVT() // facts always marshal
	least := reducer{stated: append(stated, session...)}
	for _, s := range scores {
		least.stated = append(least.stated, s.Name+s.Session+s.Identifier+s.LangfuseID...)
	}
	if isName(e.Name) {
		least.stated = append(least.stated, e.Name...)
	}

	if e.Kind == event.Point {
		// No parser says which of a point's attributes tell its series apart, so those that may be text give way to a
		// hash.
		edit := func(_ string, text []byte) ([]byte, bool) {
			if isWord(string(text)) || least.states(text) {
				return text, false
			}
			return []byte("[dropped:" + mask.Fingerprint(text) + "]"), true
		}
		return marked(e.Topic, event.EditOrigin(e.Raw, edit)), event.EditText(e.Kind, e.OTLP, edit)
	}

	passes := func(data []byte) bool { return holds(e.Origin, data) }
	data := least.message(e.Kind.Message(), e.OTLP, passes)
	if !isName(e.Name) { // an attribute may have stayed only because it was equal to the name
		data = least.message(e.Kind.Message(), data, passes)
	}
	if r.reduced.from != e.Origin || r.budget < 0 || !holds(r.reduced.to, data) {
		read := func(encoded []byte) *event.Origin {
			raw := new(pb.Origin)
			_ = raw.UnmarshalVTUnsafe(encoded) // only whole fields were taken out
			return marked(e.Topic, raw)
		}
		whole, _ := e.Raw.MarshalVT() // cannot fail for this schema
		r.reduced.from, r.reduced.to = e.Origin, read(least.message(otlp.Origin, whole, func(encoded []byte) bool {
			return holds(read(encoded), data)
		}))
	}
	return r.reduced.to, data
}

func marked(topic string, raw *pb.Origin) *event.Origin {
	raw.Resource = slices.Concat(raw.Resource, droppedAttribute)
	return event.NewOrigin(topic, raw)
}

const maxName = 80

// isName tells what OpenTelemetry means a name to be, an operation and its target, from a sentence used as one.
func isName(s string) bool {
	operation, target, _ := strings.Cut(s, " ")
	return isWord(operation) && isWord(target)
}

func isWord(s string) bool {
	return len(s) <= maxName && !strings.ContainsFunc(s, func(c rune) bool { return c <= ' ' || c > '~' || c == '"' })
}
