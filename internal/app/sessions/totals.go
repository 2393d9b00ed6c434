package sessions

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// Count counts the sessions that a list would have.
func (r *Reader) Count(ctx context.Context, workspace string, filter Filter) (count int64, err error) {
	s, err := r.selection(ctx, workspace, filter, false)
	if err != nil {
		return 0, err
	}
	query := store.Format("SELECT toInt64(count()) FROM (%s)", s.all(""))
	err = r.Store.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error { return rows.Scan(&count) })
	return count, err
}

// Totals adds up the summaries of the sessions that a list would have. outcomes is a query with the columns
// session_key and outcome. With an interval it also adds them up by when they started.
func (r *Reader) Totals(
	ctx context.Context, workspace string, filter Filter, outcomes store.Condition, interval time.Duration,
) (totals apitypes.SessionTotals, err error) {
	s, err := r.selection(ctx, workspace, filter, true)
	if err != nil {
		return totals, err
	}
	each := s.all(`, min(started) AS first, max(failed) AS has_errors, sum(nano_usd) AS cost, sum(priced) AS in_cost,
		sum(unpriced) AS not_in_cost, sum(tokens) AS used, sum(generated_tokens) AS made, ` +
		figureSQL[Duration] + " AS took")
	start, grouping := store.Where("toInt64(0), true"), ""
	if interval > 0 {
		start = store.Where("first - positiveModulo(first, ?) AS start, toBool(grouping(start))", interval.Nanoseconds())
		grouping = " GROUP BY GROUPING SETS ((), (start)) ORDER BY start"
	}
	query := store.Format(`SELECT %s, toInt64(count()), toInt64(countIf(outcome = 'completed')),
			toInt64(countIf(outcome = 'failed')), toInt64(countIf(has_errors)),
			if(sum(in_cost) = 0 AND sum(not_in_cost) > 0, NULL, sum(cost) / 1e9), sum(not_in_cost),
			sum(used) - sum(made), sum(made), sum(took),
			arrayMap(ms -> ifNotFinite(ms, 0), quantilesExactLow(0.5, 0.95)(took))
		FROM (%s) AS selected LEFT JOIN (%s) AS outcomes USING session_key`+grouping, start, each, outcomes)
	totals.USD, totals.Points = new(0.0), []apitypes.TotalsPoint{}
	err = r.Store.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error {
		var t apitypes.Totals
		var start int64
		var whole bool
		var percentiles []float64
		err := rows.Scan(&start, &whole, &t.Sessions, &t.Completed, &t.Failed, &t.WithErrors, &t.USD, &t.Unpriced,
			&t.InputTokens, &t.OutputTokens, &t.DurationMS, &percentiles)
		if err != nil {
			return err
		}
		t.P50DurationMS, t.P95DurationMS = percentiles[0], percentiles[1]
		if whole {
			totals.Totals = t
		} else {
			totals.Points = append(totals.Points, apitypes.TotalsPoint{Time: apitypes.Time(start), Totals: t})
		}
		return nil
	})
	return totals, err
}
