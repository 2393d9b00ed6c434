package llm

import (
	"net/http"
	"testing"
	"time"
)

// Package review tests the calls themselves, against a scripted server.
func TestWait(t *testing.T) {
	for _, c := range []struct {
		header      http.Header
		attempt     int
		least, most time.Duration
	}{
		{nil, 0, 375 * time.Millisecond, 500 * time.Millisecond},
		{nil, 1, 750 * time.Millisecond, time.Second},
		{http.Header{"Retry-After": {"60"}}, 0, time.Minute, time.Minute},
		{http.Header{"Retry-After": {"61"}}, 0, 375 * time.Millisecond, 500 * time.Millisecond},
		{http.Header{"Retry-After": {"9"}, "Retry-After-Ms": {"250"}}, 0, 250 * time.Millisecond, 250 * time.Millisecond},
	} {
		if got := wait(c.header, c.attempt); got < c.least || got > c.most {
			t.Errorf("%v at attempt %d: %s", c.header, c.attempt, got)
		}
	}
}
