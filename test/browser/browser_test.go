//go:build heavy

package browser

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/telemetry/source"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/stack"
)

func TestMain(m *testing.M) { stack.Main(m) }

// TestDashboard runs every spec, or what PLAYWRIGHT_ARGS picks.
func TestDashboard(t *testing.T) {
	open := filledStack(t)
	// A key puts keys in force for a whole server, so the tests of signing in have their own.
	keyed := stack.Up(t, "--demo")
	withModel := stack.Up(t, append(heartFlags(t), "--demo")...)
	playwright(t, []string{"SYNAPSEE_URL=" + open.API, "SYNAPSEE_HEART_URL=" + withModel.API, "SYNAPSEE_KEYED_URL=" + keyed.API}, strings.Fields(os.Getenv("PLAYWRIGHT_ARGS"))...)
}

// BenchmarkDashboard prints how fast a large trace and a large network open and scroll.
func BenchmarkDashboard(b *testing.B) {
	playwright(b, []string{"SYNAPSEE_URL=" + filledStack(b).API, "BENCH=1"})
}

func filledStack(t testing.TB) *stack.Stack {
	prepare := exec.Command("make", "browser")
	prepare.Dir = parsertest.Root(t)
	if out, err := prepare.CombinedOutput(); err != nil {
		t.Fatalf("make browser: %v\n%s", err, out)
	}
	s := stack.Up(t, "--demo")
	client := s.Client(t)
	for workspace, requests := range Fixtures() {
		client.Workspace = workspace
		client.Send(requests...)
	}
	// The workspace aged got its one session three days ago, which the gateway cannot pretend.
	received := fmt.Append(nil, time.Now().Add(-73*time.Hour).UnixMilli())
	s.Produce(t, &kgo.Record{Topic: "otlp_spans", Value: threads(1)[0].Body, Headers: []kgo.RecordHeader{
		{Key: source.HeaderWorkspace, Value: []byte("aged")}, {Key: kafka.HeaderReceived, Value: received},
	}})
	client.AwaitIdle()
	return s
}

func playwright(t testing.TB, env []string, args ...string) {
	run := exec.CommandContext(t.Context(), "node_modules/.bin/playwright", append([]string{"test"}, args...)...)
	run.Env, run.Stdout, run.Stderr = append(os.Environ(), env...), os.Stdout, os.Stderr
	if err := run.Run(); err != nil {
		t.Fatalf("playwright: %v", err)
	}
}
