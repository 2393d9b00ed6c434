package imported

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

// Thread writes the steps of one history of messages, as they are read. Times are Unix nanoseconds.
type Thread struct {
	Writer *Writer
	Origin *Origin
	Place
	// Partial says that the model is given more than the thread is told of.
	Partial bool

	// last is the latest model call, and added what the history has gained since its reply.
	last  string
	added []parse.Message
	// The next call states the system prompt and the tools, if they have changed.
	system                string
	tools                 []parse.Tool
	sameSystem, sameTools bool
	// latest is the start of the latest step.
	latest int64
}

// Place is where steps belong. With a TraceID they are spans, and else log records that name the runtime's own ids.
type Place struct {
	Session, Turn, Agent string
	// Run names a subagent's run, and ParentRun the subagent that started it.
	Run, ParentRun string

	TraceID event.TraceID
	// Root is the span of the trace's request.
	Root event.SpanID
	// Undated says that the times are made up.
	Undated bool
}

// Add puts messages at the end of the history.
func (t *Thread) Add(messages ...parse.Message) { t.added = append(t.added, messages...) }

// Relay adds what the runtime said in the user's role.
func (t *Thread) Relay(messages ...parse.Message) {
	for _, m := range messages {
		m.Relayed = m.Role == parse.RoleUser
		t.Add(m)
	}
}

// RelayUnanswered keeps the user's messages since the last reply from passing for the next request's, as where a fork
// was made in the middle of a turn.
func (t *Thread) RelayUnanswered() {
	for i := len(t.added) - 1; i >= 0 && t.added[i].Role != parse.RoleAssistant; i-- {
		t.added[i].Relayed = t.added[i].Role == parse.RoleUser
	}
}

// SetSystem sets the system prompt of the calls that follow.
func (t *Thread) SetSystem(system string) {
	t.system, t.sameSystem = system, t.sameSystem && system == t.system
}

// SetTools sets the tools on offer to them.
func (t *Thread) SetTools(tools []parse.Tool) {
	t.tools, t.sameTools = tools, t.sameTools && slices.Equal(tools, t.tools)
}

// Last gives the ID of the latest model call.
func (t *Thread) Last() string { return t.last }

// Rewind takes the history back to the reply of a call, or with no ID empties it.
func (t *Thread) Rewind(call string) {
	t.last, t.added, t.sameSystem, t.sameTools = call, nil, false, false
}

// Start gives the start of the next step. Files' clocks are coarse, so it may be a little later than the time given.
func (t *Thread) Start(at int64) int64 {
	t.latest = max(at, t.latest+1)
	return t.latest
}

// Request opens a turn.
type Request struct {
	Place
	Start, End int64
	Messages   []parse.Message
}

// WriteRequest also takes attributes of the caller's.
func (t *Thread) WriteRequest(r Request, more ...Attr) {
	t.write(r.Place, Event{Name: eventRequest, ID: r.Root, Start: r.Start, End: r.End,
		Attrs: append(more, Attr{keyInput, encodeMessages(r.Messages)}),
	})
}

// WriteAnswer says that a subagent's run has ended with an answer.
func (t *Thread) WriteAnswer(of *ModelCall) {
	t.write(of.Place, Event{Name: eventAnswer, Start: of.End, End: of.End})
}

// ModelCall may be written again as more of it is read.
type ModelCall struct {
	Place
	// ID is the provider's where that is known, and is that of no other call of the session.
	ID, Model  string
	Start, End int64
	// Usage is the provider's object, as JSON.
	Usage, ServiceTier  string
	Reply               []parse.Message
	FinishReason, Error string
	Unfinished          bool

	prompt []Attr
}

// Call begins a model call whose prompt is the history so far. Its reply then belongs to the history.
func (t *Thread) Call(id string, start int64) *ModelCall {
	added := latestWithin(t.added, otlp.MaxEventBytes/2)
	call := &ModelCall{Place: t.Place, ID: id, Start: t.Start(start), prompt: []Attr{
		{keyFollows, t.last}, {keyPartial, t.Partial || len(added) < len(t.added)}, {keyInput, encodeMessages(added)},
	}}
	if !t.sameSystem {
		call.prompt = append(call.prompt, Attr{keySystem, t.system})
	}
	if !t.sameTools {
		call.prompt = append(call.prompt, Attr{keyTools, encodeTools(t.tools)})
	}
	t.last, t.added, t.sameSystem, t.sameTools = id, t.added[:0], true, true
	return call
}

