//go:build heavy && linux

package faults

import (
	"errors"
	"log/slog"
	"net/url"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/test/apachekafka"
	"github.com/synapsee/synapsee/test/proxy"
	"github.com/synapsee/synapsee/test/stack"
)

// deployment is a running Synapsee, with a handle on all that can break.
type deployment struct {
	t *testing.T
	// disks starts with that of the local engines. Apache Kafka has one of its own.
	disks []*disk
	// dataDir is that of the local engines.
	dataDir string
	// api and otlp are URLs, and grpc a host and port.
	api, otlp, grpc string
	// kafka reaches the broker without a proxy.
	kafka kafka.Config

	// stores is nil under `synapsee up`, which runs its own.
	stores *localstack.Stack

	env      []string
	services map[string][]*service
	engines  map[string]func() (pid int)
	// links are the proxies in front of the gateway and the engines.
	links map[string]*proxy.Proxy
}

type service struct {
	*stack.Process
	args []string
	url  string // of /readyz
}

var stages = []string{"decoder", "parser", "ingestor", "analyzer"}

func newDeployment(t *testing.T) *deployment {
	d := &deployment{
		t: t, disks: []*disk{newDisk(t)},
		api: "http://" + stack.FreeAddress(t), otlp: "http://" + stack.FreeAddress(t), grpc: stack.FreeAddress(t),
		services: map[string][]*service{},
		// So that analysis is under way while things break.
		env: []string{"SYNAPSEE_ANALYZE_AFTER=2s"},
	}
	d.dataDir = filepath.Join(d.disks[0].dir, "data")
	d.engines = map[string]func() int{
		"clickhouse": func() int { return d.manifest().PIDs.ClickHouse },
		"falkordb":   func() int { return d.manifest().PIDs.FalkorDB },
	}
	d.links = map[string]*proxy.Proxy{"gateway": proxy.Start(t, host(d.otlp), nil)}
	return d
}

// startUp runs `synapsee up`.
func startUp(t *testing.T, args ...string) *deployment {
	d := newDeployment(t)
	d.run(d.api, append([]string{"up", "--data-dir", d.dataDir, "--listen", host(d.api), "--otlp-http", host(d.otlp), "--otlp-grpc", d.grpc}, args...)...)
	d.awaitReady()
	m := d.manifest()
	d.kafka = kafka.Config{Brokers: []string{m.KafkaBroker}, User: m.KafkaUser, Password: m.KafkaPassword}
	return d
}

// startApart runs each service as a process of its own on Apache Kafka, with two instances of each stage.
// They all start at once on empty engines, so they race to migrate them.
func startApart(t *testing.T) *deployment {
	d := newDeployment(t)
	d.links["kafka"] = proxy.Start(t, "", nil)
	d.disks = append(d.disks, newDisk(t))
	broker := apachekafka.Start(t, apachekafka.Options{
		Advertise: d.links["kafka"].Addr, Properties: []string{"log.dirs=" + filepath.Join(d.disks[1].dir, "kafka")},
	})
	d.links["kafka"].Point(broker.Addr)
	d.disks[1].broker = broker.PID
	d.engines["kafka"], d.kafka = broker.PID, broker.Direct
	d.startStores()
	t.Cleanup(func() { d.stores.Close() })
	through := func(engine, address string) string {
		d.links[engine] = proxy.Start(t, host(address), nil)
		return strings.Replace(address, host(address), d.links[engine].Addr, 1)
	}
	d.env = append(d.env,
		"SYNAPSEE_KAFKA_BROKERS="+d.links["kafka"].Addr, "SYNAPSEE_KAFKA_PARTITIONS=3",
		"SYNAPSEE_CLICKHOUSE_URL="+through("clickhouse", d.stores.ClickHouseURL),
		"SYNAPSEE_FALKORDB_URL="+through("falkordb", d.stores.FalkorDBURL),
	)
	d.run(d.otlp, "gateway", "--otlp-http", host(d.otlp), "--otlp-grpc", d.grpc)
	d.run(d.api, "api", "--listen", host(d.api))
	for _, stage := range stages {
		d.add(stage)
		d.add(stage)
	}
	d.awaitReady()
	return d
}

func (d *deployment) startStores() {
	stores, err := localstack.Start(d.t.Context(), localstack.Config{
		DataDir: d.dataDir, ClickHouse: true, FalkorDB: true, Log: slog.New(slog.DiscardHandler),
	})
	check(d.t, err)
	d.stores = stores
}

func host(address string) string {
	u, _ := url.Parse(address) // the tests make these themselves
	return u.Host
}

func (d *deployment) manifest() localstack.Manifest {
	m, err := localstack.ReadManifest(d.dataDir)
	check(d.t, err)
	return m
}

func (d *deployment) run(url string, args ...string) *service {
	s := &service{Process: stack.Start(d.t, d.env, args...), args: args, url: url}
	d.services[args[0]] = append(d.services[args[0]], s)
	return s
}

func (d *deployment) add(stage string) {
	address := stack.FreeAddress(d.t)
	d.run("http://"+address, stage, "--listen", address).AwaitReady(d.t, "http://"+address)
}

// stop fails the test if the process ended by itself, or does not take SIGTERM well.
func (d *deployment) stop(s *service, signal syscall.Signal) {
	d.t.Helper()
	if !s.Running() {
		d.t.Fatalf("%s ended by itself:\n%s", s.args[0], s.Output())
	}
	if code := s.Stop(signal); signal == syscall.SIGTERM && code != 0 {
		d.t.Errorf("%s ended with %d after SIGTERM:\n%s", s.args[0], code, s.Output())
	}
}

func (d *deployment) restart(s *service) {
	s.Process = stack.Start(d.t, d.env, s.args...)
	s.AwaitReady(d.t, s.url)
}

func (d *deployment) awaitReady() {
	for _, instances := range d.services {
		for _, s := range instances {
			s.AwaitReady(d.t, s.url)
		}
	}
}

// awaitEngine waits until an engine that may have died runs again, and gives its process id.
func (d *deployment) awaitEngine(name string) (pid int) {
	stack.Eventually(d.t, patience, func() error {
		if pid = d.engines[name](); pid == 0 {
			return errors.New(name + " has no process")
		}
		return syscall.Kill(pid, 0)
	})
	return pid
}

func (d *deployment) client(t testing.TB, workspace string) *stack.Client {
	return &stack.Client{T: t, API: d.api, OTLPHTTP: d.otlp, Workspace: workspace}
}
