package problems

import (
	"cmp"
	"context"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// TrendQuery says how to group runs, and which of their findings to count.
type TrendQuery struct {
	By       string `query:"by" enum:"area,agent,build" default:"area" doc:"An area has the runs in which it was checked, and an agent those in which it took part. Each counts only its own findings."`
	Interval string `query:"interval" enum:"hour,day,week" default:"day" doc:"In UTC. Weeks start on Monday."`
	Problem  string `query:"problem" maxLength:"200" doc:"Count only this problem, in the runs that could have shown it."`
}

var (
	// groupings give a run's keys, and the condition for a finding to count under one.
	groupings = map[string][2]string{
		"area":  {findings.CheckedAreasSQL, "area = key"},
		"agent": {"agents", "agent = key"},
		"build": {"[build]", "true"},
	}
	intervals = map[string]string{"hour": "toStartOfHour", "day": "toStartOfDay", "week": "toMonday"}
)

// Trends gives builds from the newest, and areas or agents from the one with the most findings.
func (t Tracker) Trends(
	ctx context.Context,
	q TrendQuery,
	filter findings.RunFilter,
) (trends []apitypes.Trend, err error) {
	grouping := groupings[q.By]
	found := store.Where("arrayCount((area, agent) -> " + grouping[1] + ", findings.area, findings.agent)")
	runs := findings.Runs(t.Workspace, filter)
	if q.Problem != "" {
		named, err := t.find(ctx, Ref{ID: q.Problem})
		if err != nil {
			return nil, err
		}
		p := named[0]
		arrays := findings.Occurred("area", "agent", "fingerprint")
		found = store.Where("arrayCount((area, agent, fingerprint) -> "+grouping[1]+" AND fingerprint = ?, "+arrays+")",
			p.fingerprint)
		services := page.Map(named, func(p *tracked) string { return p.service })
		applied := findings.RuleApplied(p.rule, p.Area)
		runs = store.All(runs, store.Where(`has(?, service) AND (has(`+findings.Occurred("fingerprint")+`, ?)
			OR ending != 'unknown' AND NOT crashed AND (? OR hasAny(agents, ?)) AND `+applied.SQL+`)`,
			append([]any{services, p.fingerprint, len(p.involved) == 0, page.NotNil(p.involved)}, applied.Args...)...))
	}
	outcome, err := t.outcome(ctx)
	if err != nil {
		return nil, err
	}
	debut := map[string]int64{}
	query := `SELECT key, time, toBool(grouping(time)) AS whole, min(started), toInt64(count()),
			toInt64(countIf(found > 0)), toInt64(sum(found)), toInt64(countIf(ending = 'failed')),
			round(avg(nullIf(scored, -1)), 1), round(avg(input_tokens))
		FROM (SELECT toString(arrayJoin(` + grouping[0] + `)) AS key, ` + found.SQL + ` AS found,
				toDateTime(` + intervals[q.Interval] + `(toDateTime(intDiv(started, 1000000000), 'UTC')), 'UTC') AS time,
				started, ` + outcome.SQL + ` AS ending, ` + findings.ScoreSQL + ` AS scored, input_tokens
			FROM records WHERE ` + runs.SQL + `)
		GROUP BY GROUPING SETS ((key), (key, time)) ORDER BY key, whole DESC, time`
	err = t.Store.Each(ctx, query, slices.Concat(found.Args, outcome.Args, runs.Args), func(rows driver.Rows) error {
		var key string
		var whole bool
		var first int64
		var at apitypes.TrendPoint
		if err := rows.Scan(
			&key,
			&at.Time,
			&whole,
			&first,
			&at.Runs,
			&at.Affected,
			&at.Findings,
			&at.Failed,
			&at.Score,
			&at.InputTokens,
		); err != nil {
			return err
		}
		if whole {
			debut[key], trends = first, append(trends, apitypes.Trend{Key: key, TrendFigures: at.TrendFigures})
		} else {
			trends[len(trends)-1].Points = append(trends[len(trends)-1].Points, at)
		}
		return nil
	})
	slices.SortStableFunc(trends, func(a, b apitypes.Trend) int {
		if q.By == "build" {
			return cmp.Compare(debut[b.Key], debut[a.Key])
		}
		return cmp.Compare(b.Findings, a.Findings)
	})
	return trends, err
}
