// Package usersql answers users' SQL, keeps the views that it reads in place, and saves queries.
package usersql

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"log/slog"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sqlviews"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/sqlreader"
)

// queriesAtOnce are run for one workspace, and its others wait. So it cannot take all that ClickHouse allows the reader.
const queriesAtOnce = 4

// Service is safe for concurrent use.
type Service struct {
	source sqlviews.Source
	reader *sqlreader.Reader
	log    *slog.Logger

	// running is shared among the workspaces by their hash.
	running [64]*semaphore.Weighted
	seed    maphash.Seed

	settingUp *semaphore.Weighted // guards verified
	verified  time.Time
}

// New checks the settings. It reaches no store.
func New(cfg sqlreader.Config, source sqlviews.Source, log *slog.Logger) (*Service, error) {
	reader, err := sqlreader.New(cfg, source.Store.Account())
	s := &Service{source: source, reader: reader, log: log, seed: maphash.MakeSeed(), settingUp: semaphore.NewWeighted(1)}
	for i := range s.running {
		s.running[i] = semaphore.NewWeighted(queriesAtOnce)
	}
	return s, err
}

// Query runs SQL on a workspace's views. Its errors are those of package sqlreader.
func (s *Service) Query(ctx context.Context, workspace, query string) (answer apitypes.SQLResult, err error) {
	running := s.running[maphash.String(s.seed, workspace)%uint64(len(s.running))]
	waiting, cancel := context.WithTimeout(ctx, sqlreader.MaxTime)
	defer cancel()
	if running.Acquire(waiting, 1) != nil {
		return answer, sqlreader.ErrBusy
	}
	defer running.Release(1)

	if err := s.setUp(ctx); err != nil {
		return answer, err
	}
	var note string
	var before errgroup.Group
	before.Go(func() error { return s.source.Refresh(ctx, workspace) })
	before.Go(func() (err error) {
		note, err = s.noteOn(ctx, workspace, query)
		return err
	})
	if err := before.Wait(); err != nil {
		return answer, err
	}
	result, err := s.reader.Query(ctx, workspace, query)
	return apitypes.SQLResult{
		Columns: result.Columns, Types: result.Types, Rows: result.Rows, Truncated: result.Truncated, Note: note,
	}, err
}

// noteOn says what the views that a query may read are missing.
func (s *Service) noteOn(ctx context.Context, workspace, query string) (string, error) {
	if !strings.Contains(query, "calls") {
		return "", nil
	}
	lacking, err := s.source.WithoutCalls(ctx, workspace)
	if lacking == 0 {
		return "", err
	}
	return fmt.Sprintf("The view calls lacks some or all rows of %d of the sessions that an earlier release stored. "+
		"They are being filled in, unless their events have expired. The view sessions has their figures.", lacking), err
}

// Views describes the views, and says whether they can be queried.
func (s *Service) Views(ctx context.Context) (apitypes.SQLViews, error) {
	described := apitypes.SQLViews{Views: page.Map(sqlviews.All, func(v sqlviews.View) apitypes.SQLView {
		columns := page.Map(v.Columns, func(c sqlviews.Column) apitypes.SQLColumn {
			return apitypes.SQLColumn{Name: c.Name, Type: c.Type, Description: c.Doc}
		})
		return apitypes.SQLView{Name: v.Name, Description: v.Doc, Columns: columns}
	})}
	err := s.setUp(ctx)
	if errors.Is(err, sqlreader.ErrOff) {
		described.Off, err = err.Error(), nil
	}
	return described, err
}
