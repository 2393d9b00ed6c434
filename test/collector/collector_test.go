//go:build heavy

// Package collector tests the examples in deploy/collector with a real OpenTelemetry Collector.
package collector

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/peers"
	"github.com/synapsee/synapsee/test/stack"
)

func TestMain(m *testing.M) { stack.Main(m) }

// A route takes one recording through a Collector into a workspace of its own.
type route struct {
	recording parsertest.Case
	way       string
	example   string
	workspace string
	env       []string
}

func TestRecordingsArriveThroughTheExamples(t *testing.T) {
	var routes []route
	var args []string
	for i, recording := range parsertest.All(t) {
		if recording.Truth(t) == nil {
			continue
		}
		for _, encoding := range []string{"otlp_proto", "otlp_json"} {
			if len(routes) == 0 { // with nothing configured on either side
				routes = append(routes, route{recording, "default topics", "kafka.yaml", "default", nil})
				continue
			}
			name := fmt.Sprint(encoding, "-", i)
			args = append(args, "--source", fmt.Sprintf("%s,workspace=%[1]s,encoding=%s", name, encoding))
			routes = append(routes, route{recording, encoding, "kafka.yaml", name, []string{"KAFKA_TOPIC_PREFIX=" + name + ".", "KAFKA_ENCODING=" + encoding}})
		}
	}
	routes = append(routes, route{parsertest.Named(t, "claudecode/with-traces"), "gateway", "otlp.yaml", "forwarded", []string{"SYNAPSEE_WORKSPACE=forwarded"}})

	s := stack.Up(t, args...)
	engines, err := localstack.ReadManifest(s.DataDir)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range routes {
		r.send(t, append(peers.KafkaEnv(engines.Endpoints), "SYNAPSEE_ENDPOINT="+s.OTLPHTTP))
	}
	s.Client(t).AwaitIdle()
	for _, r := range routes {
		t.Run(r.way+"/"+r.recording.Name, func(t *testing.T) {
			client := s.Client(t)
			client.Workspace = r.workspace
			r.recording.Truth(t).Check(t, client.Sessions())
		})
	}
}

// send stops the Collector straight after its last answer: what it has acknowledged must be safe by then.
func (r route) send(t *testing.T, env []string) {
	t.Helper()
	config := filepath.Join(parsertest.Root(t), "deploy", "collector", r.example)
	collector, err := peers.StartCollector(t.Context(), t.TempDir(), config, append(env, r.env...)...)
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := collector.Stop(); err != nil {
			t.Error(err)
		}
	}()
	(&stack.Client{T: t, OTLPHTTP: "http://" + collector.HTTP}).Send(r.recording.Requests(t)...)
}
