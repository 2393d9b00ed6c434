// Package transcript is a session as JSON Lines: a header with the session's summary, then a line for each message.
// Exports have this format, and so do the local files of talks with Heart.
package transcript

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
)

const (
	// Format is in every header.
	Format    = "synapsee-thread/1"
	MediaType = "application/jsonl"
)

// Header is the first line.
type Header struct {
	Format string `json:"format"`
	apitypes.Session
}

// Roles of a Message, besides crash, and delegation, message and reply, which pass between agents.
const (
	System    = "system"
	User      = "user"
	Assistant = "assistant"
	// Tool is one call of a tool, with its result.
	Tool = "tool"
	// Recap stands in, for Heart's model, for earlier messages that no longer fit its window.
	Recap = "recap"
)

// Message is any line after the first.
type Message struct {
	Role      string    `json:"role"`
	Time      time.Time `json:"time,omitzero"`
	Agent     string    `json:"agent,omitempty"`
	To        string    `json:"to,omitempty"`
	Model     string    `json:"model,omitempty"`
	Text      string    `json:"text,omitempty"`
	Reasoning string    `json:"reasoning,omitempty"`
	// Files were attached to it.
	Files []File `json:"files,omitempty"`

	Tool      string `json:"tool,omitempty"`
	CallID    string `json:"call_id,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Result    string `json:"result,omitempty"`

	Failed bool   `json:"failed,omitempty"`
	Error  string `json:"error,omitempty"`
	// Redacted says that the runtime left the content out.
	Redacted bool   `json:"redacted,omitempty"`
	TraceID  string `json:"trace_id,omitempty"`
	SpanID   string `json:"span_id,omitempty"`

	// Only talks with Heart have these.
	User         string `json:"user,omitempty" doc:"Who asked."`
	Instructions string `json:"instructions,omitempty" doc:"Those of the skill that a question invoked."`
	Summary      string `json:"summary,omitempty" doc:"What the model saw in place of a long result."`
	Covers       int    `json:"covers,omitempty" minimum:"0" doc:"How many messages, from the first on, a recap stands in for."`
}

// File is a text file.
type File struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Write writes a whole session.
func Write(w io.Writer, summary apitypes.Session, messages ...Message) error {
	if err := writeLine(w, Header{Format, summary}); err != nil {
		return err
	}
	return Append(w, messages...)
}

// Append adds messages, each with one call of w.Write.
func Append(w io.Writer, messages ...Message) error {
	for _, m := range messages {
		if err := writeLine(w, m); err != nil {
			return err
		}
	}
	return nil
}

func writeLine(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// Read reads a whole session. It drops a last message that a crash cut short, so Write the file anew before appending
// to it.
func Read(r io.Reader) (header Header, messages []Message, err error) {
	lines := bufio.NewReader(r)
	for number, ended := 1, false; !ended; number++ {
		line, err := lines.ReadBytes('\n')
		ended = errors.Is(err, io.EOF)
		if err != nil && !ended {
			return header, nil, err
		}
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		if len(line) == 0 {
			continue
		}
		if header.Format == "" {
			if json.Unmarshal(line, &header) != nil || header.Format != Format {
				return header, nil, fmt.Errorf(`line %d is not a session's header: expected JSON in UTF-8 with "format": %q`,
					number, Format)
			}
			continue
		}
		var m Message
		if err = json.Unmarshal(line, &m); err == nil && m.Role == "" {
			err = errors.New("it has no role")
		}
		if err == nil {
			messages = append(messages, m)
		} else if !ended || json.Valid(line) {
			return header, nil, fmt.Errorf("line %d is not a message: %w", number, err)
		}
	}
	if header.Format == "" {
		return header, nil, errors.New("the file is empty: expected a session's header")
	}
	return header, messages, nil
}

// Messages gives a conversation as it is exported: without the entries that hold nothing that was said or done.
func Messages(entries []apitypes.Entry) (messages []Message) {
	for _, e := range entries {
		m := Message{
			Role: e.Kind, Time: e.Time, Agent: e.Agent, To: e.To, Model: e.Model, Text: e.Text, Tool: e.Tool,
			Reasoning: e.Reasoning, Arguments: e.Arguments, Result: e.Result,
			Failed: e.Status != "ok", Error: e.Error, Redacted: e.Redacted, TraceID: e.TraceID, SpanID: e.SpanID,
		}
		if e.Kind == apitypes.KindToolCall || e.Kind == apitypes.KindRetrieval || e.Kind == apitypes.KindGuardrail {
			m.Role = Tool
		}
		if e.Kind == apitypes.KindRun && e.Error != "" && e.Depth == 0 {
			m.Role = apitypes.KindCrash
		}
		silent := e.Kind == Assistant && e.Text == "" && e.Reasoning == "" && !e.Redacted && !m.Failed
		if !silent && m.Role != apitypes.KindRun {
			messages = append(messages, m)
		}
	}
	return messages
}
