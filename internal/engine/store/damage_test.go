package store_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/testkit/kafkatest"
	"github.com/synapsee/synapsee/internal/testkit/storetest"
)

const sampleRows = 5000

func exec(t *testing.T, s *store.Store, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if err := s.Conn().Exec(t.Context(), statement); err != nil {
			t.Fatal(err)
		}
	}
}

func one[Value any](t *testing.T, s *store.Store, query string) Value {
	t.Helper()
	values, err := store.Column[Value](t.Context(), s, query)
	if err != nil || len(values) != 1 {
		t.Fatalf("%s: got %v, %v", query, values, err)
	}
	return values[0]
}

// sample gives a store whose events are one part with a file for each column, and that part's folder.
func sample(t *testing.T) (*store.Store, string) {
	s := storetest.Open(t)
	exec(t, s, "ALTER TABLE events MODIFY SETTING min_bytes_for_wide_part = 0, min_compress_block_size = 1",
		`INSERT INTO events (workspace, session, events, text, binary)
			SELECT 'w', toString(number), number, concat('word', toString(number % 10)), randomString(8)
			FROM numbers(5000) SETTINGS exclude_materialize_skip_indexes_on_insert = ''`)
	const path = "SELECT path FROM system.parts WHERE database = currentDatabase() AND table = 'events' AND active"
	return s, one[string](t, s, path)
}

// zero overwrites 30 bytes, which end at a share of the file's length.
func zero(t *testing.T, path string, share float64) {
	data, err := os.ReadFile(path)
	if err == nil {
		end := int(share * float64(len(data)))
		clear(data[max(0, end-30):end])
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

const readAll = `SELECT count() + sum(ignore(*)) FROM events
	WHERE workspace = 'w' AND hasAllTokens(lower(text), ['word1'])`

func TestAReadSetsADamagedPartAsideAndGoesOn(t *testing.T) {
	for name, c := range map[string]struct {
		file     string
		share    float64
		mostLost uint64
	}{
		"tail":          {"binary.bin", 1, 800},
		"middle":        {"binary.bin", 0.5, 800},
		"marks":         {"binary.cmrk2", 1, sampleRows},
		"primary index": {"primary.cidx", 1, 0},
		"word index":    {"skp_idx_by_word.dct.idx", 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			s, dir := sample(t)
			zero(t, filepath.Join(dir, c.file), c.share)
			exec(t, s, "SYSTEM DROP MARK CACHE", "SYSTEM UNLOAD PRIMARY KEY events")
			one[uint64](t, s, readAll)
			losses, err := s.Losses(t.Context())
			if err != nil || len(losses) != 1 {
				t.Fatalf("the losses are %v, %v", losses, err)
			}
			lost, left := *losses[0].Rows, one[uint64](t, s, "SELECT count() + sum(ignore(*)) FROM events")
			if lost > c.mostLost || lost+left != sampleRows || s.Ready(t.Context()) != nil {
				t.Errorf("%d rows are lost and %d left; ready: %v", lost, left, s.Ready(t.Context()))
			}
		})
	}
}

func TestAStoreIsNotReadyUntilTheDamageIsSetAside(t *testing.T) {
	s, dir := sample(t)
	zero(t, filepath.Join(dir, "binary.bin"), 1)
	exec(t, s, "ALTER TABLE events ADD CONSTRAINT refuse CHECK workspace = ''")
	if _, err := store.Column[uint64](t.Context(), s, readAll); err == nil || s.Ready(t.Context()) == nil {
		t.Fatalf("the read gave %v, and the store is ready", err)
	}
	exec(t, s, "ALTER TABLE events DROP CONSTRAINT refuse")
	go s.Watch(t.Context(), slog.New(slog.DiscardHandler)) //nolint:errcheck // it never fails
	kafkatest.Eventually(t, "it is ready", func() bool { return s.Ready(t.Context()) == nil })
	one[uint64](t, s, readAll)
}

func TestADamagedPartDoesNotStopAPurgeForGood(t *testing.T) {
	s, dir := sample(t)
	zero(t, filepath.Join(dir, "binary.bin"), 1)
	if err := s.Delete(t.Context(), "events", "events < 100"); err != nil {
		t.Fatal(err)
	}
	kafkatest.Eventually(t, "the purge is done", func() bool { return s.Purge(t.Context(), "events") == nil })
	if least := one[uint32](t, s, "SELECT min(events) FROM events SETTINGS apply_deleted_mask = 0"); least != 100 {
		t.Errorf("the row %d is on the disk", least)
	}
}

// So it is on a disk without room, and on a replica that trails.
func TestRowsAreOutOfSightWhileTheirDeletionWaits(t *testing.T) {
	s, _ := sample(t)
	exec(t, s, "SYSTEM STOP MERGES events", "DELETE FROM events WHERE events >= 100 SETTINGS lightweight_deletes_sync = 0")
	for query, want := range map[string]uint64{
		"SELECT count() FROM events": 100,
		"SELECT count() FROM events WHERE hasAllTokens(lower(text), ['word1'])": 10,
		"SELECT count() FROM events WHERE lower(text) LIKE '%ord1%'":            10,
	} {
		if got := one[uint64](t, s, query); got != want {
			t.Errorf("%s: got %d, want %d", query, got, want)
		}
	}
}
