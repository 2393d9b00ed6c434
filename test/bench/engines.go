package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/internal/telemetry/source"
	"github.com/synapsee/synapsee/test/peers"
)

// enginesCommand makes this program run the engines, so that the broker's CPU is apart from the sender's.
const enginesCommand = "serve-engines"

// The arguments that may follow the data folder.
const (
	withGraph      = "falkordb"
	withNativePort = "native"
)

func serveEngines(ctx context.Context, args []string) error {
	stack, err := localstack.Start(ctx, localstack.Config{
		DataDir: args[0], Kafka: true, ClickHouse: true, Progress: os.Stderr,
		FalkorDB: slices.Contains(args, withGraph), ClickHouseNative: slices.Contains(args, withNativePort),
	})
	if err != nil {
		return err
	}
	<-ctx.Done()
	return stack.Close()
}

// startEngines runs the engines of synapsee up, and creates Synapsee's topics, among which are the Collector's.
func (s *system) startEngines(ctx context.Context, partitions int32, options ...string) (localstack.Endpoints, *kafka.Admin, error) {
	self, err := os.Executable()
	if err != nil {
		return localstack.Endpoints{}, nil, err
	}
	err = s.run(ctx, peers.Command{
		Name: "broker", Args: append([]string{self, enginesCommand, s.data}, options...),
		Ready: func(context.Context) error { _, err := localstack.ReadManifest(s.data); return err },
	})
	if err != nil {
		return localstack.Endpoints{}, nil, err
	}
	endpoints, admin, err := s.attach(partitions)
	if err != nil {
		return endpoints, nil, err
	}
	return endpoints, admin, admin.EnsureTopics(ctx)
}

// attach connects to the engines in the system's data folder, and counts their processes.
func (s *system) attach(partitions int32) (localstack.Endpoints, *kafka.Admin, error) {
	m, err := localstack.ReadManifest(s.data)
	if err != nil {
		return m.Endpoints, nil, err
	}
	s.processes = append(s.processes, process{"ClickHouse", m.PIDs.ClickHouse})
	if m.PIDs.FalkorDB != 0 {
		s.processes = append(s.processes, process{"FalkorDB", m.PIDs.FalkorDB})
	}
	options, err := clickhouse.ParseDSN(m.ClickHouseURL)
	if err != nil {
		return m.Endpoints, nil, err
	}
	options.Auth.Database = "system"
	conn, err := clickhouse.Open(options)
	if err != nil {
		return m.Endpoints, nil, err
	}
	s.clickHouse, s.closers = &clickHouse{conn, options.Auth}, append(s.closers, conn.Close)

	sources, err := source.NewSet(source.Config{})
	if err != nil {
		return m.Endpoints, nil, err
	}
	cfg := kafka.Config{Brokers: []string{m.KafkaBroker}, User: m.KafkaUser, Password: m.KafkaPassword, Partitions: partitions, Retention: 72 * time.Hour}
	admin, err := kafka.NewAdmin(cfg, sources.TopicNames())
	if err == nil {
		s.kafka = admin
		s.closers = append(s.closers, func() error { admin.Close(); return nil })
	}
	return m.Endpoints, admin, err
}

type clickHouse struct {
	clickhouse.Conn
	auth clickhouse.Auth
}

func (c *clickHouse) count(ctx context.Context, query string) (int, error) {
	var n uint64
	if err := c.QueryRow(ctx, "SELECT toUInt64(ifNull(("+query+"), 0))").Scan(&n); err != nil {
		return 0, fmt.Errorf("%s: %w", query, err)
	}
	return int(n), nil
}

// settle waits until no merge runs and the parts have stayed the same for two seconds.
func (c *clickHouse) settle(ctx context.Context) error {
	const state = `SELECT if((SELECT count() FROM system.merges) > 0, 0, 1 + sum(cityHash64(table, name)) % 1000000007) FROM system.parts WHERE active`
	for last, same := 0, 0; ; {
		now, err := c.count(ctx, state)
		if err != nil {
			return err
		}
		if same++; now != last || now == 0 {
			last, same = now, 0
		}
		if same == 2 {
			return nil
		}
		if err := sleep(ctx, time.Second); err != nil {
			return err
		}
	}
}

// indexWords charges Synapsee now for the search index of the parts that have yet to merge, which is when they would get it.
func (c *clickHouse) indexWords(ctx context.Context) error {
	waiting, err := c.count(ctx, "SELECT count() FROM system.parts WHERE active AND level = 0 AND database = 'synapsee' AND table = 'events'")
	if err != nil || waiting == 0 {
		return err
	}
	return c.Exec(ctx, "ALTER TABLE synapsee.events MATERIALIZE INDEX by_word SETTINGS mutations_sync = 1")
}

// bytesPer gives each table's size on disk, indexes included, divided among the events.
func (c *clickHouse) bytesPer(ctx context.Context, events int) (map[string]float64, error) {
	var tables []struct {
		Name  string `ch:"table"`
		Bytes uint64 `ch:"size"`
	}
	err := c.Select(ctx, &tables, "SELECT table, sum(bytes_on_disk) AS size FROM system.parts WHERE active AND database != 'system' GROUP BY table")
	sizes := map[string]float64{}
	for _, t := range tables {
		sizes[t.Name] = float64(t.Bytes) / float64(events)
	}
	return sizes, err
}
