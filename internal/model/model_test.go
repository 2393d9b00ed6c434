package model_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/model"
	"github.com/synapsee/synapsee/internal/model/modeltest"
	"github.com/synapsee/synapsee/internal/resolve"
)

var hello = model.Request{Messages: []model.Message{{Role: model.User, Text: "hello"}}}

func open(t *testing.T, cfg model.Config) model.Model {
	t.Helper()
	m, err := model.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func eachProvider(t *testing.T, test func(t *testing.T, provider string)) {
	for _, provider := range modeltest.Providers {
		t.Run(provider, func(t *testing.T) { test(t, provider) })
	}
}

func TestConversationWithTools(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		calls := []model.Call{{ID: "a", Name: "find", Arguments: []byte(`{"q":"two words"}`)}, {ID: "b", Name: "find", Arguments: []byte(`{}`)}}
		usage := resolve.Tokens{Fresh: 7, CacheRead: 100, CacheWrite: 30, Output: 12, Reasoning: 5}
		server := modeltest.New(t, modeltest.InTurn(
			modeltest.Answer{Status: 429}, modeltest.Answer{Text: "Let me look.", Calls: calls, Usage: usage}, modeltest.Answer{Text: "Half an", Stop: model.OutOfRoom}))
		m := open(t, server.Config(provider))
		schema := map[string]any{"type": "object", "properties": map[string]any{"q": map[string]any{"type": "string"}}, "additionalProperties": false}
		request := model.Request{System: "Be brief.", Messages: hello.Messages, MaxTokens: 50, Schema: schema, Tools: []model.Tool{{Name: "find", Description: "Finds.", Schema: schema}}}
		var pieces []string
		reply, err := m.Complete(t.Context(), request, func(piece string) { pieces = append(pieces, piece) })
		want := model.Reply{Message: model.Message{Role: model.Assistant, Text: "Let me look.", Calls: calls}, Stop: model.WantsTools, Usage: usage}
		if diff := cmp.Diff(want, reply); err != nil || diff != "" || len(pieces) != 3 {
			t.Fatal(err, diff, pieces)
		}
		request.Messages = append(request.Messages, reply.Message, model.Message{Role: model.ToolResult, CallID: "a", Text: "one"},
			model.Message{Role: model.ToolResult, CallID: "b", Text: "none"}, model.Message{Role: model.User, Text: "go on"})
		if reply, err = m.Complete(t.Context(), request, nil); err != nil || reply.Stop != model.OutOfRoom {
			t.Fatal(reply, err)
		}
		if diff := cmp.Diff(request, server.Requests()[2]); diff != "" {
			t.Error(diff)
		}
	})
}

func TestReasoningIsPassedBack(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		server := modeltest.New(t, func(model.Request) modeltest.Answer {
			return modeltest.Answer{Thinks: true, Text: "Looking.", Calls: []model.Call{{Name: "find", Arguments: []byte(`{}`)}}}
		})
		m, request := open(t, server.Config(provider)), model.Request{Messages: hello.Messages, Tools: []model.Tool{{Name: "find"}}}
		// Anthropic refuses thinking whose prompt has changed since.
		want := []int{0, 1, 2, 3, 4}
		if provider == "anthropic" {
			want = []int{0, 1, 2, 0, 1}
		}
		for step, system := range []string{"a", "a", "a", "b", "b"} {
			request.System = system
			reply, err := m.Complete(t.Context(), request, nil)
			if err != nil || reply.Text != "Looking." {
				t.Fatal(step, reply, err)
			}
			if got := slices.DeleteFunc(server.Requests()[step].Messages, func(m model.Message) bool { return m.Thought == nil }); len(got) != want[step] {
				t.Errorf("step %d passed back %d thoughts, want %d", step, len(got), want[step])
			}
			request.Messages = append(request.Messages, reply.Message, model.Message{Role: model.ToolResult, CallID: reply.Calls[0].ID, Text: "one"})
		}
	})
}

