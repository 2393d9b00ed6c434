package problems

import (
	"context"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/app/scores"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

// occurrences is a query with a row for each finding and consequence of each record, current or not.
func (t Tracker) occurrences(fingerprints store.Condition) store.Condition {
	current := findings.Runs(t.Workspace, findings.RunFilter{})
	selected := t.Among.Condition(t.Workspace)
	history := store.HistorySessions(t.Workspace, resolve.LateAdditions)
	joined := "arrayEnumerate(" + findings.Occurred("fingerprint") + ") AS place"
	for _, field := range []string{"fingerprint", "area", "severity", "agent", "title", "rule"} {
		joined += ", " + findings.Occurred(field) + " AS " + field
	}
	query := `SELECT id, run_key, service, build, environment, started, created, rules, prompt_version, agents,
			stake_usd, stake_tokens, stake_ms,
			fingerprint, area, severity, agent, title, rule, place <= length(findings.fingerprint) AS cause,
			(` + current.SQL + `) AS current, (` + selected.SQL + `) AS selected,
			run_key IN (` + history.SQL + `) AS is_history
		FROM records ARRAY JOIN ` + joined + " WHERE workspace = ? AND NOT suite_run AND " + fingerprints.SQL
	return store.Where(query,
		slices.Concat(current.Args, selected.Args, history.Args, []any{t.Workspace}, fingerprints.Args)...)
}

// A sighting is the records that have a problem, and are alike in build, severity and standing.
type sighting struct {
	build, severity string
	// current says that each is the record that stands for its session.
	current bool
	// cause says that the problem is a finding of its own in them, and no consequence.
	cause bool

	records int64
	// first and last are starts, in Unix nanoseconds.
	first, last int64
	// recorded is when the first was made. fromRelease1 says that release 1 made one, and so has told of it.
	recorded     time.Time
	fromRelease1 bool
	// history says that they are all of imported history, which is news to nobody.
	history bool

	title, area, agent, rule, recordID string
	// involved is its agent. If it is about a workflow, they are the agents within that.
	involved []string
	// monthly adds up the stakes of those that started in the last month.
	monthly record.Stake
	// selected adds up those that meet the tracker's filter.
	selected apitypes.Sightings
}

// A problem's cost is that of the month up to the start of the workspace's last analysed run, so that imported runs and
// a paused agent have one too. A run whose clock is ahead does not move that.
const (
	month   = 30 * 24 * time.Hour
	lastRun = `SELECT max(started) FROM records
		WHERE workspace = ? AND NOT suite_run AND started <= toUnixTimestamp64Nano(now64(9))`
)

// sightings gives those of one fingerprint, or with an empty one of all, the earliest first.
func (t Tracker) sightings(ctx context.Context, fingerprint string) (map[key][]sighting, error) {
	from := t.occurrences(store.Where("? IN ('', fingerprint)", fingerprint))
	query := `SELECT fingerprint, service, build, severity, toBool(current), toBool(cause), toInt64(count()),
			min(started) AS first, max(started), minIf(created, NOT is_history), toBool(min(is_history)),
			toBool(max(rules = '')),
			argMax(title, (started, created)), any(area), any(agent), any(rule), argMax(id, (started, created)),
			groupUniqArrayArray(100)(multiIf(agent = '', [], has(agents, agent), [agent], agents)),
			sumOrNullIf(stake_usd[fingerprint], recent AND mapContains(stake_usd, fingerprint)),
			sumIf(stake_tokens[fingerprint], recent), sumIf(stake_ms[fingerprint], recent),
			toInt64(countIf(selected)),
			sumOrNullIf(stake_usd[fingerprint], selected AND mapContains(stake_usd, fingerprint)),
			sumIf(stake_tokens[fingerprint], selected), sumIf(stake_ms[fingerprint], selected)
		FROM (SELECT *, started > (` + lastRun + `) - ? AS recent FROM (` + from.SQL + `))
		GROUP BY fingerprint, service, build, severity, current, cause ORDER BY first, build`
	args := append([]any{t.Workspace, month.Nanoseconds()}, from.Args...)
	found := map[key][]sighting{}
	return found, t.Store.Each(ctx, query, args, func(rows driver.Rows) error {
		var k key
		var s sighting
		err := rows.Scan(&k.fingerprint, &k.service, &s.build, &s.severity, &s.current, &s.cause, &s.records,
			&s.first, &s.last, &s.recorded, &s.history, &s.fromRelease1,
			&s.title, &s.area, &s.agent, &s.rule, &s.recordID,
			&s.involved, &s.monthly.CostUSD, &s.monthly.Tokens, &s.monthly.DurationMS,
			&s.selected.Sessions, &s.selected.Stake.CostUSD, &s.selected.Stake.Tokens, &s.selected.Stake.DurationMS)
		found[k] = append(found[k], s)
		return err
	})
}

// An origin is where a service ran.
type origin struct{ build, environment string }

// An affected is the runs of one origin that have a problem, and were held to the same rules.
type affected struct {
	origin
	coverage findings.Coverage
	// earlier counts those that started before the problem's first mark. The lists have the others.
	earlier int64
	// starts are sorted Unix nanoseconds. For each, recorded is when its session was first found to have the problem,
	// in Unix microseconds, and fromRelease1 whether it is no news: release 1 found it, or it is imported history.
	starts, recorded []int64
	fromRelease1     []bool
}

// affected gives those of some problems that have a mark.
func (t Tracker) affected(ctx context.Context, marked []*tracked) (map[key][]affected, error) {
	fingerprints := page.Map(marked, func(p *tracked) string { return p.fingerprint })
	keys := page.Map(marked, func(p *tracked) string { return p.fingerprint + p.service })
	firstMarks := page.Map(marked, func(p *tracked) int64 { return p.marks[0].Time.UnixNano() })
	from := t.occurrences(store.Where("has(?, fingerprint)", fingerprints))
	query := `SELECT fingerprint, service, now.1, now.2, now.3, now.4, any(its_area),
			toInt64(sumIf(sessions, NOT later)),
			(arraySort(groupArrayIf((now.5, recorded, told), later)) AS runs).1, runs.2, runs.3
		FROM (SELECT fingerprint, service, any(area) AS its_area, countIf(current) AS sessions,
				started >= transform(concat(fingerprint, service), ?, CAST(?, 'Array(Int64)'), toInt64(9e18)) AS later,
				anyIf((build, environment, rules, prompt_version, started), current) AS now,
				toUnixTimestamp64Micro(min(created)) AS recorded, toBool(max(rules = '' OR is_history)) AS told
			FROM (` + from.SQL + `)
			GROUP BY fingerprint, service, later, build, environment, if(later, run_key, 0),
				if(later, '', rules), if(later, '', prompt_version)
			HAVING sessions > 0)
		GROUP BY fingerprint, service, now.1, now.2, now.3, now.4`
	found := map[key][]affected{}
	return found, t.Store.Each(ctx, query, append([]any{keys, firstMarks}, from.Args...), func(rows driver.Rows) error {
		var k key
		var a affected
		var area string
		err := rows.Scan(&k.fingerprint, &k.service, &a.build, &a.environment, &a.coverage.Rules,
			&a.coverage.PromptVersion, &area, &a.earlier, &a.starts, &a.recorded, &a.fromRelease1)
		a.coverage.Checked = []string{area}
		found[k] = append(found[k], a)
		return err
	})
}

// before counts the runs that started before a fix.
func (a affected) before(f fix) int {
	first, _ := f.within(a.starts)
	return int(a.earlier) + first
}

// A cohort is the runs of one origin that were alike in what they could show.
type cohort struct {
	origin
	agents    []string
	coverage  findings.Coverage
	completed bool
	// starts are sorted Unix nanoseconds.
	starts []int64
}

// outcome is SQL for a record's outcome, which is the real one where that is known.
func (t Tracker) outcome(ctx context.Context) (store.Condition, error) {
	return scores.Table{Store: t.Store, Workspace: t.Workspace}.RecordOutcome(ctx)
}

// cohorts gives those of some services.
func (t Tracker) cohorts(ctx context.Context, services []string) (map[string][]cohort, error) {
	runs := store.All(findings.Runs(t.Workspace, findings.RunFilter{}), store.Where("has(?, service)", services))
	outcome, err := t.outcome(ctx)
	if err != nil {
		return nil, err
	}
	query := store.Format(`SELECT arraySort(groupArray(started)), service, build, environment, agents,
			toBool(%s = 'completed' AND NOT crashed), `+findings.CoverageColumns+`
		FROM records WHERE %s GROUP BY ALL`, outcome, runs)
	found := map[string][]cohort{}
	return found, t.Store.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error {
		var c cohort
		var service string
		fields := []any{&c.starts, &service, &c.build, &c.environment, &c.agents, &c.completed}
		err := rows.Scan(append(fields, c.coverage.Fields()...)...)
		found[service] = append(found[service], c)
		return err
	})
}
