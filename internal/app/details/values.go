package details

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/parsers/attributes"
)

// A list of all keys is for a menu. It is taken from the latest units and from a sample of all.
const latestUnits, sampledUnits, listedKeys, listedValues, valuesOfOne = 100, 20_000, 200, 100, 1000

// Values gives the commonest keys with some values of each, in no order. With a key it gives more, of that one alone.
func Values(ctx context.Context, s *store.Store, workspace, key string) (map[string][]string, error) {
	query := store.Where(`SELECT toString(key), groupUniqArray(?)(toString(value))
		FROM ((SELECT attributes FROM unit_details WHERE workspace = ? LIMIT ?)
			UNION ALL SELECT attributes FROM unit_details FINAL PREWHERE workspace = ? AND unit_key IN (
				SELECT unit_key FROM unit_details WHERE workspace = ? ORDER BY written DESC LIMIT ?))
		ARRAY JOIN mapKeys(attributes) AS key, mapValues(attributes) AS value
		GROUP BY key ORDER BY count() DESC, key LIMIT ?`,
		listedValues, workspace, sampledUnits, workspace, workspace, latestUnits, listedKeys)
	if key != "" {
		query = store.Where(`SELECT ?, groupUniqArray(?)(toString(attributes[?]) AS value) FROM unit_details FINAL
			WHERE workspace = ? AND value != '' HAVING count() > 0`, key, valuesOfOne, attributes.Name(key), workspace)
	}
	values := map[string][]string{}
	err := s.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error {
		var key string
		var some []string
		err := rows.Scan(&key, &some)
		values[key] = some
		return err
	})
	return values, err
}
