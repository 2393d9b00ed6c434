package session

import (
	"context"
	"fmt"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// FilterValues are what a workspace's sessions can be filtered by. Each list is sorted, and holds at most 1,000.
type FilterValues struct {
	Runtimes     []string            `json:"runtimes"`
	Services     []string            `json:"services"`
	Users        []string            `json:"users"`
	Environments []string            `json:"environments"`
	Builds       []string            `json:"builds"`
	Agents       []string            `json:"agents"`
	Tools        []string            `json:"tools"`
	Attributes   map[string][]string `json:"attributes"`
}

// FilterValues reads the values for menus.
func (r *Reader) FilterValues(ctx context.Context, workspace string) (v FilterValues, err error) {
	var lists []string
	for _, values := range []string{
		"groupUniqArray(1000)(runtime)", "groupUniqArray(1000)(service)", "groupUniqArray(1000)(user)",
		"groupUniqArray(1000)(environment)", "groupUniqArray(1000)(build)", "groupUniqArrayArray(1000)(agents)", "groupUniqArrayArray(1000)(tools)",
	} {
		lists = append(lists, fmt.Sprintf("arraySort(arrayFilter(value -> value != '', %s))", values))
	}
	err = r.Store.Each(ctx, "SELECT "+strings.Join(lists, ", ")+`, mapApply((key, values) -> (key, arraySort(values)), groupUniqArrayMap(1000)(attributes))
		FROM units FINAL WHERE workspace = ? AND active`, []any{workspace}, func(rows driver.Rows) error {
		return rows.Scan(&v.Runtimes, &v.Services, &v.Users, &v.Environments, &v.Builds, &v.Agents, &v.Tools, &v.Attributes)
	})
	return v, err
}
