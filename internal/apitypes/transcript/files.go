package transcript

import (
	"maps"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/parse"
)

// ThreadFile is a file that a session refers to.
type ThreadFile struct {
	Path string    `json:"path"`
	Uses []FileUse `json:"uses" doc:"In the order of the conversation."`
}

// FileUse is one dealing with a file.
type FileUse struct {
	Action   string    `json:"action" enum:"read,written,edited,named,attached"`
	Text     string    `json:"text,omitempty" doc:"What was read or written, as far as the telemetry held it."`
	Replaced string    `json:"replaced,omitempty" doc:"What an edit took out."`
	Failed   bool      `json:"failed,omitempty"`
	Agent    string    `json:"agent,omitempty"`
	Time     time.Time `json:"time"`
	TraceID  string    `json:"trace_id,omitempty"`
	SpanID   string    `json:"span_id,omitempty"`
}

// Reopened is what it takes to go on with a session, besides its messages.
type Reopened struct {
	ResumeCommand string       `json:"resume_command" doc:"For a POSIX shell, in the folder where the session ran. Empty if the runtime has none."`
	Files         []ThreadFile `json:"files"`
}

// Reopen reads a session's messages. A placeholder's id is not the runtime's, so it cannot be resumed.
func Reopen(runtime, id string, placeholder bool, messages []Message) Reopened {
	r := Reopened{Files: files(runtime, messages)}
	if !placeholder {
		r.ResumeCommand = parsers.ResumeCommand(runtime, id)
	}
	return r
}

// files gives those that were attached to the messages or that their tool calls dealt with, by path.
func files(runtime string, messages []Message) []ThreadFile {
	uses := map[string][]FileUse{}
	for _, m := range messages {
		add := func(use parse.FileUse) {
			if m.Failed && use.Action == parse.FileRead {
				use.Text = "" // the result is the error
			}
			if use.Path != "" {
				uses[use.Path] = append(uses[use.Path], FileUse{
					use.Action, use.Text, use.Replaced, m.Failed, m.Agent, m.Time, m.TraceID, m.SpanID,
				})
			}
		}
		for _, file := range m.Files {
			add(parse.FileUse{Path: file.Name, Action: "attached", Text: file.Text})
		}
		if m.Role == Tool {
			add(parsers.FileUse(runtime, m.Tool, m.Arguments, m.Result))
		}
	}
	return page.Map(slices.Sorted(maps.Keys(uses)), func(path string) ThreadFile { return ThreadFile{path, uses[path]} })
}
