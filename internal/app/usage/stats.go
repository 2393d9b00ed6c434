package usage

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

// Agents gives the busiest first. The interval is a whole number of hours; days start at midnight UTC.
func (r Reader) Agents(
	ctx context.Context, scope Scope, interval time.Duration,
) (stats []apitypes.AgentStats, counted apitypes.CountedRange, err error) {
	err = r.read(ctx, scope, needOf(interval, "agent", "model"), func(from sources) (err error) {
		counted = from.counted
		stats, err = r.agents(ctx, from, interval)
		return err
	})
	return stats, counted, err
}

func needOf(interval time.Duration, kinds ...string) need {
	if interval%(24*time.Hour) == 0 {
		return need{kinds, []string{"agent", "day"}}
	}
	return need{kinds, []string{"agent", "hour"}}
}

func (r Reader) agents(ctx context.Context, from sources, interval time.Duration) ([]apitypes.AgentStats, error) {
	const columns = "uses.service, uses.agent, uses.kind = 'model', " + intervalKey + ", " + modelKeys + ", " +
		modelSums + ", " + latencySum
	type point struct {
		agent resolve.Agent
		start int64
	}
	agents, uses := map[resolve.Agent]*sums{}, modelUses[point]{}
	err := r.each(ctx, from, store.Where(columns, int64(interval.Seconds())), func(rows driver.Rows) error {
		var use resolve.ModelUse
		var isModel bool
		var start int64
		var latency map[uint16]int64
		keys := []any{&use.Agent.Service, &use.Agent.Name, &isModel, &start}
		if err := rows.Scan(slices.Concat(keys, modelFields(&use), []any{&latency})...); err != nil {
			return err
		}
		if isModel {
			uses.add(point{use.Agent, start}, &use)
			return nil
		}
		for _, sum := range sumsOf(agents, use.Agent, start) {
			sum.add(use.Count, use.Failures, latency)
		}
		return nil
	})
	for key, use := range uses {
		for _, sum := range sumsOf(agents, key.group.agent, key.group.start) {
			sum.bill.Add(r.Prices, use)
		}
	}
	var stats []apitypes.AgentStats
	for agent, l := range agents {
		stats = append(stats, apitypes.AgentStats{Agent: agent, Activity: l.total.activity(), Spend: l.total.bill.Spend(),
			Series: seriesOf(l, func(t time.Time, s *sum) apitypes.AgentPoint {
				return apitypes.AgentPoint{Time: t, Activity: s.activity(), Spend: s.bill.Spend()}
			})})
	}
	slices.SortFunc(stats, func(a, b apitypes.AgentStats) int {
		return cmp.Or(cmp.Compare(b.Calls, a.Calls), a.Compare(b.Agent))
	})
	return stats, err
}

// Tools is Agents for tools.
func (r Reader) Tools(
	ctx context.Context, scope Scope, interval time.Duration,
) (stats []apitypes.ToolStats, counted apitypes.CountedRange, err error) {
	err = r.read(ctx, scope, needOf(interval, "tool"), func(from sources) (err error) {
		counted = from.counted
		stats, err = r.tools(ctx, from, interval)
		return err
	})
	return stats, counted, err
}

func (r Reader) tools(ctx context.Context, from sources, interval time.Duration) ([]apitypes.ToolStats, error) {
	const columns = "uses.name, " + intervalKey + ", groupUniqArray(uses.agent), " +
		"sum(uses.count), sum(uses.failures), " + latencySum
	tools, callers := map[string]*sums{}, map[string][]string{}
	err := r.each(ctx, from, store.Where(columns, int64(interval.Seconds())), func(rows driver.Rows) error {
		var tool string
		var agents []string
		var start, calls, failures int64
		var latency map[uint16]int64
		if err := rows.Scan(&tool, &start, &agents, &calls, &failures, &latency); err != nil {
			return err
		}
		callers[tool] = append(callers[tool], agents...)
		for _, sum := range sumsOf(tools, tool, start) {
			sum.add(calls, failures, latency)
		}
		return nil
	})
	var stats []apitypes.ToolStats
	for tool, l := range tools {
		slices.Sort(callers[tool])
		stats = append(stats, apitypes.ToolStats{Name: tool, Agents: slices.Compact(callers[tool]),
			Activity: l.total.activity(), Series: seriesOf(l, func(t time.Time, s *sum) apitypes.ToolPoint {
				return apitypes.ToolPoint{Time: t, Activity: s.activity()}
			})})
	}
	slices.SortFunc(stats, func(a, b apitypes.ToolStats) int {
		return cmp.Or(cmp.Compare(b.Calls, a.Calls), cmp.Compare(a.Name, b.Name))
	})
	return stats, err
}

const (
	intervalKey = "uses.hour - uses.hour % ?"
	latencySum  = "sumMap(mapFromArrays(uses.latency_buckets, uses.latency_counts))"
)

// sums holds those of one agent or tool.
type sums struct {
	total   sum
	byStart map[int64]*sum
}

type sum struct {
	tally resolve.Tally
	bill  pricing.Bill
}

// sumsOf gives the sums that a row adds to: the total, and that of its interval.
func sumsOf[Key comparable](series map[Key]*sums, key Key, start int64) [2]*sum {
	if series[key] == nil {
		series[key] = &sums{byStart: map[int64]*sum{}}
	}
	l := series[key]
	if l.byStart[start] == nil {
		l.byStart[start] = new(sum)
	}
	return [2]*sum{&l.total, l.byStart[start]}
}

func seriesOf[Point any](l *sums, point func(time.Time, *sum) Point) []Point {
	return page.Map(slices.Sorted(maps.Keys(l.byStart)), func(start int64) Point {
		return point(time.Unix(start, 0).UTC(), l.byStart[start])
	})
}

func (s *sum) add(calls, failures int64, latency map[uint16]int64) {
	s.tally.Add(resolve.Tally{Count: calls, Failures: failures,
		Latency: page.Map(slices.Sorted(maps.Keys(latency)), func(bucket uint16) resolve.LatencyCount {
			return resolve.LatencyCount{Bucket: bucket, Count: latency[bucket]}
		})})
}

func (s *sum) activity() apitypes.Activity {
	t := s.tally
	percentile := func(percent float64) float64 {
		rank := int64(math.Ceil(float64(t.Count) * percent / 100))
		for _, l := range t.Latency {
			rank -= l.Count
			if rank <= 0 {
				return apitypes.Milliseconds(int64(resolve.BucketDuration(l.Bucket)))
			}
		}
		return 0
	}
	return apitypes.Activity{
		Calls: t.Count, Failures: t.Failures, FailureRate: float64(t.Failures) / float64(max(1, t.Count)),
		P50MS: percentile(50), P90MS: percentile(90), P95MS: percentile(95), P99MS: percentile(99),
	}
}
