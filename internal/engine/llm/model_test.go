package llm_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/testkit/llmtest"
)

var hello = llm.Request{Messages: []llm.Message{{Role: llm.User, Text: "hello"}}}

func open(t *testing.T, cfg llm.Config) llm.Model {
	t.Helper()
	m, err := llm.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func eachProvider(t *testing.T, test func(t *testing.T, provider string)) {
	for _, provider := range llmtest.Providers {
		t.Run(provider, func(t *testing.T) { test(t, provider) })
	}
}

func TestConversationWithTools(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		calls := []llm.Call{{ID: "a", Name: "find", Arguments: []byte(`{"q":"two words"}`)}, {ID: "b", Name: "find", Arguments: []byte(`{}`)}}
		usage := resolve.Tokens{Fresh: 7, CacheRead: 100, CacheWrite: 30, Output: 12, Reasoning: 5}
		server := llmtest.New(t, llmtest.InTurn(
			llmtest.Answer{Status: 429}, llmtest.Answer{Text: "Let me look.", Calls: calls, Usage: usage}, llmtest.Answer{Text: "Half an", Stop: llm.OutOfRoom}))
		m := open(t, server.Config(provider))
		schema := map[string]any{"type": "object", "properties": map[string]any{"q": map[string]any{"type": "string"}}, "additionalProperties": false}
		request := llm.Request{System: "Be brief.", Messages: hello.Messages, MaxTokens: 50, Schema: schema, Tools: []llm.Tool{{Name: "find", Description: "Finds.", Schema: schema}}}
		var pieces []string
		reply, err := m.Complete(t.Context(), request, func(piece string) { pieces = append(pieces, piece) })
		want := llm.Reply{Message: llm.Message{Role: llm.Assistant, Text: "Let me look.", Calls: calls}, Stop: llm.WantsTools, Usage: usage}
		if diff := cmp.Diff(want, reply); err != nil || diff != "" || len(pieces) != 3 {
			t.Fatal(err, diff, pieces)
		}
		request.Messages = append(request.Messages, reply.Message, llm.Message{Role: llm.ToolResult, CallID: "a", Text: "one"},
			llm.Message{Role: llm.ToolResult, CallID: "b", Text: "none"}, llm.Message{Role: llm.User, Text: "go on"})
		if reply, err = m.Complete(t.Context(), request, nil); err != nil || reply.Stop != llm.OutOfRoom {
			t.Fatal(reply, err)
		}
		if diff := cmp.Diff(request, server.Requests()[2]); diff != "" {
			t.Error(diff)
		}
	})
}

func TestReasoningIsPassedBack(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		server := llmtest.New(t, func(llm.Request) llmtest.Answer {
			return llmtest.Answer{Thinks: true, Text: "Looking.", Calls: []llm.Call{{Name: "find", Arguments: []byte(`{}`)}}}
		})
		m, request := open(t, server.Config(provider)), llm.Request{Messages: hello.Messages, Tools: []llm.Tool{{Name: "find"}}}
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
			if got := slices.DeleteFunc(server.Requests()[step].Messages, func(m llm.Message) bool { return m.Thought == nil }); len(got) != want[step] {
				t.Errorf("step %d passed back %d thoughts, want %d", step, len(got), want[step])
			}
			request.Messages = append(request.Messages, reply.Message, llm.Message{Role: llm.ToolResult, CallID: reply.Calls[0].ID, Text: "one"})
		}
	})
}

func TestBrokenArgumentsCanBeAnswered(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		server := llmtest.New(t, llmtest.InTurn(llmtest.Answer{Calls: []llm.Call{{Name: "find", Arguments: []byte(`{"q": `)}}}, llmtest.Answer{Text: "ok"}))
		m := open(t, server.Config(provider))
		reply, err := m.Complete(t.Context(), hello, nil)
		if err != nil || string(reply.Calls[0].Arguments) != `"{\"q\": "` {
			t.Fatal(reply, err)
		}
		next := llm.Request{Messages: []llm.Message{hello.Messages[0], reply.Message, {Role: llm.ToolResult, CallID: reply.Calls[0].ID, Failed: true}}}
		if _, err := m.Complete(t.Context(), next, nil); err != nil {
			t.Error(err)
		}
	})
}

func TestFailures(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		for want, c := range map[string]struct {
			answer   llmtest.Answer
			change   func(*llm.Config)
			requests int
			text     string
		}{
			"400: too long for [key]": {answer: llmtest.Answer{Status: 400, Text: "too long for " + llmtest.Key}, requests: 1},
			"529: Overloaded":         {answer: llmtest.Answer{Status: 529, Text: "Overloaded"}, requests: 3},
			"401: check --model-key":  {change: func(c *llm.Config) { c.Key = "wrong" }},
			"404":                     {change: func(c *llm.Config) { c.URL += "/elsewhere" }},
			"broke off: Overloaded":   {answer: llmtest.Answer{Text: "so far", Fail: true}, requests: 1, text: "so far"},
			"broke off, or":           {answer: llmtest.Answer{Text: "so far", Cut: true}, requests: 1, text: "so far"},
			"did not finish within":   {answer: llmtest.Answer{Hold: make(chan struct{})}, change: func(c *llm.Config) { c.Timeout = time.Nanosecond }},
		} {
			server := llmtest.New(t, func(llm.Request) llmtest.Answer { return c.answer })
			cfg := server.Config(provider)
			if c.change != nil {
				c.change(&cfg)
			}
			reply, err := open(t, cfg).Complete(t.Context(), hello, nil)
			if failed, is := errors.AsType[*llm.Error](err); !is || !strings.Contains(failed.Message, want) || len(server.Requests()) != c.requests || reply.Text != c.text {
				t.Errorf("want %q, got %v after %d requests, with %q", want, err, len(server.Requests()), reply.Text)
			}
		}
	})
}

func TestCancelKeepsWhatHadCome(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		server := llmtest.New(t, llmtest.InTurn(llmtest.Answer{Text: "start", Hold: make(chan struct{})}))
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		reply, err := open(t, server.Config(provider)).Complete(ctx, hello, func(string) { cancel() })
		if !errors.Is(err, context.Canceled) || reply.Text != "start" {
			t.Error(reply, err)
		}
	})
}

func TestTheEnvironmentIsNotRead(t *testing.T) {
	elsewhere := llmtest.New(t, llmtest.InTurn())
	for _, sdk := range []string{"ANTHROPIC", "OPENAI"} {
		t.Setenv(sdk+"_API_KEY", llmtest.Key)
		t.Setenv(sdk+"_BASE_URL", elsewhere.URL)
	}
	if m := open(t, llm.Config{}); m != nil {
		t.Error("a model is on without settings")
	}
	eachProvider(t, func(t *testing.T, provider string) {
		cfg := llmtest.New(t, llmtest.InTurn()).Config(provider)
		cfg.Key = ""
		if _, err := open(t, cfg).Complete(t.Context(), hello, nil); err == nil || !strings.Contains(err.Error(), "401") {
			t.Errorf("the environment's key was sent: %v", err)
		}
	})
}

func TestHalfASettingIsRefused(t *testing.T) {
	for want, cfg := range map[string]llm.Config{
		"set --model":      {Key: "k"},
		"--model-key":      {Name: "m", Provider: "openai"},
		"--model-provider": {Name: "m", Key: "k"},
		"--model-url is":   {Name: "m", Provider: "openai", URL: "localhost"},
	} {
		if _, err := llm.New(cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