// latestWithin keeps the history that a fork takes over from making its first call too large to send.
func latestWithin(messages []parse.Message, bytes int) []parse.Message {
	for i, m := range slices.Backward(messages) {
		bytes -= len(m.Text) + len(m.Reasoning)
		for _, image := range m.Images {
			bytes -= len(image.Base64)
		}
		if bytes < 0 {
			return messages[i+1:]
		}
	}
	return messages
}

// WriteCall writes a call as it stands.
func (t *Thread) WriteCall(c *ModelCall) {
	t.write(c.Place, Event{Name: eventModel, ID: SpanID(c.ID), ParentID: c.Root, Start: c.Start, End: c.End,
		Attrs: append([]Attr{
			{keyID, c.ID}, {keyModel, c.Model}, {keyUsage, unquoteCounts(c.Usage)}, {keyTier, c.ServiceTier},
			{keyFinish, c.FinishReason}, {keyFailed, c.Error != ""}, {keyError, c.Error},
			{keyUnfinished, c.Unfinished}, {keyOutput, encodeMessages(c.Reply)},
		}, c.prompt...),
	})
}

var quotedCount = regexp.MustCompile(`(tokens": ?)"(\d+)"`)

func hasQuotedCount(usage string) bool {
	return strings.Contains(usage, `tokens":"`) || strings.Contains(usage, `tokens": "`)
}

// unquoteCounts mends the counts of tokens that were saved as text.
func unquoteCounts(usage string) string {
	if !hasQuotedCount(usage) {
		return usage
	}
	return quotedCount.ReplaceAllString(usage, "$1$2")
}

// ToolCall is one that a model asked for.
type ToolCall struct {
	Place
	Request parse.ToolRequest
	// ID is that of no other call of the session. It is the request's, unless it is set.
	ID         string
	Start, End int64
	Denied     bool
	// Message is set for a call that gives work or a message to another agent.
	Message *pb.Message
}

// WriteTool writes a call whose result is not known yet.
func (t *Thread) WriteTool(c *ToolCall) { t.writeTool(c, parse.Message{}) }

// WriteResult writes a call with its result, and adds that to the history.
func (t *Thread) WriteResult(c *ToolCall, result parse.Message) {
	t.writeTool(c, result)
	result.Name, result.CallID = c.Request.Name, c.Request.ID
	isAmbiguous := result.CallID == "" || slices.ContainsFunc(t.added[max(0, len(t.added)-nearbyResults):],
		func(m parse.Message) bool { return m.CallID == result.CallID })
	if !isAmbiguous {
		result.Text, result.Images = "", nil
	}
	t.Add(result)
}

// nearbyResults is above the calls that a model asks for at once.
const nearbyResults = 256

func (t *Thread) writeTool(c *ToolCall, result parse.Message) {
	id := cmp.Or(c.ID, c.Request.ID)
	attrs := []Attr{
		{keyID, id}, {keyTool, c.Request.Name}, {keyCallID, c.Request.ID}, {keyArguments, c.Request.Arguments},
		{keyResult, result.Text}, {keyImages, encodeImages(result.Images)}, {keyFailed, result.Failed}, {keyDenied, c.Denied},
	}
	if m := c.Message; m != nil {
		attrs = append(attrs, Attr{keyMessage, strings.ToLower(m.Kind.String())}, Attr{keyTo, strings.Join(m.To, "")},
			Attr{keyAlias, m.Alias}, Attr{keyAnswered, m.Answered})
	}
	t.write(c.Place, Event{Name: eventTool, ID: SpanID(id), ParentID: c.Root, Start: c.Start, End: c.End, Attrs: attrs})
}

func (t *Thread) write(at Place, e Event) {
	e.TraceID, e.End = at.TraceID, max(e.Start, e.End)
	t.Writer.Count(at.Session)
	t.Writer.Write(t.Origin, e, Attr{"session.id", at.Session}, Attr{keyTurn, at.Turn}, Attr{keyAgent, at.Agent},
		Attr{keyRun, at.Run}, Attr{keyParent, at.ParentRun}, Attr{keyUndated, at.Undated})
}

// SpanID gives the same id for the same text, in every import.
func SpanID(text string) event.SpanID { return event.SpanID(parse.Key(text)) }

// TraceID does the same.
func TraceID(text string) event.TraceID { return xxh3.HashString128(text).Bytes() }
