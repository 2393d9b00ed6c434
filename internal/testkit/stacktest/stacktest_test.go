package stacktest_test

import (
	"net/url"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/redis/go-redis/v9"
	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/synapsee/synapsee/internal/testkit/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

func TestClickHouseGivesANewDatabaseEachTime(t *testing.T) {
	for range 2 {
		dsn, _ := url.Parse(stacktest.ClickHouse(t))
		database := dsn.Path[1:]
		dsn.Path = ""
		opts, err := clickhouse.ParseDSN(dsn.String())
		if err != nil {
			t.Fatal(err)
		}
		db := clickhouse.OpenDB(opts)
		defer db.Close()
		for _, statement := range []string{
			"CREATE DATABASE " + database,
			"CREATE TABLE " + database + ".t ENGINE MergeTree ORDER BY n AS SELECT 1 AS n",
		} {
			if _, err := db.ExecContext(t.Context(), statement); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestFalkorDBRunsCypher(t *testing.T) {
	opts, err := redis.ParseURL(stacktest.FalkorDB(t))
	if err != nil {
		t.Fatal(err)
	}
	client := redis.NewClient(opts)
	defer client.Close()
	if err := client.Do(t.Context(), "GRAPH.QUERY", "g", "CREATE (:Agent)").Err(); err != nil {
		t.Fatal(err)
	}
}

func TestKafkaCreatesTopics(t *testing.T) {
	admin, err := kadm.NewOptClient(stacktest.Kafka(t).Opts()...)
	if err != nil {
		t.Fatal(err)
	}
	defer admin.Close()
	if _, err := admin.CreateTopic(t.Context(), 1, 1, nil, "t"); err != nil {
		t.Fatal(err)
	}
}
