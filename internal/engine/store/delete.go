package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/synapsee/synapsee/internal/base/ops"
)

// Holds tells whether a table has a row that meets a condition.
func (s *Store) Holds(ctx context.Context, table, condition string, args ...any) (bool, error) {
	found, err := Column[uint8](ctx, s, "SELECT 1 FROM "+quoted(table)+" WHERE "+condition+" LIMIT 1", args...)
	return len(found) > 0, err
}

// Delete takes rows out of every reader's sight. They stay on the disk until Purge.
// It waits for no other replica, and needs next to no disk space. The condition must hold no query.
func (s *Store) Delete(ctx context.Context, table, condition string, args ...any) error {
	// Even a DELETE that finds nothing leaves work for every part of the table.
	if found, err := s.Holds(ctx, table, condition, args...); err != nil || !found {
		return err
	}
	_, roomy, err := s.rewritable(ctx, table)
	if err != nil {
		return err
	}
	statement := "DELETE FROM " + quoted(table) + " WHERE " + condition + " SETTINGS lightweight_deletes_sync = "
	if roomy {
		return s.mutate(ctx, statement+"1", args...)
	}
	// ClickHouse puts the work off until there is room. Reads apply it meanwhile, once this replica has heard of it.
	if err := s.mutate(ctx, statement+"0", args...); err != nil {
		return err
	}
	hidden := func() (struct{}, error) {
		found, err := s.Holds(ctx, table, condition, args...)
		if err == nil && found {
			err = fmt.Errorf("deleted rows of %s are still in sight", table)
		}
		return struct{}{}, err
	}
	pauses := backoff.WithBackOff(ops.Pauses(20*time.Millisecond, time.Second))
	_, err = backoff.Retry(ctx, hidden, pauses, backoff.WithMaxElapsedTime(10*time.Second))
	return err
}

// rewritable lists a table's parts, and tells whether the disk has the room that ClickHouse demands before it changes
// any of them: as much as the part takes and a tenth, even to mark one row.
func (s *Store) rewritable(ctx context.Context, table string) (parts []part, roomy bool, err error) {
	parts, err = s.parts(ctx, Where("table = ?", table))
	if err != nil {
		return nil, false, err
	}
	disk, err := s.Disk(ctx)
	return parts, !slices.ContainsFunc(parts, func(p part) bool { return !disk.fits(p.bytes) }), err
}

func (d Disk) fits(bytes uint64) bool { return bytes+bytes/5+1<<20 < d.Free }

func (s *Store) mutate(ctx context.Context, statement string, args ...any) error {
	err := s.conn.Exec(ctx, statement, args...)
	if hasCode(err, codeMutationFailed) {
		s.suspect(ctx, err) // ClickHouse goes on with the change once a damaged part is out of its way
	}
	return err
}

// Purge takes a table's deleted rows off this replica's disk. The others follow by themselves.
func (s *Store) Purge(ctx context.Context, table string) error { return s.purge(ctx, table, true) }

// FreeSpace is a Purge that is cheap to repeat, but may miss a deletion that is under way.
func (s *Store) FreeSpace(ctx context.Context, table string) error { return s.purge(ctx, table, false) }

func (s *Store) purge(ctx context.Context, table string, thorough bool) error {
	parts, roomy, err := s.rewritable(ctx, table)
	if err != nil {
		return err
	}
	if roomy {
		if !thorough && !slices.ContainsFunc(parts, func(p part) bool { return p.masked }) {
			return nil
		}
		return s.mutate(ctx, "ALTER TABLE "+quoted(table)+" APPLY DELETED MASK SETTINGS mutations_sync = 1")
	}
	// What the small ones free makes room for the large.
	slices.SortFunc(parts, func(a, b part) int { return cmp.Compare(a.bytes, b.bytes) })
	for _, p := range parts {
		err = errors.Join(err, s.shrink(ctx, p))
	}
	return err
}

// copiable are the large tables. A row that is stored again there is a repeat, which readers drop.
var copiable = []string{"events", "steps", "evidence"}

// shrink replaces a part by a copy of the rows that are left of it, which needs room only for those.
func (s *Store) shrink(ctx context.Context, p part) error {
	left, err := Column[uint64](ctx, s, "SELECT count() FROM "+quoted(p.table)+" WHERE _part = ?", p.name)
	if err != nil || left[0] == p.rows {
		return err
	}
	disk, err := s.Disk(ctx)
	if err != nil {
		return err
	}
	needed := p.bytes
	if left[0] == 0 || slices.Contains(copiable, p.table) {
		needed = p.bytes / p.rows * left[0]
	}
	if left[0] > 0 && (!disk.fits(needed) || !slices.Contains(copiable, p.table)) {
		return fmt.Errorf("deleted rows of %s stay on the disk until it has room for the part %s, about %d MiB",
			p.table, p.name, 1+needed>>20)
	}
	if err := s.copyRows(ctx, p, "true"); err != nil {
		return err
	}
	// This fails if the part was replaced meanwhile, so none goes that was not copied.
	return s.conn.Exec(ctx, "ALTER TABLE "+quoted(p.table)+" DROP PART ?", p.name)
}
