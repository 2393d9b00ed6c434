package export

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/chat"
	"github.com/synapsee/synapsee/parsers/parse"
)

// chatFile writes each session as a chat.Run. A session may be of any length, so its line is written as it is read,
// and ends with the fields that only the whole of it tells.
type chatFile struct {
	reader *entryReader
	file   *file
	out    *bufio.Writer
	scored map[string]apitypes.Scored

	encoded bytes.Buffer
	encoder *json.Encoder
	line    chatLine
}

// chatLine is what is known of the line under way.
type chatLine struct {
	begun, redacted bool
	calls           int
	model           string
	tools           []chat.Tool
	// declared has the names of tools.
	declared map[string]bool
}

func newChat(j *job) (*chatFile, error) {
	file, err := j.archive.create("chat.jsonl", zip.Deflate)
	f := &chatFile{file: file, out: bufio.NewWriterSize(file, 256<<10), line: chatLine{declared: map[string]bool{}}}
	f.reader, f.encoder = newEntryReader(j, f), json.NewEncoder(&f.encoded)
	f.encoder.SetEscapeHTML(false)
	return f, err
}

func (f *chatFile) add(ctx context.Context, found []*sessions.Whole) (err error) {
	f.scored, err = f.reader.Sessions.Scores(ctx, f.reader.Workspace, found)
	if err != nil {
		return err
	}
	return f.reader.add(ctx, found)
}

func (f *chatFile) finish(context.Context) error { return f.out.Flush() }

func (f *chatFile) write(w *sessions.Whole, s stretch) error {
	f.line.declare(s.tools)
	for _, m := range f.line.messagesOf(s) {
		before := ","
		if !f.line.begun {
			f.line.begun = true
			if err := f.put(`{"id":`, w.Session); err != nil {
				return err
			}
			before = `,"messages":[`
		}
		if err := f.put(before, m); err != nil {
			return err
		}
	}
	return nil
}

func (f *chatFile) end(w *sessions.Whole) (gap string, err error) {
	line := f.line
	f.line = chatLine{declared: map[string]bool{}}
	if !line.begun {
		return gapSilent, nil
	}
	if line.redacted { // the format cannot mark it
		gap = gapRedacted
	}
	rest := struct {
		chat.Run
		// These hide the fields that have been written.
		ID       *struct{} `json:"id,omitempty"`
		Messages *struct{} `json:"messages,omitempty"`
	}{Run: chat.Run{
		Service: w.Service, User: w.User, Started: apitypes.Time(w.Start), Model: line.model, Tools: line.tools,
	}}
	if outcome := f.scored[w.Session].RealOutcome; outcome != "" {
		rest.Passed = new(outcome == "completed")
	}
	f.encoded.Reset()
	if err := f.encoder.Encode(rest); err != nil {
		return gap, err
	}
	f.file.Rows++
	_, _ = f.out.WriteString("],") // the next write gives the error again
	_, err = f.out.Write(bytes.TrimPrefix(f.encoded.Bytes(), []byte("{")))
	return gap, err
}

// put writes some text, and then a value as JSON.
func (f *chatFile) put(before string, value any) error {
	f.encoded.Reset()
	f.encoded.WriteString(before)
	if err := f.encoder.Encode(value); err != nil {
		return err
	}
	_, err := f.out.Write(bytes.TrimSuffix(f.encoded.Bytes(), []byte("\n")))
	return err
}

func (l *chatLine) declare(tools []*conversation.Tool) {
	for _, tool := range tools {
		if l.declared[tool.Name] {
			continue
		}
		function := chat.Function{Name: strings.Clone(tool.Name), Description: strings.Clone(tool.Description)}
		if schema := []byte(strings.ToValidUTF8(tool.Parameters, "\uFFFD")); json.Valid(schema) {
			function.Parameters = schema
		}
		l.declared[function.Name] = true
		l.tools = append(l.tools, chat.Tool{Type: chat.TypeFunction, Function: function})
	}
}

// chatTurn is a message with the results of the calls that it asks for, which OpenAI wants right after it.
type chatTurn struct {
	chat.Message
	results []chat.Message
	// hidden says that the runtime left its text out.
	hidden bool
}

// messagesOf lays a tree of runs out as one list. A delegated run follows the result of the call that started it.
func (l *chatLine) messagesOf(s stretch) (messages []chat.Message) {
	var turns []*chatTurn
	agents, replies := map[string]string{}, map[string]*chatTurn{} // by run
	for _, e := range s.entries {
		agents[e.RunID] = e.Agent
		l.redacted = l.redacted || e.Redacted
		switch tool := toolOf(e, s); {
		case e.Kind == parse.RoleSystem:
			// A run has its request before a prompt shows the instructions, but a model reads those first.
			at := len(turns)
			for at > 0 && turns[at-1].Role == parse.RoleUser {
				at--
			}
			turns = slices.Insert(turns, at, &chatTurn{Message: chat.Message{Role: e.Kind, Content: e.Text}})
		case e.Kind == parse.RoleUser:
			message := chat.Message{Role: e.Kind, Content: e.Text}
			if e.ParentRunID != "" {
				message.Name = agents[e.ParentRunID]
			}
			turns = append(turns, &chatTurn{Message: message, hidden: e.Redacted})
			delete(replies, e.RunID)
		case e.Kind == parse.RoleAssistant:
			message := chat.Message{Role: e.Kind, Name: e.Agent, Content: e.Text, Reasoning: e.Reasoning}
			replies[e.RunID] = &chatTurn{Message: message, hidden: e.Redacted}
			turns = append(turns, replies[e.RunID])
			if l.model == "" && e.Arguments == "" { // else it makes embeddings
				l.model = strings.Clone(e.Model)
			}
		case tool != "":
			if replies[e.RunID] == nil || e.Hosted || e.Earlier { // no model call before it asked for it
				replies[e.RunID] = &chatTurn{Message: chat.Message{Role: parse.RoleAssistant, Name: e.Agent}}
				turns = append(turns, replies[e.RunID])
			}
			l.addCall(replies[e.RunID], tool, e)
		}
	}
	for _, t := range turns {
		if t.Content != "" || t.Reasoning != "" || t.ToolCalls != nil || t.hidden {
			messages = append(append(messages, t.Message), t.results...)
		}
	}
	return messages
}

// toolOf gives the name under which an entry is written as a tool call, or nothing if it is none.
func toolOf(e apitypes.Entry, s stretch) string {
	switch {
	case e.Kind == apitypes.KindToolCall || e.Kind == apitypes.KindRetrieval:
		return cmp.Or(e.Tool, e.Kind)
	case e.To != "" && e.Kind != string(resolve.Reply):
		return s.transfers[e.SpanID]
	}
	return ""
}

func (l *chatLine) addCall(to *chatTurn, tool string, e apitypes.Entry) {
	l.calls++
	id := "call_" + strconv.Itoa(l.calls)
	to.ToolCalls = append(to.ToolCalls, chat.ToolCall{
		ID: id, Type: chat.TypeFunction, Function: chat.FunctionCall{Name: tool, Arguments: cmp.Or(e.Arguments, "{}")},
	})
	to.results = append(to.results, chat.Message{
		Role: parse.RoleTool, ToolCallID: id, Content: cmp.Or(e.Result, e.Error),
		IsError: e.Status != string(conversation.OK),
	})
}
