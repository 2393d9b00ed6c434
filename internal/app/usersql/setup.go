package usersql

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/app/sqlviews"
	"github.com/synapsee/synapsee/internal/engine/sqlreader"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// checkEvery is how long ClickHouse's set-up is taken to hold, and how far the prices that other tools see may trail.
const checkEvery = time.Minute

// version stands for the definitions of this release's views.
var version = sync.OnceValue(func() string {
	var names sqlreader.Names
	all := []any{names.StatusDefinition("")}
	for _, v := range sqlviews.All {
		all = append(all, v.Name, v.Definition(names.WorkspaceSQL()))
	}
	return fmt.Sprintf("%016x", xxh3.HashString(fmt.Sprint(all...)))
})

// setUp gives sqlreader.ErrOff unless ClickHouse confines the reader. If it does, the views are made this release's.
func (s *Service) setUp(ctx context.Context) error {
	if err := s.settingUp.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.settingUp.Release(1)
	if time.Since(s.verified) < checkEvery {
		return nil
	}
	if err := s.reader.Verify(ctx); err != nil {
		return err
	}
	found, err := s.reader.Version(ctx)
	if err == nil && found != version() {
		found, err = s.replaceViews(ctx)
	}
	if err != nil {
		return err
	}
	if found == "" {
		return sqlreader.Off("the ClickHouse user %s cannot read the views", s.reader.Reader())
	}
	s.verified = time.Now()
	return nil
}

// replaceViews gives the version that the reader then finds.
func (s *Service) replaceViews(ctx context.Context) (string, error) {
	database := sqlreader.Identifier(s.reader.Views())
	create := func(name string, query store.Condition) store.Condition {
		query.SQL = fmt.Sprintf("CREATE OR REPLACE VIEW %s.%s DEFINER = %s SQL SECURITY DEFINER AS %s",
			database, name, sqlreader.Identifier(s.reader.Owner()), query.SQL)
		return query
	}
	statements := []store.Condition{store.Where("CREATE DATABASE IF NOT EXISTS " + database)}
	for _, v := range sqlviews.All {
		statements = append(statements, create(v.Name, v.Definition(s.reader.WorkspaceSQL())))
	}
	// The status comes last, since it vouches for the others.
	statements = append(statements, create(sqlreader.StatusView, store.Where(s.reader.StatusDefinition(version()))))
	for _, statement := range statements {
		err := s.source.Store.Conn().Exec(ctx, statement.SQL, statement.Args...)
		if refusal, is := errors.AsType[*clickhouse.Exception](err); is && !store.IsOutOfSpace(err) {
			s.log.Warn("ClickHouse refuses the views for SQL", "error", fmt.Sprintf("%.500s", refusal.Message))
			return "", sqlreader.Off("ClickHouse refuses the views, and the server's log says why")
		}
		if err != nil {
			return "", fmt.Errorf("create the views for SQL: %w", err)
		}
	}
	return s.reader.Version(ctx)
}

// Run keeps the views up to date for the tools that read them straight from ClickHouse, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	refreshed := map[string]uint64{}
	for isSetUp, wasOff := false, false; ; {
		var err error
		if !isSetUp { // each check leaves refused queries in ClickHouse's log, so later ones wait for a user's query
			err = s.setUp(ctx)
			isSetUp = err == nil
		}
		if isSetUp {
			err = s.refreshChanged(ctx, refreshed)
		}
		off := errors.Is(err, sqlreader.ErrOff)
		if off && !wasOff {
			s.log.Info(err.Error())
		} else if err != nil && !off && ctx.Err() == nil {
			s.log.Warn("the views for SQL could not be brought up to date", "error", err)
		}
		wasOff = off
		select {
		case <-ctx.Done():
			return
		case <-time.After(checkEvery):
		}
	}
}

// refreshChanged refreshes the workspaces whose summaries or settings differ from when they last were.
func (s *Service) refreshChanged(ctx context.Context, refreshed map[string]uint64) error {
	const query = `SELECT toString(workspace), sum(state) FROM (
		SELECT workspace, cityHash64(count(), max(written)) AS state FROM units GROUP BY workspace
		UNION ALL SELECT workspace, cityHash64(max(changed)) FROM workspace_settings GROUP BY workspace) GROUP BY workspace`
	states := map[string]uint64{}
	err := s.source.Store.Each(ctx, query, nil, func(rows driver.Rows) error {
		var workspace string
		var state uint64
		err := rows.Scan(&workspace, &state)
		states[workspace] = state
		return err
	})
	if err != nil {
		return err
	}
	for workspace, state := range states {
		if refreshed[workspace] == state {
			continue
		}
		if err := s.source.Refresh(ctx, workspace); err != nil {
			return err
		}
		refreshed[workspace] = state
	}
	return nil
}
