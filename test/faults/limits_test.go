//go:build heavy && linux

package faults

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/test/load"
	"github.com/synapsee/synapsee/test/stack"
)

// memoryCap is for all the services and the broker in one process, which dies if it asks for more.
// It counts address space, which is some 300 MiB more than is resident.
const memoryCap = 3 << 29

// image is a span that holds so many bytes of base64, which does not compress.
func image(trace, size int) load.Request {
	noise := make([]byte, size/4*3)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // cannot fail
	span := eventtest.Span(trace, 1, 0, "image", 0, 1, "data", base64.StdEncoding.EncodeToString(noise))
	return load.Request{Signal: otlp.Traces, Body: app.Spans(span).Body}
}

func gzipped(chunk []byte, times int) []byte {
	var member bytes.Buffer
	w := gzip.NewWriter(&member)
	_, _ = w.Write(chunk) // to memory
	w.Close()
	return bytes.Repeat(member.Bytes(), times)
}

func TestLimitsHoldUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	d := startUp(t, "--rate-limit", "100")
	up, overGRPC := d.services["up"][0], dial(t, d.grpc)
	check(t, unix.Prlimit(up.PID(), unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: unix.RLIM_INFINITY}, nil))
	atOnce := func(senders int, send func()) {
		var running sync.WaitGroup
		for range senders {
			running.Go(send)
		}
		running.Wait()
	}
	expect := func(what string, body []byte, headers []string, want ...int) {
		if code, _ := post(d.otlp, body, headers...); !slices.Contains(want, code) {
			t.Errorf("%s: got %d, want one of %v", what, code, want)
		}
	}
	const tooLarge, busy = http.StatusRequestEntityTooLarge, http.StatusServiceUnavailable

	bomb, zipped := gzipped(make([]byte, 16<<20), 640), []string{"Content-Encoding", "gzip"} // 10 GiB
	expect("a gzip bomb", bomb, zipped, tooLarge)
	atOnce(16, func() { expect("gzip bombs", bomb, zipped, tooLarge, busy) })

	oversized := load.Request{Signal: otlp.Traces, Body: make([]byte, otlp.MaxRequestBytes+1)}
	atOnce(8, func() {
		if err := overGRPC(t.Context(), oversized); status.Code(err) != codes.ResourceExhausted {
			t.Errorf("too large for gRPC: %v", err)
		}
	})
	expect("too large", oversized.Body, []string{"Expect", "100-continue"}, tooLarge)

	json := []string{"Content-Type", "application/json"}
	expect("nested JSON", []byte(`{"unknown":`+strings.Repeat("[", 8<<20)), json, http.StatusBadRequest)
	expect("a million empty spans", []byte(`{"resourceSpans":[{"scopeSpans":[{"spans":[{}`+strings.Repeat(",{}", 1<<20)+`]}]}]}`),
		append(json, workspace.Header, "empty"), http.StatusOK)
	var nested any = "deep"
	for range 1000 {
		nested = []any{nested}
	}
	expect("a nested value", app.Spans(eventtest.Span(1, 1, 0, "nested", 0, 1, "value", nested)).Body, nil, http.StatusOK)
	expect("an oversized event", spanOf(2, 33<<20).Body, nil, http.StatusOK)

	// Each sender retries until it is taken, so that the stages and then the status meet all 24.
	large := image(3, 30<<20)
	var senders atomic.Int32
	atOnce(24, func() {
		send := func() (retry bool) {
			code, _ := post(d.otlp, large.Body)
			// A refusal can reach the sender as a reset, while it is still writing.
			if retry = code == busy || code == 0; !retry && code != http.StatusOK {
				t.Errorf("a large event: got %d", code)
			}
			return retry
		}
		if senders.Add(1)%2 == 0 {
			send = func() (retry bool) {
				err := overGRPC(t.Context(), large)
				if retry = status.Code(err) == codes.Unavailable; !retry && err != nil {
					t.Errorf("a large event over gRPC: %v", err)
				}
				return retry
			}
		}
		for deadline := time.Now().Add(patience); send(); time.Sleep(time.Second) {
			if !up.Running() || time.Now().After(deadline) {
				t.Errorf("a large event was never taken:\n%.2000s", up.Output())
				return
			}
		}
	})

	burst := bytes.Repeat(spanOf(4, 10).Body, 5000)
	expect("a burst", burst, []string{workspace.Header, "hasty"}, http.StatusOK)
	if code, retryAfter := post(d.otlp, burst, workspace.Header, "hasty"); code != http.StatusTooManyRequests || retryAfter == "" {
		t.Errorf("past the rate: got %d with Retry-After %q", code, retryAfter)
	}

	c := d.client(t, "")
	c.AwaitIdle()
	var got apitypes.Status
	c.Get("/api/v1/status", &got)
	reasons := fmt.Sprint(got.Sources[0].Refusals)
	if got.Sources[0].Accepted != 1 || got.DeadLetters != 0 || !strings.Contains(reasons, "100 levels") || !strings.Contains(reasons, "32 MiB") {
		t.Errorf("only the large event should be kept: %+v", got)
	}
	t.Logf("peak memory: %d MiB", stack.PeakMiB(up.PID()))
	d.stop(up, syscall.SIGTERM)
}
