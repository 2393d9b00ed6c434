package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/migrations"
	scripts "github.com/synapsee/synapsee/migrations/clickhouse"
)

type migration struct {
	version uint32
	name    string
}

func knownMigrations() (known []migration) {
	names, _ := fs.Glob(scripts.Files, "*.sql") // the pattern is valid
	for _, name := range names {
		number, _, _ := strings.Cut(name, "_")
		version, _ := strconv.ParseUint(number, 10, 32) // a test checks the names
		known = append(known, migration{uint32(version), name})
	}
	return known
}

// Migrate creates the database if need be and brings it up to date. It is safe to run twice, and from two places at
// once. The first call also adapts the connections to the server, so it must come before the store is shared.
func (s *Store) Migrate(ctx context.Context) error {
	sv, err := s.ensureDatabase(ctx)
	if err != nil {
		return err
	}
	s.adapted.Do(func() { err = errors.Join(s.Close(), s.connect(sv)) })
	if err != nil {
		return err
	}
	replicated := ""
	if sv.databaseEngine == "Replicated" {
		replicated = sv.databaseEngine
	}
	run := func(script string) error {
		for statement := range strings.SplitSeq(strings.ReplaceAll(script, "{replicated}", replicated), ";\n") {
			if strings.TrimSpace(statement) == "" {
				continue
			}
			if err := s.conn.Exec(ctx, statement); err != nil {
				return err
			}
		}
		return nil
	}
	if err := run(`CREATE TABLE IF NOT EXISTS migrations (version UInt32, name String, applied DateTime('UTC') DEFAULT now())
		ENGINE = {replicated}ReplacingMergeTree ORDER BY version`); err != nil {
		return fmt.Errorf("create the table of migrations: %w", err)
	}
	pending, err := s.pendingMigrations(ctx)
	if err != nil {
		return err
	}
	for _, m := range pending {
		script, err := scripts.Files.ReadFile(m.name)
		if err == nil {
			err = run(string(script))
		}
		if err == nil {
			err = s.conn.Exec(ctx, "INSERT INTO migrations (version, name) VALUES (?, ?)", m.version, m.name)
		}
		if err != nil {
			return fmt.Errorf("migration %s: %w", m.name, err)
		}
	}
	return s.syncTables(ctx)
}

func (s *Store) pendingMigrations(ctx context.Context) ([]migration, error) {
	pending := knownMigrations()
	err := s.Each(ctx, "SELECT DISTINCT version FROM migrations", nil, func(rows driver.Rows) error {
		var version uint32
		if err := rows.Scan(&version); err != nil {
			return err
		}
		at := slices.IndexFunc(pending, func(m migration) bool { return m.version == version })
		if at < 0 {
			return fmt.Errorf("the ClickHouse database has migration %d, which this binary does not know: %w", version,
				migrations.ErrNewer)
		}
		pending = slices.Delete(pending, at, at+1)
		return nil
	})
	return pending, err
}

// ensureDatabase refuses a server that is too old, before it changes anything.
func (s *Store) ensureDatabase(ctx context.Context) (server, error) {
	options, name := *s.options, s.options.Auth.Database
	options.Auth.Database = ""
	conn, err := clickhouse.Open(&options) // without our settings, which an old server would refuse
	if err != nil {
		return server{}, fmt.Errorf("open ClickHouse: %w", err)
	}
	defer conn.Close()
	var version string
	if err := conn.QueryRow(ctx, "SELECT version()").Scan(&version); err != nil {
		return server{}, fmt.Errorf("reach ClickHouse: %w", err)
	}
	if err := checkVersion(version); err != nil {
		return server{}, err
	}
	sv, err := describeServer(ctx, conn, name)
	if err != nil || sv.databaseEngine != "" {
		return sv, err
	}
	if err := conn.Exec(ctx, "CREATE DATABASE IF NOT EXISTS "+quoted(name)); err != nil {
		return sv, fmt.Errorf("create the database %s: %w", name, err)
	}
	return sv, nil
}
