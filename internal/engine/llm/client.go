package llm

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/base/ops"
)

// Config names a model. Without a Name there is none.
type Config struct {
	Name     string        `name:"model" help:"Language model for analysis and for Heart. It is sent the runs' prompts and payloads."`
	Provider string        `name:"model-provider" placeholder:"API" help:"The model's API: anthropic, openai (also for any compatible server), or openai-responses or openai-chat to choose between OpenAI's two."`
	URL      string        `name:"model-url" placeholder:"URL" help:"Base address of that API, such as http://127.0.0.1:8081/v1. The provider's own if empty."`
	Key      string        `name:"model-key" placeholder:"KEY" help:"API key for the model."`
	Window   int64         `name:"model-window" default:"100000" help:"The model's context window, in tokens."`
	Timeout  time.Duration `name:"model-timeout" default:"5m" help:"Longest wait for one reply."`
}

// api streams one reply into out.
type api func(ctx context.Context, request Request, out *Reply, onText func(string)) error

type client struct {
	cfg    Config
	stream api
}

// New gives nil if no model is configured. It reaches no server.
func New(cfg Config) (Model, error) {
	cfg.Key = strings.TrimSpace(cfg.Key)
	cfg.Window = cmp.Or(cfg.Window, 100_000)
	cfg.Timeout = cmp.Or(cfg.Timeout, 5*time.Minute)
	switch {
	case cfg.Name+cfg.Provider+cfg.URL+cfg.Key == "":
		return nil, nil
	case cfg.Name == "":
		return nil, errors.New("the model's settings lack its name: set --model")
	case cfg.URL == "" && cfg.Key == "":
		return nil, errors.New("--model needs --model-key, or --model-url for a server that takes no key")
	case cfg.Window < 2048:
		return nil, errors.New("--model-window must be at least 2048")
	}
	if cfg.URL != "" {
		if _, err := ops.ParseURL("--model-url", cfg.URL, "http://127.0.0.1:8081/v1"); err != nil {
			return nil, err
		}
	}
	switch {
	case cfg.Provider == "anthropic":
		return client{cfg, newAnthropic(cfg)}, nil
	case cfg.Provider == "openai-responses", cfg.Provider == "openai" && isOpenAI(cfg.URL):
		return client{cfg, newResponses(cfg)}, nil
	case cfg.Provider == "openai", cfg.Provider == "openai-chat":
		return client{cfg, newChat(cfg)}, nil
	}
	return nil, errors.New(
		"--model-provider must be anthropic, openai (also for any compatible server), openai-responses or openai-chat")
}

func (c client) Name() string  { return c.cfg.Name }
func (c client) Window() int64 { return c.cfg.Window }

func (c client) Complete(ctx context.Context, request Request, onText func(string)) (Reply, error) {
	timed, cancel := context.WithTimeout(ctx, c.cfg.Timeout)
	defer cancel()
	request.MaxTokens = cmp.Or(request.MaxTokens, 4096)
	reply := Reply{Message: Message{Role: Assistant}}
	var text strings.Builder
	err := c.stream(timed, request, &reply, func(piece string) {
		text.WriteString(piece)
		if piece != "" && onText != nil {
			onText(piece)
		}
	})
	reply.Text = text.String()
	switch {
	case err == nil && reply.Stop != "":
	case ctx.Err() != nil:
		return reply, ctx.Err()
	case timed.Err() != nil:
		return reply, &Error{Message: fmt.Sprintf("the model did not finish within %s", c.cfg.Timeout)}
	default:
		return reply, c.explain(err)
	}
	if len(reply.Calls) > 0 && reply.Stop == Done { // as some compatible servers have it
		reply.Stop = WantsTools
	}
	if reply.Stop == Refused {
		reply.Calls = nil
	}
	if reply.Stop != WantsTools { // it is of no more use, or cut short
		reply.Thought = nil
	}
	return reply, nil
}

// refusal is an error that the server sent, with its body.
type refusal struct {
	status int
	body   string
}

func (r refusal) Error() string { return r.body }

func (c client) explain(err error) *Error {
	if r, is := errors.AsType[refusal](err); is {
		at := func(path string) string { return gjson.Get(r.body, path).Str }
		said := cmp.Or(at("error.message"), at("0.error.message"), at("message"), at("error"), at("detail"),
			http.StatusText(r.status))
		if r.status == http.StatusUnauthorized { // whose message may quote part of the key
			said = "check --model-key"
		} else if c.cfg.Key != "" {
			said = strings.ReplaceAll(said, c.cfg.Key, "[key]")
		}
		if r.status < http.StatusBadRequest {
			return &Error{Message: fmt.Sprintf("the model's reply broke off: %.300s", said)}
		}
		return &Error{r.status, fmt.Sprintf("the model's server answered %d: %.300s", r.status, said)}
	}
	if _, is := errors.AsType[*url.Error](err); is {
		if failed, is := errors.AsType[*os.SyscallError](err); is {
			return &Error{Message: "the model's server cannot be reached: " + failed.Err.Error()}
		}
		return &Error{Message: "the model's server cannot be reached: check --model-url, and the server's certificate"}
	}
	return &Error{Message: "the model's reply broke off, or was not that of the " + c.cfg.Provider + " API"}
}

// newCall makes up for servers that give no id, and models that write no JSON object.
func newCall(id, name, arguments string) Call {
	call := Call{
		ID: cmp.Or(id, "call_"+rand.Text()), Name: name,
		Arguments: json.RawMessage(cmp.Or(strings.TrimSpace(arguments), "{}")),
	}
	if !isObject(call.Arguments) {
		call.Arguments, _ = json.Marshal(arguments)
	}
	return call
}

func isObject(text []byte) bool { return json.Valid(text) && gjson.ParseBytes(text).IsObject() }

// object gives the arguments as the APIs want them in a history.
func (c Call) object() json.RawMessage {
	if isObject(c.Arguments) {
		return c.Arguments
	}
	return json.RawMessage("{}")
}

// schema gives the tool's as both SDKs take it.
func (t Tool) schema() map[string]any {
	schema := map[string]any{"type": "object", "properties": map[string]any{}}
	if encoded, err := json.Marshal(t.Schema); err == nil && isObject(encoded) {
		_ = json.Unmarshal(encoded, &schema)
	}
	return schema
}
