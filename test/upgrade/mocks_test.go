package upgrade_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/testkit/must"
)

const modelAnswer = "The refund failed once."

var orderSession = regexp.MustCompile(`order-\d`)

// model speaks the Chat Completions API. It reads the session that a question names, if any, and then answers.
type model struct {
	url string
	// stalled makes it start a reply and never end it.
	stalled atomic.Bool
}

func startModel(t *testing.T) *model {
	m := &model{}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	data, _ := io.ReadAll(r.Body)
	request := gjson.ParseBytes(data)
	last := request.Get("messages|@reverse|0")
	session := orderSession.FindString(last.Get("content").String())
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(delta object, reason any) {
		chunk, _ := json.Marshal(object{
			"id": "scripted", "object": "chat.completion.chunk", "model": "scripted",
			"choices": []object{{"index": 0, "delta": delta, "finish_reason": reason}},
			"usage":   object{"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
		})
		fmt.Fprintf(w, "data: %s\n\n", chunk)
		w.(http.Flusher).Flush()
	}
	switch {
	case m.stalled.Load():
		send(object{"content": "Let me think"}, nil)
		<-r.Context().Done()
	case request.Get("response_format").Exists():
		send(object{"content": `{"findings": []}`}, "stop")
	case session != "" && last.Get("role").Str == "user":
		function := object{"name": "get_session", "arguments": fmt.Sprintf(`{"session_id": %q}`, session)}
		call := object{"index": 0, "id": "call-1", "type": "function", "function": function}
		send(object{"tool_calls": []object{call}}, "tool_calls")
	default:
		send(object{"content": modelAnswer}, "stop")
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}

// webhook receives the messages of one alert.
type webhook struct {
	url string
	// down makes it refuse messages, which refused counts.
	down    atomic.Bool
	refused atomic.Int64

	mu       sync.Mutex
	secret   []byte
	accepted []string
}

func startWebhook(t *testing.T) *webhook {
	hook := &webhook{}
	server := httptest.NewServer(hook)
	t.Cleanup(server.Close)
	hook.url = server.URL
	return hook
}

func (h *webhook) trust(secret string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.secret = must.Get(base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_")))
}

func (h *webhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if h.down.Load() {
		h.refused.Add(1)
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	data, _ := io.ReadAll(r.Body)
	event := gjson.ParseBytes(data)
	subject := event.Get("data.problem_id").Str
	if subject == "" {
		subject = event.Get("data.session_id").Str
	}
	message := event.Get("type").Str + " " + subject

	h.mu.Lock()
	defer h.mu.Unlock()
	signature := hmac.New(sha256.New, h.secret)
	fmt.Fprintf(signature, "%s.%s.%s", r.Header.Get("webhook-id"), r.Header.Get("webhook-timestamp"), data)
	if r.Header.Get("webhook-signature") != "v1,"+base64.StdEncoding.EncodeToString(signature.Sum(nil)) {
		message += " with a wrong signature"
	}
	h.accepted = append(h.accepted, message)
}

// received gives the type and the subject of each message that was accepted, sorted.
func (h *webhook) received() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Sorted(slices.Values(h.accepted))
}
