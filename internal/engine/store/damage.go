package store

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

const (
	// checkedAtStart bounds CheckNewest. A power cut can harm only what was written last.
	checkedAtStart = 256 << 20
	// maxSlices is how finely a damaged part is divided. A slice is kept or lost whole.
	maxSlices = 128
	// checkAllEvery bounds the work that errors cause which name no part.
	checkAllEvery = time.Minute
	// mendPatience is how long a read waits for the damage that it met to be set aside.
	mendPatience = 10 * time.Second

	// unreplicated selects parts. A replicated table gets a sound copy from another replica, by itself.
	unreplicated = "NOT match(engine, '^(Replicated|Shared)')"
)

var partName = regexp.MustCompile(`\b[0-9a-z]+(?:_\d+){3,4}\b`)

// Loss is a damaged part that was set aside.
type Loss struct {
	Table, Part string
	// Rows could not be read. It is nil if ClickHouse could not open the part at all.
	Rows  *uint64
	Found time.Time
}

// Losses lists those of the last 30 days, the latest first.
func (s *Store) Losses(ctx context.Context) (all []Loss, err error) {
	err = s.Each(ctx, `SELECT of_table, part, lost_rows, found FROM damaged_parts FINAL
		WHERE found > now() - INTERVAL 30 DAY ORDER BY found DESC, of_table, part LIMIT 100`, nil,
		func(rows driver.Rows) error {
			var l Loss
			err := rows.Scan(&l.Table, &l.Part, &l.Rows, &l.Found)
			all = append(all, l)
			return err
		})
	return all, err
}

// CheckNewest sets aside those of the newest parts that are damaged, before a read meets them.
func (s *Store) CheckNewest(ctx context.Context) error {
	parts, err := s.parts(ctx, Where(unreplicated))
	if err != nil {
		return err
	}
	var bytes uint64
	for _, p := range parts {
		if bytes > checkedAtStart {
			break
		}
		bytes += p.bytes
		s.mending.Lock()
		err = errors.Join(err, s.check(ctx, p))
		s.mending.Unlock()
	}
	return err
}

// NoteBrokenParts adds to the losses the parts that ClickHouse set aside itself, when it started.
func (s *Store) NoteBrokenParts(ctx context.Context) error {
	const unnoted = `SELECT table, name FROM system.detached_parts WHERE database = currentDatabase()
		AND startsWith(reason, 'broken') AND (table, name) NOT IN (SELECT of_table, part FROM damaged_parts)
		AND table IN (SELECT name FROM system.tables WHERE database = currentDatabase() AND ` + unreplicated + ")"
	var found [][]any
	err := s.Each(ctx, unnoted, nil, func(rows driver.Rows) error {
		var table, name string
		err := rows.Scan(&table, &name)
		found = append(found, []any{table, name})
		return err
	})
	if err != nil && !hasCode(err, codeAccessDenied) {
		return err
	}
	return s.InsertRows(ctx, "damaged_parts (of_table, part)", found...)
}

// DropDamagedParts removes the files of the parts that were set aside, into which no deletion reaches.
func (s *Store) DropDamagedParts(ctx context.Context) error {
	var parts []part
	err := s.Each(ctx, `SELECT table, name FROM system.detached_parts WHERE database = currentDatabase()
		AND (startsWith(reason, 'broken') OR (table, name) IN (SELECT of_table, part FROM damaged_parts))`, nil,
		func(rows driver.Rows) error {
			var p part
			err := rows.Scan(&p.table, &p.name)
			parts = append(parts, p)
			return err
		})
	if hasCode(err, codeAccessDenied) {
		return nil
	}
	if err == nil && len(parts) > 0 {
		err = s.NoteBrokenParts(ctx)
	}
	for i := 0; err == nil && i < len(parts); i++ {
		const drop = " DROP DETACHED PART ? SETTINGS allow_drop_detached = 1"
		err = s.conn.Exec(ctx, "ALTER TABLE "+quoted(parts[i].table)+drop, parts[i].name)
	}
	return err
}

