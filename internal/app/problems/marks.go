package problems

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/telemetry/mask"
)

// Mark notes what someone says of a problem, and gives the problem as it then stands.
func (t Tracker) Mark(ctx context.Context, id string, mark apitypes.NewMark, author string) (apitypes.Problem, error) {
	if _, err := t.Get(ctx, id); err != nil {
		return apitypes.Problem{}, err
	}
	masker, _ := mask.New(mask.Config{}) // only patterns can be wrong
	note, _ := masker.Mask("", []byte(mark.Note))
	err := t.Store.InsertRows(ctx, "problem_marks (workspace, fingerprint, marked, status, build, note, author)",
		[]any{t.Workspace, id, time.Now().UnixNano(), string(mark.Status), mark.Build, string(note), author})
	if err != nil {
		return apitypes.Problem{}, err
	}
	return t.Get(ctx, id)
}

// marks gives the latest few of one problem, or with an empty id of each, the latest first.
func (t Tracker) marks(ctx context.Context, id string, few int) (map[string][]apitypes.Mark, error) {
	marks := map[string][]apitypes.Mark{}
	return marks, t.Store.Each(ctx, `SELECT fingerprint, marked, status, build, note, author FROM problem_marks FINAL
		WHERE workspace = ? AND (? = '' OR fingerprint = ?) ORDER BY marked DESC LIMIT ? BY fingerprint`, []any{t.Workspace, id, id, few}, func(rows driver.Rows) error {
		var m apitypes.Mark
		var id string
		var marked int64
		err := rows.Scan(&id, &marked, (*string)(&m.Status), &m.Build, &m.Note, &m.Author)
		m.Time = apitypes.Time(marked)
		marks[id] = append(marks[id], m)
		return err
	})
}
