package usage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

// ErrGrouping says that a report cannot be grouped as asked.
var ErrGrouping = errors.New("cannot group so")

const maxGroups = 100_000

var groupings = map[string]string{
	"person": "user", "user": "user", "agent": "uses.agent", "model": "uses.name", "service": "uses.service",
	"runtime": "runtime", "environment": "environment", "build": "build", "session": "session",
	"team": "", // see teamKeys
	"day":  "toString(toDate32(toDateTime64(uses.hour, 0, 'UTC')))",
	"hour": "formatDateTime(toDateTime64(uses.hour, 0, 'UTC'), '%FT%TZ')",
}

// teamKeys are the attributes that name a team, the best first.
var teamKeys = []string{"team", "team.name", "team.id"}

// AttributesOf gives the keys of the attributes that some groupings name.
func AttributesOf(groupBy []string) (keys []string) {
	for _, name := range groupBy {
		key, isAttribute := strings.CutPrefix(name, "attribute:")
		if isAttribute && key != "" {
			keys = append(keys, key)
		}
		if name == "team" {
			keys = append(keys, teamKeys...)
		}
	}
	return keys
}

func groupingOf(name string) (store.Condition, error) {
	if key, is := strings.CutPrefix(name, "attribute:"); is && key != "" {
		return sessions.Attribute(key), nil
	}
	if name == "team" {
		return store.Format("coalesce(nullIf(%s, ''), nullIf(%s, ''), %s)", page.Map(teamKeys, sessions.Attribute)...), nil
	}
	if groupings[name] == "" {
		return store.Condition{},
			fmt.Errorf("%w: %.100q is not one of %s, or attribute:KEY", ErrGrouping, name,
				strings.Join(slices.Sorted(maps.Keys(groupings)), ", "))
	}
	return store.Where(groupings[name]), nil
}

// Report adds up the scope's model calls.
func (r Reader) Report(ctx context.Context, scope Scope, groupBy []string) (apitypes.UsageReport, error) {
	// An agent is a name within a service, so that is one more key.
	names, agentAt := groupBy, slices.Index(groupBy, "agent")
	if agentAt >= 0 && !slices.Contains(groupBy, "service") {
		names = append(slices.Clip(names), "service")
	}
	scope.grouped = AttributesOf(groupBy)
	var selected store.Condition
	for i, name := range names {
		grouping, err := groupingOf(name)
		if err != nil {
			return apitypes.UsageReport{}, err
		}
		selected.SQL += fmt.Sprintf("%s AS key%d, ", grouping.SQL, i)
		selected.Args = append(selected.Args, grouping.Args...)
	}
	selected.SQL += modelKeys + ", " + modelSums
	var report apitypes.UsageReport
	err := r.read(ctx, scope, need{[]string{"model"}, names}, func(from sources) error {
		groups, total, err := r.groups(ctx, from, selected, len(names))
		rows := rowsOf(groups, len(groupBy), agentAt)
		report = apitypes.UsageReport{CountedRange: from.counted, GroupBy: groupBy, Rows: rows, Total: total.Spend()}
		return err
	})
	return report, err
}

// groups reads rows that start with so many keys.
func (r Reader) groups(
	ctx context.Context, from sources, selected store.Condition, keys int,
) (all []*group, total pricing.Bill, err error) {
	groups, uses := map[string]*group{}, modelUses[*group]{}
	err = r.each(ctx, from, selected, func(rows driver.Rows) error {
		values, fields := make([]string, keys), []any(nil)
		for i := range values {
			fields = append(fields, &values[i])
		}
		var use resolve.ModelUse
		if err := rows.Scan(append(fields, modelFields(&use)...)...); err != nil {
			return err
		}
		key := fmt.Sprintf("%q", values)
		if groups[key] == nil {
			groups[key] = &group{values: values}
		}
		if len(groups) > maxGroups {
			return fmt.Errorf("%w: that makes over %d groups; choose fewer groupings or a shorter time", ErrGrouping,
				maxGroups)
		}
		uses.add(groups[key], &use)
		return nil
	})
	for key, use := range uses {
		key.group.bill.Add(r.Prices, use)
		total.Add(r.Prices, use)
	}
	return slices.Collect(maps.Values(groups)), total, err
}

type group struct {
	values []string
	bill   pricing.Bill
}

// rowsOf takes groups with so many values that were asked for. One more is the service of the agent at a position.
func rowsOf(groups []*group, asked, agentAt int) []apitypes.UsageRow {
	var agents []resolve.Agent
	for _, g := range groups {
		if len(g.values) > asked {
			agents = append(agents, resolve.Agent{Name: g.values[agentAt], Service: g.values[asked]})
		}
	}
	namesakes, rows := apitypes.Namesakes(agents), []apitypes.UsageRow{}
	for _, g := range groups {
		row := apitypes.UsageRow{Group: g.values[:asked], Spend: g.bill.Spend()}
		if len(g.values) > asked && namesakes[g.values[agentAt]] {
			row.Service = g.values[asked]
		}
		rows = append(rows, row)
	}
	slices.SortFunc(rows, func(a, b apitypes.UsageRow) int {
		return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(b.InputTokens, a.InputTokens),
			slices.Compare(a.Group, b.Group), cmp.Compare(a.Service, b.Service))
	})
	return rows
}

func rank(r apitypes.UsageRow) float64 {
	if r.USD == nil {
		return -1
	}
	return *r.USD
}
