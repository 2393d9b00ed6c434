package store

import (
	"context"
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
// once.
func (s *Store) Migrate(ctx context.Context) error {
	replicated, err := s.ensureDatabase(ctx)
	if err != nil {
		return err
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
	return nil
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

// ensureDatabase gives what must stand before the name of a table's engine.
func (s *Store) ensureDatabase(ctx context.Context) (replicated string, err error) {
	options, name := *s.options, s.options.Auth.Database
	options.Auth.Database = ""
	conn, err := clickhouse.Open(&options)
	if err != nil {
		return "", fmt.Errorf("open ClickHouse: %w", err)
	}
	defer conn.Close()
	var engine string
	if err := conn.QueryRow(ctx, "SELECT any(engine) FROM system.databases WHERE name = ?",
		name).Scan(&engine); err != nil {
		return "", fmt.Errorf("reach ClickHouse: %w", err)
	}
	switch engine {
	case "Replicated":
		return engine, nil
	case "":
		quoted := "`" + strings.NewReplacer(`\`, `\\`, "`", "\\`").Replace(name) + "`"
		if err := conn.Exec(ctx, "CREATE DATABASE IF NOT EXISTS "+quoted); err != nil {
			return "", fmt.Errorf("create the database %s: %w", name, err)
		}
	}
	return "", nil
}
