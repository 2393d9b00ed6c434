package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/script"
	"github.com/synapsee/synapsee/test/stack"
)

// BenchmarkManyReaders gives the peak memory of `synapsee up` while 24 readers open one run, whose 200 model calls
// each resend a prompt of 200 KB.
func BenchmarkManyReaders(b *testing.B) {
	var prompt strings.Builder
	for i := 0; prompt.Len() < 200_000; i++ {
		fmt.Fprintf(&prompt, "Rule %d covers the orders of region %d.\n", i, i*7919%1000)
	}
	session, agent := script.New(script.GenAI), &script.Agent{Name: "desk", System: prompt.String()}
	agent.Hear(session, "Check every order.")
	for i := range 200 {
		agent.Call("get_order", fmt.Sprintf(`{"n":%d}`, i), "shipped")
	}
	s := stack.Up(b, "--analyze-after=0")
	client := s.Client(b)
	for _, body := range otlp.Split(otlp.Traces, session.Request(), 24<<20) {
		client.Send(otlp.Request{Signal: otlp.Traces, Body: body})
	}
	client.AwaitIdle()

	trace := fmt.Sprintf("/traces/%032x", 1)
	for name, call := range map[string][3]string{
		"conversation": {http.MethodGet, "/sessions/" + script.SessionID + "/conversation"},
		"export":       {http.MethodGet, "/sessions/" + script.SessionID + "/export"},
		"span":         {http.MethodGet, fmt.Sprintf("%s/spans/%016x", trace, 401)},
		"search":       {http.MethodGet, "/search?q=shipped"},
		"analysis":     {http.MethodPost, "/records", `{"session_id":"` + script.SessionID + `"}`},
	} {
		b.Run(name, func(b *testing.B) {
			s.Restart(b, syscall.SIGTERM) // so that the peak is the readers'
			for b.Loop() {
				var readers sync.WaitGroup
				for range 24 {
					readers.Go(func() {
						status, answer := client.Do(call[0], s.API+"/api/v1"+call[1], "application/json", []byte(call[2]))
						if status/100 != 2 {
							b.Errorf("%d: %s", status, answer)
						}
					})
				}
				readers.Wait()
			}
			b.ReportMetric(float64(stack.PeakMiB(s.PID())), "MiB")
		})
	}
}
