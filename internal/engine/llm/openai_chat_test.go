package llm

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/run/resolve"
)

// compatible is a model whose server always gives one answer. Each request's body comes out of the channel.
func compatible(t *testing.T, name string, status int, chunks ...string) (Model, <-chan []byte) {
	bodies := make(chan []byte, 3)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- body
		format := "%s"
		if w.WriteHeader(status); status == http.StatusOK {
			format = "data: %s\n\n"
		}
		for _, chunk := range chunks {
			fmt.Fprintf(w, format, chunk)
		}
	}))
	t.Cleanup(server.Close)
	m, err := New(Config{Name: name, Provider: "openai", URL: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	return m, bodies
}

func TestCallsAsGeminiSendsThem(t *testing.T) {
	m, bodies := compatible(t, "gemini-3-pro", http.StatusOK,
		`{"choices":[{"delta":{"tool_calls":[{"id":"a","function":{"name":"find","arguments":"{\"q\":1}"},"extra_content":{"google":{"thought_signature":"sig"}}}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"id":"b","function":{"name":"find","arguments":"{\"q\":2}"}}]},"finish_reason":"stop"}],"usage":{"prompt_tokens":10,"completion_tokens":5,"total_tokens":45}}`)
	reply, err := m.Complete(t.Context(), Request{}, nil)
	if <-bodies; err != nil || fmt.Sprintf("%s", reply.Calls) != `[{a find {"q":1}} {b find {"q":2}}]` || reply.Usage != (resolve.Tokens{Fresh: 10, Output: 35}) {
		t.Fatalf("%s, %+v, %v", reply.Calls, reply.Usage, err)
	}
	_, err = m.Complete(t.Context(), Request{Messages: []Message{{Role: Assistant, Calls: reply.Calls[:1]}, reply.Message}}, nil)
	if got := gjson.GetBytes(<-bodies, "messages.#.tool_calls.#.extra_content.google.thought_signature").Raw; err != nil || got != `[["skip_thought_signature_validator"],["sig"]]` {
		t.Error(got, err)
	}
}

func TestOnlyDeepSeekGetsEmptyReasoning(t *testing.T) {
	for name, want := range map[string]bool{"DeepSeek-V4": true, "mistral-large": false} {
		m, bodies := compatible(t, name, http.StatusOK, `{"choices":[{"delta":{"refusal":"No."},"finish_reason":"stop"}]}`)
		reply, err := m.Complete(t.Context(), Request{Messages: []Message{{Role: Assistant, Calls: []Call{{ID: "a", Name: "find"}}}}}, nil)
		if body := <-bodies; err != nil || reply.Stop != Refused || gjson.GetBytes(body, "messages.0.reasoning_content").Exists() != want {
			t.Errorf("%s: %s, %+v, %v", name, body, reply, err)
		}
	}
}

func TestErrorsOfCompatibleServers(t *testing.T) {
	for _, body := range []string{`[{"error":{"code":400,"message":"too long"}}]`, `{"object":"error","message":"too long"}`, `{"error":"too long"}`, `{"detail":"too long"}`} {
		m, _ := compatible(t, "m", http.StatusBadRequest, body)
		if _, err := m.Complete(t.Context(), Request{}, nil); err == nil || !strings.HasSuffix(err.Error(), "400: too long") {
			t.Errorf("%s: %v", body, err)
		}
	}
}

func TestChatCompletionsCanBeChosen(t *testing.T) {
	paths := make(chan string, 3)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		paths <- r.URL.Path
		w.WriteHeader(http.StatusBadRequest)
	}))
	defer server.Close()
	model, err := New(Config{Provider: "openai-chat", Name: "m", URL: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := model.Complete(t.Context(), Request{}, nil); len(paths) != 1 || <-paths != "/chat/completions" {
		t.Errorf("it did not ask Chat Completions once: %v", err)
	}
}

// This checks text alone, and makes no connection.
func TestOpenAIsOwnAddresses(t *testing.T) {
	for address, want := range map[string]bool{
		"": true, "https://eu.api.openai.com/v1": true, "https://acme.openai.azure.com/openai/v1": true, "http://127.0.0.1:8081/v1": false, "https://example.com/v1beta/openai": false,
		"https://acme.cognitiveservices.azure.com/openai/v1/":         true,
		"https://Acme.Services.AI.azure.com/api/projects/p/openai/v1": true,
		"https://acme.openai.azure.us/openai/v1":                      true,
		"https://acme.services.ai.azure.com/models":                   false,
		"https://acme.openai.azure.com.example.com/v1":                false,
	} {
		if isOpenAI(address) != want {
			t.Errorf("%q: want %t", address, want)
		}
	}
}
