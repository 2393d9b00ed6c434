// Package suites keeps regression cases, and judges the telemetry of each attempt at one.
//
// It runs no command: whoever ran one says how that ended.
package suites

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/synapsee/synapsee/internal/telemetry/mask"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/app/scores"
	"github.com/synapsee/synapsee/internal/engine/store"
)

var (
	// ErrNotFound says that there is no such suite or case.
	ErrNotFound = errors.New("not found")
	// ErrInvalid says what is wrong with a request.
	ErrInvalid = errors.New("invalid")
)

// Suites are one workspace's.
type Suites struct {
	Records   *findings.Service
	Masker    *mask.Masker
	Workspace string
}

func (s Suites) store() *store.Store { return s.Records.Store }

func (s Suites) scores() scores.Table { return scores.Table{Store: s.store(), Workspace: s.Workspace} }

// validName is short enough for an attribute, and safe in a path and in a list of variables.
var validName = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN_. -]{0,63}$`)

func checkName(what, name string) error {
	if !validName.MatchString(name) || name[len(name)-1] == ' ' {
		return fmt.Errorf("%w %s %.100q: use up to 64 letters, digits, spaces, dots, hyphens and underscores",
			ErrInvalid, what, name)
	}
	return nil
}

// List gives the suites by name.
func (s Suites) List(ctx context.Context) (all []apitypes.Suite, err error) {
	const query = `SELECT suite, cases, last_build, last_run FROM (
			SELECT suite, toInt64(count()) AS cases FROM suite_cases FINAL WHERE workspace = ? AND body != '' GROUP BY suite) AS c
		LEFT JOIN (SELECT suite, argMax(build, written) AS last_build, max(written) AS last_run FROM suite_attempts
			WHERE workspace = ? GROUP BY suite) AS a USING suite ORDER BY suite`
	err = s.store().Each(ctx, query, []any{s.Workspace, s.Workspace}, func(rows driver.Rows) error {
		var suite apitypes.Suite
		err := rows.Scan(&suite.Name, &suite.Cases, &suite.LastBuild, &suite.LastRun)
		if suite.LastBuild == "" {
			suite.LastRun = time.Time{}
		}
		all = append(all, suite)
		return err
	})
	return all, err
}
