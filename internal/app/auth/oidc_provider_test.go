package auth

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestAPublicClientPresentsNoPassword(t *testing.T) {
	exchanges := make(chan string, 2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			fmt.Fprintf(w, `{"issuer": "http://%s", "token_endpoint": "http://%[1]s/token"}`, r.Host)
			return
		}
		exchanges <- r.Header.Get("Authorization") + r.PostFormValue("client_id")
		w.WriteHeader(http.StatusBadRequest)
	}))
	defer server.Close()
	p, err := newProvider(OIDCConfig{Issuer: server.URL, ClientID: "synapsee", Groups: []GroupRule{{}}}, server.URL)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := p.redeem(t.Context(), "code", attempt{}); len(exchanges) != 1 || <-exchanges != "synapsee" {
		t.Errorf("the code was not sent once, with the client's id alone: %v", err)
	}
}
