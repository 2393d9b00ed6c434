package store_test

import (
	"context"
	"crypto/rand"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/testkit/storetest"
	scripts "github.com/synapsee/synapsee/migrations/clickhouse"
)

// These hold ClickHouse and its driver to what the package takes for granted.

func TestAFailureAfterTheFirstRowsIsAnError(t *testing.T) {
	rows, err := store.Column[string](t.Context(), storetest.Open(t),
		"SELECT concat(toString(throwIf(number = 300000)), randomPrintableASCII(50)) FROM numbers(400000) SETTINGS max_block_size = 10000, max_threads = 1")
	if len(rows) == 0 || err == nil {
		t.Errorf("got %d rows and the error %v, want some of each", len(rows), err)
	}
}

func TestAQueryEndsWhenItsCallerLeaves(t *testing.T) {
	s, mark := storetest.Open(t), rand.Text()
	await := func(want uint64) {
		t.Helper()
		for range 1500 {
			running, err := store.Column[uint64](t.Context(), s, "SELECT count() FROM system.processes WHERE query LIKE 'SELECT sum(%' AND position(query, ?) > 0", mark)
			if err != nil {
				t.Fatal(err)
			} else if running[0] == want {
				return
			}
			time.Sleep(20 * time.Millisecond)
		}
		t.Fatalf("there never were %d such queries", want)
	}
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	go store.Column[uint64](ctx, s, "SELECT sum(sleepEachRow(0.1)) FROM numbers(1200) WHERE ? != '' SETTINGS max_block_size = 1", mark) //nolint:errcheck // it is left
	await(1)
	leave()
	await(0)
}

func TestArgumentsStayText(t *testing.T) {
	s := storetest.Open(t)
	for _, text := range []string{`'); DROP TABLE events --`, `\`, `\'`, "a\x00b\n", "? $1 @name", "{name:String}", "\xff\xfe", `\x41\N`} {
		got, err := store.Column[string](t.Context(), s, "SELECT arrayJoin(arrayPushBack(?, ?))", []string{text}, text)
		if err != nil || !slices.Equal(got, []string{text, text}) {
			t.Errorf("%q came back as %q: %v", text, got, err)
		}
	}
}

func TestAQueryTakesKeysPerQueryKeys(t *testing.T) {
	keys, names := make([]uint64, store.KeysPerQuery), make([]string, store.KeysPerQuery)
	for i := range keys {
		names[i] = strconv.Itoa(i)
		keys[i] = store.UnitKey(names[i])
	}
	got, err := store.Column[uint64](t.Context(), storetest.Open(t), "SELECT count() FROM numbers(?) WHERE xxh3(toString(number)) IN ? AND toString(number) IN ?", 2*len(keys), keys, names)
	if err != nil || got[0] != store.KeysPerQuery {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestMigrationsAreNumberedInOrder(t *testing.T) {
	names, _ := fs.Glob(scripts.Files, "*.sql")
	for i, name := range names {
		number, _, _ := strings.Cut(name, "_")
		if n, _ := strconv.Atoi(number); n != i+1 || !regexp.MustCompile(`^\d{4}_[a-z_]+\.sql$`).MatchString(name) {
			t.Errorf("%s is migration %d", name, i+1)
		}
	}
	applied, err := store.Column[string](t.Context(), storetest.Open(t), "SELECT name FROM migrations FINAL ORDER BY version")
	if err != nil || len(names) == 0 || !slices.Equal(applied, names) {
		t.Errorf("applied %v of %v: %v", applied, names, err)
	}
}