func TestBrokenArgumentsCanBeAnswered(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		server := modeltest.New(t, modeltest.InTurn(modeltest.Answer{Calls: []model.Call{{Name: "find", Arguments: []byte(`{"q": `)}}}, modeltest.Answer{Text: "ok"}))
		m := open(t, server.Config(provider))
		reply, err := m.Complete(t.Context(), hello, nil)
		if err != nil || string(reply.Calls[0].Arguments) != `"{\"q\": "` {
			t.Fatal(reply, err)
		}
		next := model.Request{Messages: []model.Message{hello.Messages[0], reply.Message, {Role: model.ToolResult, CallID: reply.Calls[0].ID, Failed: true}}}
		if _, err := m.Complete(t.Context(), next, nil); err != nil {
			t.Error(err)
		}
	})
}

func TestFailures(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		for want, c := range map[string]struct {
			answer   modeltest.Answer
			change   func(*model.Config)
			requests int
			text     string
		}{
			"400: too long for [key]": {answer: modeltest.Answer{Status: 400, Text: "too long for " + modeltest.Key}, requests: 1},
			"529: Overloaded":         {answer: modeltest.Answer{Status: 529, Text: "Overloaded"}, requests: 3},
			"401: check --model-key":  {change: func(c *model.Config) { c.Key = "wrong" }},
			"404":                     {change: func(c *model.Config) { c.URL += "/elsewhere" }},
			"broke off: Overloaded":   {answer: modeltest.Answer{Text: "so far", Fail: true}, requests: 1, text: "so far"},
			"broke off, or":           {answer: modeltest.Answer{Text: "so far", Cut: true}, requests: 1, text: "so far"},
			"did not finish within":   {answer: modeltest.Answer{Hold: make(chan struct{})}, change: func(c *model.Config) { c.Timeout = time.Nanosecond }},
		} {
			server := modeltest.New(t, func(model.Request) modeltest.Answer { return c.answer })
			cfg := server.Config(provider)
			if c.change != nil {
				c.change(&cfg)
			}
			reply, err := open(t, cfg).Complete(t.Context(), hello, nil)
			if failed, is := errors.AsType[*model.Error](err); !is || !strings.Contains(failed.Message, want) || len(server.Requests()) != c.requests || reply.Text != c.text {
				t.Errorf("want %q, got %v after %d requests, with %q", want, err, len(server.Requests()), reply.Text)
			}
		}
	})
}

func TestCancelKeepsWhatHadCome(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		server := modeltest.New(t, modeltest.InTurn(modeltest.Answer{Text: "start", Hold: make(chan struct{})}))
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		reply, err := open(t, server.Config(provider)).Complete(ctx, hello, func(string) { cancel() })
		if !errors.Is(err, context.Canceled) || reply.Text != "start" {
			t.Error(reply, err)
		}
	})
}

func TestTheEnvironmentIsNotRead(t *testing.T) {
	elsewhere := modeltest.New(t, modeltest.InTurn())
	for _, sdk := range []string{"ANTHROPIC", "OPENAI"} {
		t.Setenv(sdk+"_API_KEY", modeltest.Key)
		t.Setenv(sdk+"_BASE_URL", elsewhere.URL)
	}
	if m := open(t, model.Config{}); m != nil {
		t.Error("a model is on without settings")
	}
	eachProvider(t, func(t *testing.T, provider string) {
		cfg := modeltest.New(t, modeltest.InTurn()).Config(provider)
		cfg.Key = ""
		if _, err := open(t, cfg).Complete(t.Context(), hello, nil); err == nil || !strings.Contains(err.Error(), "401") {
			t.Errorf("the environment's key was sent: %v", err)
		}
	})
}

func TestHalfASettingIsRefused(t *testing.T) {
	for want, cfg := range map[string]model.Config{
		"set --model":      {Key: "k"},
		"--model-key":      {Name: "m", Provider: "openai"},
		"--model-provider": {Name: "m", Key: "k"},
		"--model-url is":   {Name: "m", Provider: "openai", URL: "localhost"},
	} {
		if _, err := model.New(cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
