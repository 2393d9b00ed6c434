package localstack_test

import (
	"log/slog"
	"os/signal"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/testkit/kafkatest"
)

func TestClickHouseNeverAcknowledgesAWriteThatFailed(t *testing.T) {
	signal.Ignore(unix.SIGXFSZ) // the engine inherits this, and so sees the error alone, as on a full disk
	s, err := localstack.Start(t.Context(), localstack.Config{DataDir: t.TempDir(), ClickHouse: true, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	tables, err := store.Open(store.Config{URL: s.ClickHouseURL})
	if err != nil {
		t.Fatal(err)
	}
	defer tables.Close()
	insert := func() error { return tables.InsertSummaries(t.Context(), []store.UnitSummary{{Written: time.Now()}}) }
	if err := tables.Migrate(t.Context()); err != nil {
		t.Fatal(err)
	}
	// Unlike a disk that is full beforehand, this gets past ClickHouse's look at the free space.
	if err := unix.Prlimit(s.PIDs().ClickHouse, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1, Max: unix.RLIM_INFINITY}, nil); err != nil {
		t.Fatal(err)
	}
	if insert() == nil {
		t.Fatal("an insert that could not be written was acknowledged")
	}
	kafkatest.Eventually(t, "ClickHouse is back", func() bool { return insert() == nil })
	if found, err := tables.SummariesWhere(t.Context(), "", "1"); err != nil || len(found) != 1 {
		t.Errorf("got %d summaries and the error %v", len(found), err)
	}
}
