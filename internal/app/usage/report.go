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
	"team": "coalesce(nullIf(attributes['team'], ''), nullIf(attributes['team.name'], ''), attributes['team.id'])",
	"day":  "toString(toDate32(toDateTime64(uses.hour, 0, 'UTC')))",
}

func groupingOf(name string) (store.Condition, error) {
	if key, is := strings.CutPrefix(name, "attribute:"); is && key != "" {
		return store.Where("attributes[?]", key), nil
	}
	if groupings[name] == "" {
		return store.Condition{}, fmt.Errorf("%w: %.100q is not one of %s, or attribute:KEY", ErrGrouping, name, strings.Join(slices.Sorted(maps.Keys(groupings)), ", "))
	}
	return store.Where(groupings[name]), nil
}

// Report adds up the scope's model calls.
func (r Reader) Report(ctx context.Context, scope Scope, groupBy []string) (apitypes.UsageReport, error) {
	var keys strings.Builder
	var args []any
	for i, name := range groupBy {
		grouping, err := groupingOf(name)
		if err != nil {
			return apitypes.UsageReport{}, err
		}
		fmt.Fprintf(&keys, "%s AS key%d, ", grouping.SQL, i)
		args = append(args, grouping.Args...)
	}
	type group struct {
		values []string
		bill   pricing.Bill
	}
	groups, uses := map[string]*group{}, scope.uses("model")
	var total pricing.Bill
	err := r.Store.Each(ctx, "SELECT "+keys.String()+modelKeys+", "+modelSums+uses.SQL+" GROUP BY ALL", append(args, uses.Args...), func(rows driver.Rows) error {
		values, fields := make([]string, len(groupBy)), []any(nil)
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
			return fmt.Errorf("%w: that makes over %d groups; choose fewer groupings or a shorter time", ErrGrouping, maxGroups)
		}
		groups[key].bill.Add(r.Prices, &use)
		total.Add(r.Prices, &use)
		return nil
	})
	scope = scope.wholeHours()
	report := apitypes.UsageReport{From: scope.From, To: scope.To, GroupBy: groupBy, Rows: []apitypes.UsageRow{}, Total: total.Spend()}
	for _, g := range groups {
		report.Rows = append(report.Rows, apitypes.UsageRow{Group: g.values, Spend: g.bill.Spend()})
	}
	slices.SortFunc(report.Rows, func(a, b apitypes.UsageRow) int {
		return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(b.InputTokens, a.InputTokens), slices.Compare(a.Group, b.Group))
	})
	return report, err
}

func rank(r apitypes.UsageRow) float64 {
	if r.USD == nil {
		return -1
	}
	return *r.USD
}
