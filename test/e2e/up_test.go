package e2e

import (
	"errors"
	"net"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/stack"
)

func TestTheDemoTellsWhatItBecameAndLoadsOnce(t *testing.T) {
	t.Parallel()
	s := stack.Up(t, "--demo")
	c := s.Client(t)
	c.Workspace = "demo"
	for range 2 {
		stack.Eventually(t, time.Minute, func() error {
			for _, want := range []string{"became 505 sessions", "are made up", "billing_agent, order_agent, supervisor", s.API, "OTEL_EXPORTER_OTLP_ENDPOINT=" + s.OTLPHTTP} {
				if !strings.Contains(s.Output(), want) {
					return errors.New("up did not print " + want)
				}
			}
			return nil
		})
		if sessions := c.Sessions(); len(sessions) != 505 || sessions["thread-support-001"].Events != 78 {
			t.Errorf("the demo has %d sessions, and %+v", len(sessions), sessions["thread-support-001"])
		}
		var made page.List[apitypes.RecordSummary]
		if c.Get("/api/v1/records?limit=1000", &made); len(made.Items) != 505 {
			t.Errorf("the demo's 505 sessions have %d records", len(made.Items))
		}
		var latest page.List[apitypes.Session]
		c.Get("/api/v1/sessions?range=1h&runtime=claude-code", &latest)
		if len(latest.Items) != 5 {
			t.Errorf("%d of Claude Code's 5 recordings are of the last hour", len(latest.Items))
		}
		var learned apitypes.Learning
		if c.Get("/api/v1/learning/service?name=demo-shop", &learned); !learned.Ready {
			t.Errorf("the shop's model is not ready: %s", learned.Explanation)
		}
		for builds, want := range map[string]string{"before=2.3&after=2.4": "improved", "before=2.4&after=2.5": "regressed"} {
			var got apitypes.Comparison
			if c.Get("/api/v1/comparisons/groups?service=demo-shop&"+builds, &got); string(got.Verdict) != want {
				t.Errorf("%s is %s: %q", builds, got.Verdict, got.Reasons)
			}
		}
		if output := succeeds(t, "problems", "--server", s.API, "--workspace", "demo"); !strings.Contains(output, "booker reports success after book_seat failed") {
			t.Errorf("the demo's problems are:\n%s", output)
		}
		s.Restart(t, syscall.SIGTERM)
	}
}

func TestUpSaysInOneLineWhyItCannotStart(t *testing.T) {
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer busy.Close()
	free := []string{"up", "--listen=127.0.0.1:0", "--otlp-http=127.0.0.1:0", "--otlp-grpc=127.0.0.1:0", "--data-dir=" + filepath.Join(t.TempDir(), "data")}
	for want, arg := range map[string]string{
		"--otlp-grpc":           "--otlp-grpc=" + busy.Addr().String(),
		stack.Shared(t).DataDir: "--data-dir=" + stack.Shared(t).DataDir,
	} {
		if output, ok := stack.Run(t, append(free, arg)...); ok || strings.Count(output, "\n") != 1 || !strings.Contains(output, want) {
			t.Errorf("with %s it printed %q", arg, output)
		}
	}
}

// The engines are those of a local stack, started here, and the services know them only by their settings.
func externalEngines(t *testing.T) (env []string) {
	engines, err := localstack.Start(t.Context(), localstack.Config{DataDir: t.TempDir(), Kafka: true, ClickHouse: true, FalkorDB: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { engines.Close() })
	return []string{
		"SYNAPSEE_KAFKA_BROKERS=" + engines.KafkaBroker, "SYNAPSEE_KAFKA_USER=" + engines.KafkaUser, "SYNAPSEE_KAFKA_PASSWORD=" + engines.KafkaPassword,
		"SYNAPSEE_CLICKHOUSE_URL=" + engines.ClickHouseURL, "SYNAPSEE_FALKORDB_URL=" + engines.FalkorDBURL,
	}
}

func checkPipeline(c *stack.Client) {
	recording := parsertest.Named(c.T, "adk/transfer")
	c.Send(recording.Requests(c.T)...)
	c.AwaitIdle()
	recording.Truth(c.T).Check(c.T, c.Sessions())
}

func TestEachServiceRunsAlone(t *testing.T) {
	t.Parallel()
	env, urls := externalEngines(t), map[string]string{}
	processes := map[string]*stack.Process{}
	for _, service := range []string{"gateway", "decoder", "parser", "ingestor", "analyzer", "api"} {
		address := stack.FreeAddress(t)
		args := []string{service, "--listen", address}
		if service == "gateway" {
			args = []string{service, "--otlp-http", address, "--otlp-grpc", stack.FreeAddress(t)}
		}
		urls[service], processes[service] = "http://"+address, stack.Start(t, env, args...)
	}
	for service, process := range processes {
		process.AwaitReady(t, urls[service])
	}
	checkPipeline(&stack.Client{T: t, API: urls["api"], OTLPHTTP: urls["gateway"]})
	for service, process := range processes {
		if code := process.Stop(syscall.SIGTERM); code != 0 {
			t.Errorf("%s ended with %d", service, code)
		}
	}
}

func TestUpUsesTheEnginesThatItIsGiven(t *testing.T) {
	t.Parallel()
	address, dir := stack.FreeAddress(t), t.TempDir()
	stack.Start(t, externalEngines(t), "up", "--data-dir", dir, "--listen", address, "--otlp-http=127.0.0.1:0", "--otlp-grpc=127.0.0.1:0").AwaitReady(t, "http://"+address)
	checkPipeline(&stack.Client{T: t, API: "http://" + address, OTLPHTTP: "http://" + address})
	if manifest, err := localstack.ReadManifest(dir); err != nil || manifest.Endpoints != (localstack.Endpoints{}) {
		t.Errorf("it started engines of its own: %v", err)
	}
}
