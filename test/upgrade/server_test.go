package upgrade_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/test/stack"
)

// customSource is a source of the operator's own.
const customSource = "legacy"

// server is one data folder and its addresses, which either binary may serve.
type server struct {
	t *testing.T
	*stack.Stack
	model   *model
	process *stack.Process
	// requests has the method and path of each request that succeeded.
	requests []request
}

type request struct{ method, path string }

func newServer(t *testing.T) *server {
	return &server{t: t, model: startModel(t), Stack: &stack.Stack{
		DataDir:  filepath.Join(t.TempDir(), "data"),
		API:      "http://" + stack.FreeAddress(t),
		OTLPHTTP: stack.FreeAddress(t),
		OTLPGRPC: stack.FreeAddress(t),
	}}
}

// launch runs `up`, and does not wait for it.
func (s *server) launch(binary string, flags ...string) {
	s.process = stack.StartBinary(s.t, binary, nil, slices.Concat([]string{
		"up", "--data-dir", s.DataDir,
		"--listen", s.API[len("http://"):], "--otlp-http", s.OTLPHTTP, "--otlp-grpc", s.OTLPGRPC,
		"--model", "scripted", "--model-provider", "openai", "--model-url", s.model.url,
		"--ingestor-linger=50ms", "--alert-every=250ms", "--analyze-share=1",
	}, flags)...)
}

func (s *server) start(binary string, flags ...string) {
	s.t.Helper()
	s.launch(binary, flags...)
	s.process.AwaitReady(s.t, s.API)
}

func (s *server) stop() {
	s.t.Helper()
	if code := s.process.Stop(syscall.SIGTERM); code != 0 {
		s.t.Fatalf("synapsee up ended with %d", code)
	}
}

// produce writes to the broker as a Collector would, but with a receive time of the test's choice.
func (s *server) produce(topic, workspace string, received time.Time, value []byte) {
	s.t.Helper()
	s.Produce(s.t, &kgo.Record{Topic: topic, Value: value, Headers: []kgo.RecordHeader{
		{Key: "synapsee-workspace", Value: []byte(workspace)},
		{Key: "synapsee-received", Value: strconv.AppendInt(nil, received.UnixMilli(), 10)},
	}})
}

func (s *server) eventually(check func() error) {
	s.t.Helper()
	stack.Eventually(s.t, 90*time.Second, func() error {
		s.t.Helper()
		err := check()
		if err != nil {
			time.Sleep(100 * time.Millisecond) // so that asking does not starve what is waited for
		}
		return err
	})
}

func (s *server) expect(what string, got, want any) {
	s.t.Helper()
	if err := same(what, got, want); err != nil {
		s.t.Error(err)
	}
}

func same(what string, got, want any) error {
	if fmt.Sprint(got) != fmt.Sprint(want) {
		return fmt.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
	return nil
}
