// Package llmtest is a scripted model server. It speaks Anthropic's Messages API and OpenAI's Chat Completions and
// Responses APIs, all streamed, and refuses the requests that their documents say they refuse.
package llmtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

// Key is the one that the server takes.
const Key = "scripted-model-key"

// Providers are the APIs that it speaks.
var Providers = []string{"anthropic", "openai", "openai-responses"}

// Answer is what the server does with one request.
type Answer struct {
	Text string
	// Calls get ids if they have none. Their Arguments are sent as they are.
	Calls []llm.Call
	// Thinks begins the reply with reasoning. A later request's message has an empty Thought if that was passed back.
	Thinks bool
	// Stop and Usage follow from the rest if they are zero.
	Stop  llm.Stop
	Usage resolve.Tokens

	// Status refuses the request, with Text as the message. The client tries a 429 or a 5xx twice more, at once.
	Status int
	// After the text, Hold waits until it is closed or the client leaves, Fail sends an error event, and Cut ends the
	// stream.
	Hold      <-chan struct{}
	Fail, Cut bool
}

// Script answers a request, one at a time. The request is as the client was given it, but for what the API cannot
// carry.
type Script func(llm.Request) Answer

// InTurn gives the answers in order, and refuses any further request.
func InTurn(answers ...Answer) Script {
	return func(llm.Request) (next Answer) {
		if len(answers) == 0 {
			return Answer{Status: http.StatusBadRequest, Text: "the script has no more answers"}
		}
		next, answers = answers[0], answers[1:]
		return next
	}
}

// Server runs until its test ends.
type Server struct {
	URL   string
	Close func()

	mu       sync.Mutex
	script   Script
	requests []llm.Request
}

// New starts a server on loopback.
func New(t testing.TB, script Script) *Server {
	s := Start(script)
	t.Cleanup(s.Close)
	return s
}

// Start is New for a caller that is no test, and closes the server itself.
func Start(script Script) *Server {
	s, mux := &Server{script: script}, http.NewServeMux()
	mux.Handle("POST /v1/messages", s.handler(anthropic{}))
	mux.Handle("POST /v1/chat/completions", s.handler(chat{}))
	mux.Handle("POST /v1/responses", s.handler(responses{}))
	server := httptest.NewServer(mux)
	s.Close = func() {
		server.CloseClientConnections()
		server.Close()
	}
	s.URL = server.URL + "/v1"
	return s
}

// Config leads to the server through one of the Providers.
func (s *Server) Config(provider string) llm.Config {
	return llm.Config{Name: "scripted", Provider: provider, URL: s.URL, Key: Key}
}

// Flags are Config for a command line.
func (s *Server) Flags(provider string) []string {
	return []string{"--model=scripted", "--model-provider=" + provider, "--model-url=" + s.URL, "--model-key=" + Key}
}

// Requests gives those that reached the script.
func (s *Server) Requests() []llm.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

type object = map[string]any

// thinking is what a model that Thinks has thought.
const thinking = "Let me see."

type request struct {
	gjson.Result // the body
	header       http.Header
}

// dialect is one API.
type dialect interface {
	key(*http.Request) string
	read(request) (llm.Request, error)
	problem(status int, message string) object
	// begin streams as far as the end of the text, and end the rest.
	begin(send sender, a Answer, body request)
	end(send sender, a Answer, body request)
	fail(send sender)
}

// sender writes a server-sent event, which may have no name.
type sender func(name string, data any)

// event names its type twice.
func (send sender) event(kind string, data object) {
	data["type"] = kind
	send(kind, data)
}

func (s *Server) handler(api dialect) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		raw, _ := io.ReadAll(r.Body)
		body := request{gjson.ParseBytes(raw), r.Header}
		request, err := api.read(body)
		var a Answer
		switch err = cmp.Or(err, check(request, body.Result)); {
		case api.key(r) != Key:
			a = Answer{Status: http.StatusUnauthorized, Text: "Incorrect API key provided: " + api.key(r)}
		case err != nil:
			a = Answer{Status: http.StatusBadRequest, Text: err.Error()}
		default:
			a = s.answer(request, len(raw))
		}
		if a.Status != 0 {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Retry-After-Ms", "1")
			w.WriteHeader(a.Status)
			_ = json.NewEncoder(w).Encode(api.problem(a.Status, cmp.Or(a.Text, http.StatusText(a.Status))))
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		send := streamTo(w)
		api.begin(send, a, body)
		if a.Hold != nil {
			select {
			case <-a.Hold:
			case <-r.Context().Done():
			}
		}
		if a.Fail {
			api.fail(send)
		} else if !a.Cut {
			api.end(send, a, body)
		}
	}
}

func streamTo(w http.ResponseWriter) sender {
	return func(name string, data any) {
		if name != "" {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		if _, isText := data.(string); !isText {
			data, _ = json.Marshal(data)
		}
		fmt.Fprintf(w, "data: %s\n\n", data)
		_ = http.NewResponseController(w).Flush()
	}
}

func (s *Server) answer(request llm.Request, size int) Answer {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	a := s.script(request)
	a.Calls = slices.Clone(a.Calls)
	for i := range a.Calls {
		a.Calls[i].ID, a.Stop = cmp.Or(a.Calls[i].ID, fmt.Sprintf("call_%d_%d", len(s.requests), i)),
			cmp.Or(a.Stop, llm.WantsTools)
	}
	a.Stop, a.Usage = cmp.Or(a.Stop, llm.Done), cmp.Or(a.Usage, resolve.Tokens{
		Fresh: int64(size / 4), Output: int64(1 + len(a.Text)/4),
	})
	return a
}

// check holds the rules that the APIs share.
func check(request llm.Request, body gjson.Result) error {
	if body.Get("model").Str == "" || len(request.Messages) == 0 {
		return errors.New("model and messages are required")
	}
	if !body.Get("stream").Bool() {
		return errors.New("this server only streams")
	}
	for _, tool := range request.Tools {
		if schema, _ := tool.Schema.(object); !toolName.MatchString(tool.Name) || schema["type"] != "object" {
			return fmt.Errorf("the tool %q needs a name that matches %s and the schema of an object", tool.Name, toolName)
		}
	}
	open := map[string]bool{}
	for _, m := range append(slices.Clone(request.Messages), llm.Message{}) {
		if m.Role == llm.ToolResult && !open[m.CallID] {
			return fmt.Errorf("the tool result %q answers no call of the message before", m.CallID)
		} else if m.Role != llm.ToolResult && len(open) > 0 {
			return fmt.Errorf("tool calls lack results right after them: %v", open)
		}
		delete(open, m.CallID)
		for _, call := range m.Calls {
			open[call.ID] = true
		}
	}
	return nil
}

var toolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// pieces cuts a text after each space, as a model's tokens might.
func pieces(text string) []string {
	return slices.DeleteFunc(strings.SplitAfter(text, " "), func(piece string) bool { return piece == "" })
}

// textOf reads content that is a string or a list of text blocks.
func textOf(content gjson.Result) (text string) {
	for _, block := range content.Array() {
		text += cmp.Or(block.Str, block.Map()["text"].Str)
	}
	return text
}
