package totals

import (
	"context"

	"github.com/synapsee/synapsee/internal/engine/store"
)

// bothGrains gives each row twice, and periods is then what a table of totals starts with, after the workspace.
const (
	bothGrains = " ARRAY JOIN [false, true] AS daily "
	periods    = "batch, daily, first_hour - if(daily, positiveModulo(first_hour, 86400), 0), " +
		"last_hour - if(daily, positiveModulo(last_hour, 86400), 0)"
)

// usageSQL leaves out what suites have run. Only an attribute selects that, which the totals do not have.
const usageSQL = `INSERT INTO usage_totals SELECT %s, ` + periods + `, hour - if(daily, positiveModulo(hour, 86400), 0),
	if(personal, 'person', toString(kind)), if(personal, user, ''),
	if(personal, '', runtime), if(personal, '', service), if(personal, '', environment), if(personal, '', build),
	if(personal, '', agent_service), if(personal, '', agent), name, detail, rate,
	fresh + cache_read + cache_write + output + reasoning > 0,
	sum(count), sum(failures), sum(fresh), sum(cache_read), sum(cache_write), sum(output), sum(reasoning),
	sum(cost_nano_usd), sum(cache_write_hour), sum(audio_fresh), sum(audio_cache_read), sum(audio_output),
	sumMap(latency_buckets, latency_counts)
	FROM (SELECT unit_key, user, runtime, service, environment, build, uses.service AS agent_service, uses.kind AS kind,
			uses.agent AS agent, uses.name AS name, uses.detail AS detail, uses.rate AS rate, uses.hour AS hour,
			uses.count AS count, uses.failures AS failures, uses.fresh AS fresh, uses.cache_read AS cache_read,
			uses.cache_write AS cache_write, uses.output AS output, uses.reasoning AS reasoning,
			uses.cost_nano_usd AS cost_nano_usd, uses.cache_write_hour AS cache_write_hour,
			uses.audio_fresh AS audio_fresh, uses.audio_cache_read AS audio_cache_read, uses.audio_output AS audio_output,
			uses.latency_buckets AS latency_buckets, uses.latency_counts AS latency_counts
		FROM units FINAL ARRAY JOIN uses PREWHERE %s AND %s WHERE uses.kind != 'claim' AND NOT suite_run) AS c %s
	ARRAY JOIN if(kind = 'model', [false, true], [false]) AS personal` + bothGrains + "GROUP BY ALL"

// build adds up some batches, whose units are listed already. A unit that changes meanwhile makes its batch stale.
func build(ctx context.Context, s *store.Store, v view, ids []uint64) error {
	listed := store.Format("FROM total_units WHERE %s AND %s", v.own(), among(ids))
	calls := Calls{
		Workspace: v.workspace,
		Units:     store.Format("unit_key IN (SELECT unit_key %s)", listed),
		Within:    store.Where("true"),
		batches:   store.Format("JOIN (SELECT unit_key, "+batchColumns+" %s) AS b ON b.unit_key = c.unit_key", listed),
	}
	workspace := store.Where("?", v.workspace)
	for _, insert := range []store.Condition{
		store.Format(usageSQL, workspace, v.own(), calls.Units, calls.batches),
		store.Format("INSERT INTO network_totals SELECT %s, "+periods+", step, runtime, service, agent, name, to_service, "+
			"sum(count), sum(failures) FROM (%s)"+bothGrains+"GROUP BY ALL", workspace, calls.Steps()),
		store.Format("INSERT INTO composition_totals SELECT %s, "+periods+", composition, members, runs, sum(count) "+
			"FROM (%s)"+bothGrains+"GROUP BY ALL", workspace, calls.Compositions()),
	} {
		if err := write(ctx, s, insert); err != nil {
			return err
		}
	}
	return nil
}

// write takes one core, since nobody waits for it.
func write(ctx context.Context, s *store.Store, insert store.Condition) error {
	return s.Conn().Exec(ctx, insert.SQL+" SETTINGS max_threads = 1", insert.Args...)
}
