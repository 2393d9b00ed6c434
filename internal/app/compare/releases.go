package compare

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// Releases gives each service's newest build among the runs that a filter selects, with the build before it.
// The earlier one need not have run within the filter's times, nor be its build. The newest release comes first.
func (c Comparer) Releases(ctx context.Context, filter findings.RunFilter) ([]apitypes.Release, error) {
	anyTime := findings.RunFilter{Provenance: filter.Provenance, Among: filter.Among, Agent: filter.Agent}
	anyTime.Build = ""
	query := store.Format(`SELECT service, build, min(started) AS debut, toBool(max(%s)) FROM records
		WHERE %s AND build != '' GROUP BY service, build ORDER BY debut, build`,
		filter.Condition(c.Workspace), findings.Runs(c.Workspace, anyTime))
	previous, newest := map[string]string{}, map[string]apitypes.Release{}
	err := c.Store.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error {
		var r apitypes.Release
		var debut int64
		var selected bool
		err := rows.Scan(&r.Service, &r.Build, &debut, &selected)
		r.Previous, r.FirstSeen = previous[r.Service], apitypes.Time(debut)
		previous[r.Service] = r.Build
		if selected && r.Previous != "" {
			newest[r.Service] = r
		}
		return err
	})
	return slices.SortedFunc(maps.Values(newest), func(a, b apitypes.Release) int {
		return cmp.Or(b.FirstSeen.Compare(a.FirstSeen), cmp.Compare(a.Service, b.Service))
	}), err
}
