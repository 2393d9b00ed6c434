// Package imported is what `synapsee import` makes of a transcript: it writes the events, and parses them.
//
// A transcript has each message once, and so do these events: a model call holds only what its prompt adds to that of
// the call before. The readers of a runtime's own files are in that runtime's folder.
package imported

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	// Scope has the runtime's name as its version.
	Scope = "synapsee.import"
	// ScoreID is the identifier of a score that has no time but that of its import.
	ScoreID = "import"

	notOurs = parse.Declined("the scope is not " + Scope)
)

// The events.
const (
	eventRequest = "request"
	eventModel   = "model_call"
	eventTool    = "tool_call"
	eventAnswer  = "run_ended"
)

// Their attributes.
const (
	prefix = Scope + "."

	keyDuration = prefix + "duration_ns"
	keyUndated  = prefix + "undated"
	keyTurn     = prefix + "turn"
	keyAgent    = prefix + "agent"
	keyRun      = prefix + "run"
	keyParent   = prefix + "parent_run"
	keyID       = prefix + "id"
	keyFailed   = prefix + "failed"
	keyError    = prefix + "error"
	keyInput    = prefix + "input.messages"

	keyModel      = prefix + "model"
	keyUsage      = prefix + "usage"
	keyTier       = prefix + "service_tier"
	keyFinish     = prefix + "finish_reason"
	keyUnfinished = prefix + "unfinished"
	keyFollows    = prefix + "follows"
	keyPartial    = prefix + "partial"
	keySystem     = prefix + "system_prompt"
	keyTools      = prefix + "tools"
	keyOutput     = prefix + "output.messages"

	keyTool      = prefix + "tool"
	keyCallID    = prefix + "call_id"
	keyArguments = prefix + "arguments"
	keyResult    = prefix + "result"
	keyImages    = prefix + "images"
	keyDenied    = prefix + "denied"
	keyMessage   = prefix + "message_kind"
	keyTo        = prefix + "to"
	keyAlias     = prefix + "alias"
	keyAnswered  = prefix + "answered"
)

// Parser reads the events that a Thread writes.
type Parser struct{}

func (Parser) Name() string { return "import" }

func (Parser) Parse(e *event.Event, out *pb.Facts) error {
	if e.Scope != Scope {
		return notOurs
	}
	c := out.Context
	c.Runtime, c.Imported, c.Undated = e.ScopeVersion, true, isSet(e.Attrs, keyUndated)
	out.Failed = isSet(e.Attrs, keyFailed)
	out.Run = &pb.Run{Agent: e.Attrs.String(keyAgent)}
	var key uint64
	if e.Kind == event.Log {
		placeLog(e, out)
		key = parse.Key(e.Attrs.String(keyID))
	}
	switch e.Name {
	case eventRequest:
		out.Run.Begins = e.Kind == event.Log
		if e.Kind == event.Span {
			out.Run.Identity = pb.Run_THIS_SPAN
		}
	case eventAnswer:
		out.Run.Ends = true
	case eventModel:
		usage := parse.Usage{ServiceTier: e.Attrs.String(keyTier)}
		usage.Read(gjson.Parse(e.Attrs.String(keyUsage)))
		out.Model = usage.Describe(&pb.ModelCall{Key: key, Model: e.Attrs.String(keyModel)})
	case eventTool:
		out.Tool = &pb.ToolCall{Key: key, Name: e.Attrs.String(keyTool), Denied: isSet(e.Attrs, keyDenied)}
		out.Message = messageOf(e)
	}
	return nil
}

// placeLog uses the runtime's own ids, so that the record joins what the runtime exported of the same session.
func placeLog(e *event.Event, out *pb.Facts) {
	out.Context.SessionIsUnit, out.Context.Turn = true, parse.Key(e.Attrs.String(keyTurn))
	out.Run.Identity = pb.Run_TURN
	if run := e.Attrs.String(keyRun); run != "" {
		out.Run.Identity, out.Run.Key, out.Run.ParentKey = pb.Run_KEY, parse.Key(run), parse.Key(e.Attrs.String(keyParent))
	}
	if duration := e.Attrs.Int(keyDuration); duration > 0 && duration < out.Start {
		out.Start, out.Duration = out.Start-duration, duration
	}
	// A call is written again once more of it is known. As another kind of report, that is not a second call.
	out.Report = uint32(e.ID)
}

func messageOf(e *event.Event) *pb.Message {
	kind, known := pb.Message_Kind_value[strings.ToUpper(e.Attrs.String(keyMessage))]
	if !known {
		return nil
	}
	m := &pb.Message{Kind: pb.Message_Kind(kind), Alias: e.Attrs.String(keyAlias), Answered: isSet(e.Attrs, keyAnswered)}
	if to := e.Attrs.String(keyTo); to != "" {
		m.To = []string{to}
	}
	return m
}

func (Parser) Content(e *event.Event) (c parse.Content) {
	c.Input, c.Error = decodeMessages(e.Attrs.Get(keyInput)), e.Attrs.String(keyError)
	switch e.Name {
	case eventModel:
		system := parse.Said(parse.RoleSystem, e.Attrs.String(keySystem))
		c.Input, c.Output = append(system, c.Input...), decodeMessages(e.Attrs.Get(keyOutput))
		c.Tools, c.Unfinished = decodeTools(e.Attrs.Get(keyTools)), isSet(e.Attrs, keyUnfinished)
		c.Link = parse.Link{
			ID: e.Attrs.String(keyID), Follows: e.Attrs.String(keyFollows), NewSystem: system != nil,
			Partial: isSet(e.Attrs, keyPartial),
		}
	case eventTool:
		c.Arguments, c.Result = e.Attrs.String(keyArguments), e.Attrs.String(keyResult)
		c.Images, c.CallID, c.NeverFatal = decodeImages(e.Attrs.Get(keyImages)), e.Attrs.String(keyCallID), true
	}
	return c
}
