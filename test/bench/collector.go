package main

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"

	"github.com/synapsee/synapsee/test/peers"
)

//go:embed collector.yaml
var collectorConfig []byte

// collectorSettings are those that move the Collector's cost.
type collectorSettings struct {
	partitions            int32
	kafkaCompression      string
	kafkaBatch            int // events in a record; 0 turns the exporter's queue off
	clickHouseCompression string
	clickHouseBatch       int
	gogc                  int
}

// best is what the row tune found to be cheapest in CPU.
var best = collectorSettings{partitions: 6, kafkaCompression: "lz4", kafkaBatch: 1000, clickHouseCompression: "none", clickHouseBatch: 5000, gogc: 100}

var collector = &side{name: "Collector", isPeer: true, start: best.start}

// variants are the settings that differ from best in one respect.
func variants() []*side {
	sides := []*side{collector}
	vary := func(name string, value any, change func(*collectorSettings)) {
		settings := best
		if change(&settings); settings != best {
			sides = append(sides, &side{name: fmt.Sprint(name, " ", value), isPeer: true, start: settings.start})
		}
	}
	for _, v := range []int32{1, 6} {
		vary("partitions", v, func(s *collectorSettings) { s.partitions = v })
	}
	for _, v := range []string{"none", "snappy", "lz4", "zstd"} {
		vary("Kafka compression", v, func(s *collectorSettings) { s.kafkaCompression = v })
	}
	for _, v := range []int{0, 200, 1000} {
		vary("Kafka batch", v, func(s *collectorSettings) { s.kafkaBatch = v })
	}
	for _, v := range []string{"none", "lz4"} {
		vary("ClickHouse compression", v, func(s *collectorSettings) { s.clickHouseCompression = v })
	}
	for _, v := range []int{2000, 5000, 20000} {
		vary("ClickHouse batch", v, func(s *collectorSettings) { s.clickHouseBatch = v })
	}
	for _, v := range []int{100, 300} {
		vary("GOGC", v, func(s *collectorSettings) { s.gogc = v })
	}
	return sides
}

func (c collectorSettings) start(b *bench, ctx context.Context, s *system) error {
	if b.largeEvents { // it drops a batch that is over Kafka's limit
		c.kafkaBatch, c.clickHouseBatch = c.kafkaBatch/10, c.clickHouseBatch/10
	}
	endpoints, _, err := s.startEngines(ctx, c.partitions, withNativePort)
	if err != nil {
		return err
	}
	config := filepath.Join(s.dir, "collector.yaml")
	if err := os.WriteFile(config, collectorConfig, 0o600); err != nil {
		return err
	}
	env := peers.KafkaEnv(endpoints)
	for name, value := range map[string]any{
		"KAFKA_COMPRESSION": c.kafkaCompression, "KAFKA_QUEUE": c.kafkaBatch > 0, "KAFKA_BATCH": max(c.kafkaBatch, 1),
		"KAFKA_MAX_BATCH": max(2*c.kafkaBatch, 1),
		"CLICKHOUSE_ADDR": endpoints.ClickHouseNativeAddr, "CLICKHOUSE_USER": s.clickHouse.auth.Username, "CLICKHOUSE_PASSWORD": s.clickHouse.auth.Password,
		"CLICKHOUSE_COMPRESSION": c.clickHouseCompression, "CLICKHOUSE_BATCH": c.clickHouseBatch, "CLICKHOUSE_QUEUE": 4 * c.clickHouseBatch,
		"GOGC": c.gogc,
	} {
		env = append(env, fmt.Sprint(name, "=", value))
	}
	running, err := peers.StartCollector(ctx, s.dir, config, env...)
	if err != nil {
		return err
	}
	s.adopt("Collector", running.Process)
	s.otlpHTTP, s.otlpGRPC = running.HTTP, running.GRPC

	const rows = "SELECT sum(rows) FROM system.parts WHERE active AND database = 'otel' AND table != 'otel_traces_trace_id_ts'"
	s.countBy(func(ctx context.Context) (int, error) { return s.clickHouse.count(ctx, rows) })
	return nil
}
