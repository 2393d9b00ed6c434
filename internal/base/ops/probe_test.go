package ops

import (
	"context"
	"errors"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestProbeSaysWhatIsNotReady(t *testing.T) {
	server := httptest.NewServer(Handler(NewRegistry(), Checks{"kafka": func(context.Context) error { return errors.New("away") }}))
	if err := Probe(t.Context(), server.URL+"/healthz"); err != nil {
		t.Error(err)
	}
	if err := Probe(t.Context(), server.URL+"/readyz"); err == nil || !strings.Contains(err.Error(), "kafka: away") {
		t.Errorf("got %v", err)
	}
	server.Close()
	if Probe(t.Context(), server.URL+"/healthz") == nil {
		t.Error("a closed port passed")
	}
}
