package peers

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/synapsee/synapsee/internal/engine/localstack"
)

// BuildCollector returns the OpenTelemetry Collector's executable, built once for each state of its module.
func BuildCollector(ctx context.Context) (string, error) {
	_, thisFile, _, _ := runtime.Caller(0)
	module := filepath.Join(filepath.Dir(thisFile), "collector")
	state := sha256.New()
	for _, name := range []string{"go.mod", "go.sum", "main.go"} {
		text, err := os.ReadFile(filepath.Join(module, name))
		if err != nil {
			return "", err
		}
		state.Write(text)
	}
	dir, err := cached(ctx, fmt.Sprintf("collector-%x", state.Sum(nil)[:6]), func(dir string) error {
		return runNicely(ctx, module, "env", "GOWORK=off", "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", filepath.Join(dir, "otelcol"), ".")
	})
	return filepath.Join(dir, "otelcol"), err
}

// A Collector is a running OpenTelemetry Collector.
type Collector struct {
	*Process
	HTTP, GRPC string // host:port of its OTLP receiver
}

// StartCollector runs the Collector in dir. The config file must take its receiver's addresses
// from the variables COLLECTOR_OTLP_HTTP and COLLECTOR_OTLP_GRPC; env gives it others.
func StartCollector(ctx context.Context, dir, configFile string, env ...string) (*Collector, error) {
	executable, err := BuildCollector(ctx)
	if err != nil {
		return nil, err
	}
	if configFile, err = filepath.Abs(configFile); err != nil {
		return nil, err
	}
	c := &Collector{HTTP: FreeAddr(), GRPC: FreeAddr()}
	c.Process, err = Start(ctx, Command{
		Name: "collector", Dir: dir, Ready: Listening(c.HTTP),
		// Its own metrics would take a fixed port.
		Args: []string{executable, "--config", "file:" + configFile, "--set", "service.telemetry.metrics.level=none"},
		Env:  append([]string{"COLLECTOR_OTLP_HTTP=" + c.HTTP, "COLLECTOR_OTLP_GRPC=" + c.GRPC}, env...),
	})
	if err != nil {
		return nil, err
	}
	return c, nil
}

// KafkaEnv gives the variables by which a config file reaches a local broker.
func KafkaEnv(e localstack.Endpoints) []string {
	return []string{"KAFKA_BROKER=" + e.KafkaBroker, "KAFKA_USER=" + e.KafkaUser, "KAFKA_PASSWORD=" + e.KafkaPassword}
}
