// Package stacktest gives Go tests the real engines. The stores start on first use and are shared by the whole binary.
//
//	func TestMain(m *testing.M) { stacktest.Main(m) }
package stacktest

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/synapsee/synapsee/internal/engine/localstack"
)

var (
	root      string // the data folders' parent; set by Main
	databases atomic.Int64

	clickHouse = engine{name: "clickhouse", cfg: localstack.Config{ClickHouse: true}}
	falkorDB   = engine{name: "falkordb", cfg: localstack.Config{FalkorDB: true}}
)

// Main runs the tests, then stops the engines that they used and removes their data.
func Main(m *testing.M) {
	localstack.RunChild()
	var err error
	if root, err = os.MkdirTemp("", "synapsee-test-"); err == nil {
		m.Run() // the test binary exits with its result once TestMain returns
		err = errors.Join(clickHouse.close(), falkorDB.close(), os.RemoveAll(root))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "stacktest:", err)
		os.Exit(1)
	}
}

// ClickHouse returns a clickhouse-go DSN. Each call names a new database, which does not exist yet.
func ClickHouse(t testing.TB) string {
	t.Helper()
	dsn, err := url.Parse(clickHouse.get(t).ClickHouseURL)
	if err != nil {
		t.Fatal(err)
	}
	dsn.Path = fmt.Sprintf("/test_%d", databases.Add(1))
	return dsn.String()
}

// FalkorDB returns a redis:// URL. Tests share the server, so each needs graph names of its own.
func FalkorDB(t testing.TB) string {
	t.Helper()
	return falkorDB.get(t).FalkorDBURL
}

// Broker is a Kafka address and its SASL PLAIN account.
type Broker struct{ Addr, User, Password string }

// Kafka starts a broker for one test. On a shared one, a test would wait for records that another left unread.
func Kafka(t testing.TB) Broker {
	t.Helper()
	s, err := localstack.Start(context.Background(), localstack.Config{Kafka: true, DataDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return Broker{s.KafkaBroker, s.KafkaUser, s.KafkaPassword}
}

// Opts returns the options that connect a franz-go client to the broker, followed by more.
func (b Broker) Opts(more ...kgo.Opt) []kgo.Opt {
	return append([]kgo.Opt{kgo.SeedBrokers(b.Addr), kgo.SASL(plain.Auth{User: b.User, Pass: b.Password}.AsMechanism())},
		more...)
}

type engine struct {
	name  string
	cfg   localstack.Config
	once  sync.Once
	stack *localstack.Stack
	err   error
}

func (e *engine) get(t testing.TB) *localstack.Stack {
	t.Helper()
	if root == "" {
		t.Fatal("stacktest needs: func TestMain(m *testing.M) { stacktest.Main(m) }")
	}
	e.once.Do(func() {
		e.cfg.DataDir, e.cfg.Progress = filepath.Join(root, e.name), os.Stderr
		e.stack, e.err = localstack.Start(context.Background(), e.cfg)
	})
	if e.err != nil {
		t.Fatal(e.err)
	}
	return e.stack
}

func (e *engine) close() error {
	if e.stack == nil {
		return nil
	}
	return e.stack.Close()
}
