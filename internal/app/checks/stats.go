package checks

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	engine "github.com/synapsee/synapsee/internal/analysis/checks"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// List gives a workspace's checks by id, each with how it has fared.
func (s *Service) List(ctx context.Context, workspace string) ([]apitypes.SavedCheck, error) {
	all, err := s.read(ctx, workspace)
	if err != nil || len(all.Checks) == 0 {
		return []apitypes.SavedCheck{}, err
	}
	listed := page.Map(all.Checks, func(c *engine.Check) apitypes.SavedCheck {
		return apitypes.SavedCheck{Check: c.Check, Updated: all.updated[c.ID], Stats: new(apitypes.CheckStats)}
	})
	held := store.All(store.Where("checks_digest != 0"), findings.Runs(workspace, findings.RunFilter{}))
	if err := s.count(ctx, held, all.Checks, listed); err != nil {
		return nil, err
	}
	return listed, s.addLastErrors(ctx, workspace, held, all.Checks, listed)
}

// count goes by groups of records that were held to the same rules, of which there are few.
func (s *Service) count(
	ctx context.Context, held store.Condition, checks []*engine.Check, listed []apitypes.SavedCheck,
) error {
	query := `SELECT rules, toInt64(count()),
			sumMap(CAST(arrayMap(rule -> (rule, 1), arrayDistinct(arrayFilter(
				(rule, area) -> area = 'checks', finding_rules, findings.area))), 'Map(String, Int64)')),
			sumMap(CAST(mapApply((key, calls) -> (key, 1), check_errors), 'Map(String, Int64)')),
			sumMap(CAST(check_errors, 'Map(String, Int64)'))
		FROM records WHERE ` + held.SQL + " GROUP BY rules"
	return s.store.Each(ctx, query, held.Args, func(rows driver.Rows) error {
		var encoded string
		var sessions int64
		var matched, failed, failedCalls map[string]int64
		if err := rows.Scan(&encoded, &sessions, &matched, &failed, &failedCalls); err != nil {
			return err
		}
		var versions map[string]int
		err := json.Unmarshal([]byte(encoded), &versions)
		for i, c := range checks {
			stats, key := listed[i].Stats, findings.CheckErrorKey(c)
			stats.Failed += failed[key]
			stats.FailedCalls += failedCalls[key]
			if versions[record.CheckKey(c.ID)] == c.Version {
				stats.Sessions += sessions
				stats.Matched += matched[c.ID]
			} else {
				stats.Sessions += failed[key]
			}
		}
		return err
	})
}

func (s *Service) addLastErrors(
	ctx context.Context, workspace string, held store.Condition, checks []*engine.Check, listed []apitypes.SavedCheck,
) error {
	failing := map[string]*apitypes.SavedCheck{}
	for i, c := range checks {
		if listed[i].Stats.Failed > 0 {
			failing[findings.CheckErrorKey(c)] = &listed[i]
		}
	}
	if len(failing) == 0 {
		return nil
	}
	query := `SELECT session, JSONExtractRaw(body, 'check_errors'), mapKeys(check_errors) FROM records
		PREWHERE workspace = ? AND (session, id) IN (
			SELECT latest.1, latest.2 FROM (SELECT argMax((session, id), (started, created)) AS latest
				FROM records ARRAY JOIN mapKeys(check_errors) AS key WHERE key IN ? AND ` + held.SQL + ` GROUP BY key))
		ORDER BY started, created`
	args := append([]any{workspace, slices.Collect(maps.Keys(failing))}, held.Args...)
	return s.store.Each(ctx, query, args, func(rows driver.Rows) error {
		var session, encoded string
		var keys []string
		if err := rows.Scan(&session, &encoded, &keys); err != nil {
			return err
		}
		var failures []record.CheckError
		err := json.Unmarshal([]byte(encoded), &failures)
		for _, key := range keys {
			for _, failure := range failures {
				if check := failing[key]; check != nil && check.ID == failure.Check {
					check.Stats.LastError = &apitypes.CheckFailure{SessionID: session, CheckError: failure}
				}
			}
		}
		return err
	})
}
