// Package store keeps events, facts and summaries in ClickHouse, the record from which all else can be rebuilt.
//
// A write is durable when it returns, and safe to repeat: no read shows a repeat.
package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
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
	adapted                      sync.Once // to the server, by Migrate

	disk atomic.Pointer[Disk] // as last seen
	// damage is the text of an error that a damaged part may have caused, until that has been looked into.
	damage     atomic.Pointer[string]
	mending    sync.Mutex // guards checkedAll
	checkedAll time.Time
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
	if options.MaxOpenConns == 0 {
		options.MaxOpenConns, options.MaxIdleConns = 32, 8
	}
	if options.DialTimeout == 0 {
		options.DialTimeout = 10 * time.Second
	}
	s := &Store{options: options}
	if err := s.connect(server{}); err != nil {
		return nil, err
	}
	return s, nil
}

// connect makes the pools, with the settings for a server.
func (s *Store) connect(sv server) (err error) {
	pool := func(open, idle int) driver.Conn {
		sized := *s.options
		sized.MaxOpenConns, sized.MaxIdleConns = open, idle
		sized.Settings = sv.settings(s.options.Settings)
		conn, failure := clickhouse.Open(&sized)
		err = errors.Join(err, failure)
		return conn
	}
	s.conn = pool(s.options.MaxOpenConns, s.options.MaxIdleConns)
	s.forEvents = pool(1, 1)
	s.forUnits = pool(8, 2)
	s.forRows = pool(16, 1)
	if err != nil {
		return fmt.Errorf("open ClickHouse: %w", err)
	}
	return nil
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
// If the query meets a damaged part, that is set aside.
func (s *Store) Each(ctx context.Context, query string, args []any, scan func(driver.Rows) error) error {
	var more clickhouse.Settings
	scanned, scanFailed := false, false
	noting := func(rows driver.Rows) error {
		err := scan(rows)
		scanned, scanFailed = true, err != nil
		return err
	}
	for attempt := 1; ; attempt++ {
		err := s.each(ctx, query, args, more, noting)
		switch {
		case err == nil || scanFailed:
			return err
		case missesIndexColumn(err):
			more = clickhouse.Settings{"query_plan_direct_read_from_text_index": 0}
		case !hasCode(err, damageCodes...) || !s.suspect(ctx, err):
			return err
		}
		if scanned || attempt == 4 {
			return err
		}
	}
}

// each is one attempt at Each.
func (s *Store) each(
	ctx context.Context, query string, args []any, more clickhouse.Settings, scan func(driver.Rows) error,
) error {
	// Over HTTP, ClickHouse otherwise finishes a query whose caller has left.
	settings := clickhouse.Settings{"readonly": 2, "cancel_http_readonly_queries_on_client_close": 1}
	maps.Copy(settings, more)
	ctx = clickhouse.Context(ctx, clickhouse.WithSettings(settings))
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