// suspect has the damage that an error tells of set aside, and waits a while for that. Till then Ready fails.
func (s *Store) suspect(ctx context.Context, cause error) (mended bool) {
	s.damage.Store(new(cause.Error()))
	done := make(chan error, 1)
	go func() { done <- s.mend(context.WithoutCancel(ctx)) }()
	select {
	case err := <-done:
		return err == nil
	case <-ctx.Done():
	case <-time.After(mendPatience):
	}
	return false
}

// mend checks the part that is under suspicion, or all if the error named none.
func (s *Store) mend(ctx context.Context) error {
	s.mending.Lock()
	defer s.mending.Unlock()
	cause := s.damage.Load()
	if cause == nil {
		return nil
	}
	suspects := Where("false")
	if names := partName.FindAllString(*cause, -1); len(names) > 0 {
		suspects = Where("name IN ?", names)
	} else if time.Since(s.checkedAll) > checkAllEvery {
		suspects = Where("true")
	}
	parts, err := s.parts(ctx, All(Where(unreplicated), suspects))
	for _, p := range parts {
		err = errors.Join(err, s.check(ctx, p))
	}
	if err != nil {
		return err
	}
	if suspects.SQL == "true" {
		s.checkedAll = time.Now()
	}
	s.damage.CompareAndSwap(cause, nil)
	return nil
}

// check compares a part's files with their checksums. If they differ it keeps the rows that can still be read,
// and moves the part to the table's folder detached.
func (s *Store) check(ctx context.Context, p part) error {
	var sound uint8
	query := "CHECK TABLE " + quoted(p.table) + " PART ? SETTINGS check_query_single_value_result = 1"
	err := s.conn.QueryRow(ctx, query, p.name).Scan(&sound)
	if hasCode(err, codeNoSuchPart, codeAccessDenied) {
		return nil
	}
	if err != nil || sound == 1 {
		return err
	}
	found := new(p.name + " of " + p.table)
	s.damage.CompareAndSwap(nil, found)
	if err := s.setAside(ctx, p); err != nil {
		return fmt.Errorf("set aside the damaged part %s: %w", *found, err)
	}
	s.damage.CompareAndSwap(found, nil)
	return nil
}

func (s *Store) setAside(ctx context.Context, p part) error {
	readable, lost, err := s.readableRows(ctx, p)
	if err != nil {
		return err
	}
	if err := s.InsertRows(ctx, "damaged_parts (of_table, part, lost_rows)", []any{p.table, p.name, lost}); err != nil {
		return err
	}
	if lost < p.rows {
		if err := s.copyRows(ctx, p, readable); err != nil {
			return err
		}
	}
	return s.conn.Exec(ctx, "ALTER TABLE "+quoted(p.table)+" DETACH PART ?", p.name)
}

// readableRows gives a condition for the rows of a part that can be read, and the number of the others.
// It tries each slice once and does not bisect: at a wrong checksum ClickHouse searches for a flipped bit, for seconds.
func (s *Store) readableRows(ctx context.Context, p part) (condition string, lost uint64, err error) {
	read := func(condition string) error {
		query := "SELECT sum(ignore(*)) FROM " + quoted(p.table) + " WHERE _part = ? AND " + condition
		return s.each(ctx, query, []any{p.name}, nil, func(driver.Rows) error { return nil })
	}
	granules, err := s.granules(ctx, p)
	if err != nil {
		return "", 0, err
	}
	var sound []string
	var to uint64
	// A granule is read whole, so a slice that ended within one would lose sound rows with it.
	for some := range slices.Chunk(granules, 1+len(granules)/maxSlices) {
		from := to
		for _, rows := range some {
			to += rows
		}
		slice := fmt.Sprintf("(_part_offset >= %d AND _part_offset < %d)", from, to)
		switch err := read(slice); {
		case err == nil:
			sound = append(sound, slice)
		case hasCode(err, damageCodes...):
			lost += to - from
		default:
			return "", 0, err
		}
	}
	if len(sound) == 0 && read("true") == nil {
		return "true", 0, nil // only the primary index is damaged
	}
	return "(" + strings.Join(sound, " OR ") + ")", lost, nil
}
