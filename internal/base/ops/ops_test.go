package ops

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestHandler(t *testing.T) {
	registry := NewRegistry()
	NewStageMetrics(registry, "decoder")
	NewStageMetrics(registry, "parser").Records.Add(3)
	handler := Handler(registry, Checks{
		"kafka": func(context.Context) error { return nil },
		"graph": func(context.Context) error { return errors.New("away") },
	})
	for _, c := range []struct {
		path   string
		status int
		want   string
	}{
		{"/healthz", 200, "ok"},
		{"/readyz", 503, "graph: away\nkafka: ok\n"},
		{"/metrics", 200, `synapsee_stage_records_total{stage="parser"} 3`},
	} {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, c.path, nil))
		if w.Code != c.status || !strings.Contains(w.Body.String(), c.want) {
			t.Errorf("%s: got %d %q, want %d with %q", c.path, w.Code, w.Body, c.status, c.want)
		}
	}
}

func TestServeFinishesRequestsInFlight(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	served := make(chan error)
	go func() {
		served <- Serve(ctx, listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			stop()
			time.Sleep(50 * time.Millisecond)
			_, _ = io.WriteString(w, "done")
		}), TLSConfig{})
	}()
	response, err := http.Get("http://" + listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	if err := <-served; err != nil || string(body) != "done" {
		t.Errorf("got %q and %v", body, err)
	}
}
