package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	trace "go.opentelemetry.io/proto/otlp/trace/v1"

	. "github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/stack"
)

func TestOneSenderCannotStallTheRest(t *testing.T) {
	t.Parallel()
	s := stack.Up(t)
	c := s.Client(t)
	noise := make([]byte, 15<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	text := base64.StdEncoding.EncodeToString(noise)
	c.Send(adk.Spans(agent(1, 1, 0, "a", "escaped"), tool(1, 2, 1, "read", "image", text+` caf\u00e9`)))

	var spans []*trace.Span
	for n := range 5000 {
		spans = append(spans, Span(100+n, 1, 0, "ping", 0, 1))
	}
	c.Send(From{Service: "wide", Resource: []any{"note", text[:1<<18]}}.Spans(spans...))

	c.Send(adk.Spans(agent(2, 1, 0, "a", "bystander")))
	c.AwaitIdle()
	if sessions := c.Sessions(); len(sessions) != 2 {
		t.Errorf("got the sessions %v, want two", sessions)
	}
	if !bytes.Contains(spanBody(c, 1, 2), []byte(text)) {
		t.Error("the large span is not whole")
	}
	if !strings.Contains(s.Output(), "with the resource repeated for each trace") {
		t.Error("the request that grows to over a gigabyte was not dead-lettered")
	}
}

func TestTheGraphIsRebuiltWhenItsSnapshotIsDamaged(t *testing.T) {
	t.Parallel()
	s := stack.Up(t)
	c := s.Client(t)
	c.Send(adk.Spans(agent(1, 1, 0, "a", "s"), tool(1, 2, 1, "read")))
	c.AwaitIdle()
	want := wholeGraph(c)
	s.Stop(syscall.SIGTERM)
	path := filepath.Join(s.DataDir, "falkordb", "dump.rdb")
	if err := os.Truncate(path, must.Get(os.Stat(path)).Size()/2); err != nil {
		t.Fatal(err)
	}
	s.Restart(t, syscall.SIGTERM)
	stack.Eventually(t, time.Minute, func() error {
		if got := wholeGraph(c); len(got) == 0 || !slices.Equal(got, want) {
			return fmt.Errorf("the graph has %d rows, want %d", len(got), len(want))
		}
		return nil
	})
	if !strings.Contains(s.Output(), "dump.rdb.damaged") {
		t.Error("the log does not name the file that was set aside")
	}
}

func TestTheBrokerKeepsNoConsumedText(t *testing.T) {
	t.Parallel()
	s := stack.Up(t)
	c := s.Client(t)
	const secret = "Zq8wX3vK7j" // too short and odd for snappy to hide
	c.Send(adk.Spans(agent(1, 1, 0, "a", "first"), tool(1, 2, 1, "read", "text", secret)))
	c.AwaitIdle()
	stack.Eventually(t, time.Minute, func() error {
		for _, path := range must.Get(filepath.Glob(filepath.Join(s.DataDir, "kafka/partitions/*/*"))) {
			if raw, _ := os.ReadFile(path); bytes.Contains(raw, []byte(secret)) {
				return fmt.Errorf("%s holds the text", path)
			}
		}
		return nil
	})
	s.Restart(t, syscall.SIGKILL)
	c.Send(adk.Spans(agent(2, 1, 0, "a", "second")))
	c.AwaitIdle()
	if sessions := c.Sessions(); len(sessions) != 2 {
		t.Errorf("got the sessions %v after a crash, want two", sessions)
	}
}
