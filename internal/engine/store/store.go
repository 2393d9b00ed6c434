// Package store keeps events, facts and summaries in ClickHouse, the record from which all else can be rebuilt.
//
// A write is durable when it returns, and safe to repeat: no read shows a repeat.
package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/base/ops"
)

// Config says how to reach ClickHouse.
type Config struct {
	URL    string `name:"clickhouse-url" placeholder:"URL" help:"ClickHouse: http(s)://user:password@host:8123/database, or clickhouse://... for the native protocol (add ?secure=true for TLS)."`
	CAFile string `name:"clickhouse-tls-ca" placeholder:"FILE" help:"PEM certificates to trust instead of the system's."`
}

// Store is a pool of connections to one database.
type Store struct {
	conn driver.Conn
	// A connection keeps a buffer as large as its largest insert, so inserts have small pools of their own.
	forEvents, forUnits, forRows driver.Conn
	options                      *clickhouse.Options
}

// Open connects on first use. The database need not exist until Migrate has run.
func Open(cfg Config) (*Store, error) {
	if cfg.URL == "" {
		return nil, errors.New("no ClickHouse given: set --clickhouse-url")
	}
	const example = "http://user:password@host:8123/database"
	address, err := ops.ParseURL("--clickhouse-url", cfg.URL, example)
	if err != nil {
		return nil, err
	}
	if address.Scheme == "https" {
		address.RawQuery += "&secure=true" // the driver wants to be told twice
	}
	options, err := clickhouse.ParseDSN(address.String())
	if err != nil {
		// The parser's own error may quote the password.
		return nil, errors.New("--clickhouse-url is not a URL like " + example)
	}
	if err := ops.TrustOnly(options.TLS, "--clickhouse-tls-ca", cfg.CAFile); err != nil {
		return nil, err
	}
	if options.Auth.Database == "" {
		options.Auth.Database = "synapsee"
	}
	settings := clickhouse.Settings{
		"async_insert": 0, // batches are large already, and buffering them only adds delay
		// A new part is soon merged, and until then is small enough to scan.
		"exclude_materialize_skip_indexes_on_insert": "by_word",
		"max_query_size": 16 << 20, // a query may list the units of a whole batch
		// A node of ClickHouse Cloud first catches up with the others' writes. A single server ignores it.
		"select_sequential_consistency": 1,
		// With them FINAL may miss a row's latest version, if that lies in an older part.
		"use_skip_indexes_if_final": 0,
	}
	maps.Copy(settings, options.Settings)
	options.Settings = settings
	if options.MaxOpenConns == 0 {
		options.MaxOpenConns, options.MaxIdleConns = 32, 8
	}
	if options.DialTimeout == 0 {
		options.DialTimeout = 10 * time.Second
	}
	pool := func(open, idle int) driver.Conn {
		sized := *options
		sized.MaxOpenConns, sized.MaxIdleConns = open, idle
		conn, failure := clickhouse.Open(&sized)
		err = errors.Join(err, failure)
		return conn
	}
	s := &Store{
		conn: pool(options.MaxOpenConns, options.MaxIdleConns), forEvents: pool(1, 1), forUnits: pool(8, 2),
		forRows: pool(16, 1), options: options,
	}
	if err != nil {
		return nil, fmt.Errorf("open ClickHouse: %w", err)
	}
	return s, nil
}

// Conn is for packages that keep tables of their own in the database.
func (s *Store) Conn() driver.Conn { return s.conn }

// Ping reports whether the server answers.
func (s *Store) Ping(ctx context.Context) error { return s.conn.Ping(ctx) }

// Close ends the connections.
func (s *Store) Close() error {
	return errors.Join(s.conn.Close(), s.forEvents.Close(), s.forUnits.Close(), s.forRows.Close())
}

// Each runs a query and calls scan at each row. A ? in the query takes an argument, quoted.
func (s *Store) Each(ctx context.Context, query string, args []any, scan func(driver.Rows) error) error {
	// Over HTTP, ClickHouse otherwise finishes a query whose caller has left.
	ctx = clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{
		"readonly": 2, "cancel_http_readonly_queries_on_client_close": 1,
	}))
	rows, err := s.conn.Query(ctx, query, args...)
	if err != nil {
		return fmt.Errorf("query ClickHouse: %w", err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return fmt.Errorf("read from ClickHouse: %w", err)
	}
	return nil
}

// InsertRows writes a few rows. into is a table with its columns, as in "names (workspace, name)".
func (s *Store) InsertRows(ctx context.Context, into string, rows ...[]any) error {
	if len(rows) == 0 {
		return nil
	}
	batch, err := s.forRows.PrepareBatch(ctx, "INSERT INTO "+into)
	if err == nil {
		defer batch.Close()
		reserveBytes(batch.Columns(), rows)
	}
	for i := 0; err == nil && i < len(rows); i++ {
		err = batch.Append(rows[i]...)
	}
	if err == nil {
		err = batch.Send()
	}
	if err != nil {
		return fmt.Errorf("insert into ClickHouse: %w", err)
	}
	return nil
}
