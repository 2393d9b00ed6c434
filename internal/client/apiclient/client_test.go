package apiclient

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestDo(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/problem":
			http.Error(w, `{"title":"Unprocessable","detail":"validation failed","errors":[{"location":"query.limit","message":"too high"}]}`, http.StatusUnprocessableEntity)
		case r.URL.Path == "/closed":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/echo" && r.Header.Get("Synapsee-Workspace") == "acme":
			_, _ = io.Copy(w, r.Body)
		default:
			http.Error(w, "<html>", http.StatusBadGateway)
		}
	}))
	defer server.Close()
	options := Options{Server: server.Listener.Addr().String(), Workspace: "acme"}
	var echoed string
	if err := options.Do(t.Context(), http.MethodPost, "/echo", "hello", &echoed); err != nil || echoed != "hello" {
		t.Errorf("got %q and %v", echoed, err)
	}
	for path, want := range map[string]string{
		"/problem": "validation failed (HTTP 422); query.limit: too high", "/proxy": "Bad Gateway (HTTP 502)",
		"/closed": "a valid key is needed: give --key, or set SYNAPSEE_KEY (HTTP 401)",
	} {
		err := options.Do(t.Context(), http.MethodGet, path, nil, nil)
		if problem, ok := errors.AsType[*Problem](err); !ok || problem.Error() != want {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}
