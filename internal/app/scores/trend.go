package scores

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// TrendQuery says which score to follow, and how to group its sessions.
type TrendQuery struct {
	Name     string `query:"name" required:"true" minLength:"1" maxLength:"200"`
	By       string `query:"by" enum:"build,service,environment" doc:"Without it there is one trend, of all sessions."`
	Interval string `query:"interval" enum:"hour,day,week" default:"day" doc:"In UTC. Weeks start on Monday."`
}

var intervals = map[string]string{"hour": "toStartOfHour", "day": "toStartOfDay", "week": "toMonday"}

// figuresSQL gives the fields of apitypes.ScoreFigures, over rows of latest.
const figuresSQL = `toInt64(count()), avgOrNullIf(number, kind != 'text'),
	mapFromArrays((arraySlice(arraySort(pair -> (-pair.2, pair.1), CAST(sumMapIf(map(text, toInt64(1)), kind = 'text'),
		'Array(Tuple(String, Int64))')), 1, 20) AS commonest).1, commonest.2)`

// Trends follows each session's latest value by when the session started, whether or not it is analysed.
// The group that first ran last comes first. Of the filter it takes the times, the provenance and the agent.
// among is from sessions.Reader.Keys, or zero.
func (t Table) Trends(
	ctx context.Context, q TrendQuery, f sessions.Filter, among store.Condition,
) (trends []apitypes.ScoreTrend, err error) {
	key := "''"
	if q.By != "" {
		key = "toString(argMinIf(" + q.By + ", started, " + q.By + " != ''))"
	}
	ofSomeUnit := append(sessions.UnitConditions(t.Workspace, f.Provenance, among), store.Where("active"))
	if f.Agent != "" {
		ofSomeUnit = append(ofSomeUnit, store.Where("has(agents, ?)", f.Agent))
	}
	var having []store.Condition
	for _, c := range ofSomeUnit {
		having = append(having, store.Format("max(%s)", c))
	}
	if !f.From.IsZero() {
		having = append(having, store.Where("first >= ?", f.From.UnixNano()))
	}
	if !f.To.IsZero() {
		having = append(having, store.Where("first < ?", f.To.UnixNano()))
	}
	query := store.Format(`SELECT grouped, at, toBool(grouping(at)) AS whole, min(first), `+figuresSQL+`
		FROM (SELECT session_key, `+key+` AS grouped, min(started) AS first,
				toDateTime(`+intervals[q.Interval]+`(toDateTime(intDiv(first, 1000000000), 'UTC')), 'UTC') AS at
			FROM units FINAL WHERE %s GROUP BY session_key HAVING %s) AS selected
		JOIN (SELECT * FROM (%s) WHERE %s) AS scored USING session_key
		GROUP BY GROUPING SETS ((grouped), (grouped, at)) ORDER BY grouped, whole DESC, at`,
		store.Where("workspace = ?", t.Workspace), store.All(having...), t.latest(named(q.Name)), t.visible())
	debut := map[string]int64{}
	err = t.Store.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error {
		var key string
		var at time.Time
		var whole bool
		var first int64
		var figures apitypes.ScoreFigures
		if err := rows.Scan(&key, &at, &whole, &first, &figures.Sessions, &figures.Mean, &figures.Texts); err != nil {
			return err
		}
		if whole {
			debut[key] = first
			trends = append(trends, apitypes.ScoreTrend{Key: key, ScoreFigures: figures})
			return nil
		}
		trend := &trends[len(trends)-1]
		trend.Points = append(trend.Points, apitypes.ScorePoint{Time: at, ScoreFigures: figures})
		return nil
	})
	slices.SortStableFunc(trends, func(a, b apitypes.ScoreTrend) int { return cmp.Compare(debut[b.Key], debut[a.Key]) })
	return trends, err
}
