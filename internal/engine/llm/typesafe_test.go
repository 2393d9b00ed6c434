package llm

import (
	"net/http"
	"testing"
	"time"
)

// Package review tests the calls themselves, against a scripted server.
func TestAskedPause(t *testing.T) {
	for _, c := range []struct {
		header http.Header
		want   time.Duration // 0 if none counts
	}{
		{nil, 0},
		{http.Header{"Retry-After": {"60"}}, time.Minute},
		{http.Header{"Retry-After": {"61"}}, 0},
		{http.Header{"Retry-After": {"9"}, "Retry-After-Ms": {"250"}}, 250 * time.Millisecond},
	} {
		got, asked := askedPause(c.header)
		if asked != (c.want > 0) || asked && got != c.want {
			t.Errorf("%v: %s, %t", c.header, got, asked)
		}
	}
}
