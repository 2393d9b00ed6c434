package sessions

import (
	"context"
	"fmt"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/parsers"
)

// FilterValues reads the values for menus. Of the attributes it has those that summaries keep.
func (r *Reader) FilterValues(ctx context.Context, workspace string) (v apitypes.FilterValues, err error) {
	var lists []string
	for _, values := range []string{
		"groupUniqArray(1000)(runtime)", "groupUniqArray(1000)(service)", "groupUniqArray(1000)(user)",
		"groupUniqArray(1000)(environment)", "groupUniqArray(1000)(build)", "groupUniqArrayArray(1000)(agents)",
		"groupUniqArrayArray(1000)(tools)", "groupUniqArrayArray(1000)(models)",
	} {
		lists = append(lists, fmt.Sprintf("arraySort(arrayFilter(value -> value != '', %s))", values))
	}
	args := []any{parsers.CaseAttribute, parsers.AttemptAttribute, workspace}
	err = r.Store.Each(ctx, "SELECT "+strings.Join(lists, ", ")+`, mapApply((key, values) -> (key, arraySort(values)),
			groupUniqArrayMap(1000)(mapFilter((key, value) -> key NOT IN (?, ?), attributes)))
		FROM units FINAL WHERE workspace = ? AND active`, args, func(rows driver.Rows) error {
		return rows.Scan(&v.Runtimes, &v.Services, &v.Users, &v.Environments, &v.Builds, &v.Agents, &v.Tools, &v.Models,
			&v.Attributes)
	})
	return v, err
}
