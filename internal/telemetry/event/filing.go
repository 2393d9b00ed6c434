package event

import (
	"cmp"
	"strings"
)

// Events are stored, found and deleted by their trace, or without one by their session, before any parser has seen
// them. So where a runtime keeps those is known here, and is all that is known of it outside parsers/.

// filing says where the events of some scopes belong.
type filing struct {
	scopePrefix string
	// sessionKeys are the attributes that name the session, if session.id is not among the event's own.
	sessionKeys []string
	// tracesAreNoTurns says that the trace ids are to be disregarded: a turn's events have several, or none.
	tracesAreNoTurns bool
	// nameKey has a log record's name, where the record's own is something else.
	nameKey string
	// turnKey names the turn. Where the session is not named, each turn stands in for one.
	turnKey string
}

var filings = []filing{
	{
		scopePrefix: "codex_otel", sessionKeys: []string{"conversation.id", "thread_id", "sender_thread_id"},
		tracesAreNoTurns: true, nameKey: "event.name",
	},
	{scopePrefix: "gemini-cli", sessionKeys: []string{"gen_ai.conversation.id"}, tracesAreNoTurns: true},
	{scopePrefix: "com.anthropic.claude_code", turnKey: "prompt.id"},
}

func filingOf(scope string) *filing {
	for i := range filings {
		if strings.HasPrefix(scope, filings[i].scopePrefix) {
			return &filings[i]
		}
	}
	return nil
}

const sessionKey = "session.id"

// Session is the event's session.id attribute, which OpenTelemetry defines for every runtime, or what a runtime has
// in its place.
func (e *Event) Session() string {
	if e.filing == nil || e.Kind == Point {
		return Clip(e.Lookup(sessionKey).String())
	}
	return Clip(e.filing.session(e))
}

func (f *filing) session(e *Event) string {
	id := e.Attrs.Get(sessionKey)
	if id == nil {
		id = e.Attrs.First(f.sessionKeys...)
	}
	if id == nil {
		id = e.Resource.Get(sessionKey)
	}
	switch {
	case id != nil || f.turnKey == "":
		return id.String()
	case !e.TraceID.IsZero(): // a turn's spans do not have its key
		return e.TraceID.String()
	}
	return e.Attrs.String(f.turnKey)
}

func (f *filing) correct(e *Event) {
	// An event that nothing else would find keeps its trace.
	if f.tracesAreNoTurns && e.Session() != "" {
		e.TraceID = TraceID{}
	}
	if f.nameKey != "" && e.Kind == Log {
		e.Name = cmp.Or(e.Attrs.String(f.nameKey), e.Name)
	}
}
