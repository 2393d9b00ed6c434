package sessions

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/synapsee/synapsee/internal/engine/store"
)

// NameSubject is a session that needs a name.
type NameSubject struct {
	ID    string
	Start time.Time
	// Unit is the key of one of its units, if it has any.
	Unit uint64
	// Predecessors are the ids of retracted sessions that it may have replaced. It takes over the name of the first that
	// has one.
	Predecessors []string
}

// NameEntry is a name that was given.
type NameEntry struct {
	ID, Name string
	Unit     uint64
}

const retiredPrefix = "deleted/"

// Retired tells the name of a session that was deleted.
func (e NameEntry) Retired() bool { return e.ID == retiredPrefix+e.Name }

// Names gives sessions readable names, YYMMDD-adjective-noun by the day in UTC on which they started.
// It is safe for concurrent use.
//
// A name never changes and never means two sessions of a workspace, however many processes give them. ClickHouse has
// no transactions, so names are written in numbered batches, of which it keeps only the first with each number.
type Names struct {
	store *store.Store
	known *lru.Cache[key, string]
	// turn keeps this process's writers from competing for a batch.
	turn chan struct{}
}

// key holds more than the id, so that a session that starts afresh after a deletion is not taken for the one before.
type key struct {
	workspace, id string
	start         int64
	unit          uint64
}

func keyOf(workspace string, s NameSubject) key {
	return key{workspace, s.ID, s.Start.UnixNano(), s.Unit}
}

// NewNames reaches no store.
func NewNames(s *store.Store) *Names {
	known, _ := lru.New[key, string](20_000) // fails only for a size below 1
	return &Names{store: s, known: known, turn: make(chan struct{}, 1)}
}

// Give returns the subjects' names by id, and first names those that have none.
// While no name can be stored, as on a full disk, such a subject goes by its id: reading must not need a write.
func (r *Names) Give(ctx context.Context, workspace string, subjects []NameSubject) (map[string]string, error) {
	given := make(map[string]string, len(subjects))
	named := func(s NameSubject) bool { return given[s.ID] != "" }
	for _, s := range subjects {
		given[s.ID], _ = r.known.Get(keyOf(workspace, s))
	}
	subjects = slices.DeleteFunc(slices.Clone(subjects), named)
	if len(subjects) == 0 {
		return given, nil
	}
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	attempts, misses := 0, 0
	seen, err := r.read(ctx, workspace, subjects, attempts)
	for err == nil {
		for _, s := range subjects {
			given[s.ID] = seen.names[s.ID]
			if named(s) {
				r.known.Add(keyOf(workspace, s), given[s.ID])
			}
		}
		subjects = slices.DeleteFunc(subjects, named)
		if len(subjects) == 0 {
			return given, nil
		}
		entries := seen.choose(subjects, attempts)
		if len(entries) == 0 {
			attempts += attemptsPerRead
			seen, err = r.read(ctx, workspace, subjects, attempts)
			continue
		}
		// A crash can leave a batch's number taken and its rows lost. All who find so skip to the same number.
		batch := seen.batch + 1 + uint64(misses/missesBeforeSkip)*rememberedBatches
		var unwritten error
		seen, err = store.Swap[snapshot]{
			Token: strconv.FormatUint(batch, 10),
			Insert: func(ctx context.Context) error {
				unwritten = r.write(ctx, workspace, batch, entries)
				return unwritten
			},
			Read: func(ctx context.Context) (snapshot, bool, error) {
				now, err := r.read(ctx, workspace, subjects, attempts)
				return now, now.batch >= batch, err
			},
		}.Do(ctx)
		if unwritten != nil && ctx.Err() == nil {
			for _, s := range subjects {
				given[s.ID] = s.ID
			}
			return given, nil
		}
		if seen.batch < batch {
			misses++
		}
	}
	return nil, fmt.Errorf("give names: %w", err)
}

// RetireNames keeps taken the names of the rows that an SQL condition selects, so that those rows can be deleted.
func RetireNames(ctx context.Context, s *store.Store, condition string, args ...any) error {
	return s.Conn().Exec(ctx, "INSERT INTO names (workspace, session, name) SELECT workspace, concat('"+
		retiredPrefix+"', name), name FROM names WHERE "+condition, args...)
}

const (
	attemptsPerRead = 6
	// missesBeforeSkip is how often a batch must fail to show, for a second each, before it counts as lost.
	missesBeforeSkip = 5
	// rememberedBatches is the table's non_replicated_deduplication_window.
	rememberedBatches = 1000
)

// snapshot is what bears on some subjects, as of one batch.
type snapshot struct {
	batch uint64
	names map[string]string
	taken map[string]bool
}

func (r *Names) read(ctx context.Context, workspace string, subjects []NameSubject, attempts int) (snapshot, error) {
	var ids, candidates []string
	for _, s := range subjects {
		ids = append(append(ids, s.ID), s.Predecessors...)
		for i := range attemptsPerRead {
			candidates = append(candidates, candidate(s.ID, s.Start, attempts+i))
		}
	}
	seen := snapshot{names: map[string]string{}, taken: map[string]bool{}}
	err := r.store.Each(ctx,
		`SELECT session, name, batch FROM names WHERE workspace = '' OR (workspace = ? AND (session IN ? OR name IN ?))`,
		[]any{workspace, ids, candidates}, func(rows driver.Rows) error {
			var id, name string
			var batch uint64
			err := rows.Scan(&id, &name, &batch)
			seen.batch, seen.names[id], seen.taken[name] = max(seen.batch, batch), name, true
			return err
		})
	return seen, err
}

// choose leaves out a subject whose candidates are all taken.
func (seen snapshot) choose(subjects []NameSubject, attempts int) (entries []NameEntry) {
	for _, s := range subjects {
		name := ""
		for i := 0; name == "" && i < len(s.Predecessors); i++ {
			name = seen.names[s.Predecessors[i]]
		}
		for i := 0; name == "" && i < attemptsPerRead; i++ {
			if c := candidate(s.ID, s.Start, attempts+i); !seen.taken[c] {
				name = c
			}
		}
		if name != "" {
			seen.taken[name], entries = true, append(entries, NameEntry{s.ID, name, s.Unit})
		}
	}
	return entries
}

func (r *Names) write(ctx context.Context, workspace string, number uint64, entries []NameEntry) error {
	values, args := "('', '', '', 0, ?)", []any{number}
	for _, e := range entries {
		args = append(args, workspace, e.ID, e.Name, e.Unit, number)
	}
	return r.store.Conn().Exec(ctx,
		"INSERT INTO names (workspace, session, name, unit_key, batch) VALUES "+values+
			strings.Repeat(", (?, ?, ?, ?, ?)", len(entries)), args...)
}
