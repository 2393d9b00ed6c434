package problems

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/mask"
	"github.com/synapsee/synapsee/internal/session"
)

// NewMark is what someone says of a problem. Only runs can say that it is verified.
type NewMark struct {
	Status Status `json:"status" enum:"open,acknowledged,fixed,dismissed"`
	Build  string `json:"build,omitempty" maxLength:"500" doc:"With fixed: the build that has the fix. Needed only if that build had the problem too, as when its version does not change."`
	Note   string `json:"note,omitempty" maxLength:"16000"`
}

// Mark is a NewMark with who made it and when.
type Mark struct {
	NewMark
	Author string    `json:"author"`
	Time   time.Time `json:"time"`
}

// Mark notes what someone says of a problem, and gives the problem as it then stands.
func (t Tracker) Mark(ctx context.Context, id string, mark NewMark, author string) (Problem, error) {
	if _, err := t.Get(ctx, id); err != nil {
		return Problem{}, err
	}
	masker, _ := mask.New(mask.Config{}) // only patterns can be wrong
	note, _ := masker.Mask("", []byte(mark.Note))
	err := t.Store.InsertRows(ctx, "problem_marks (workspace, fingerprint, marked, status, build, note, author)",
		[]any{t.Workspace, id, time.Now().UnixNano(), string(mark.Status), mark.Build, string(note), author})
	if err != nil {
		return Problem{}, err
	}
	return t.Get(ctx, id)
}

// marks gives the latest few of one problem, or with an empty id of each, the latest first.
func (t Tracker) marks(ctx context.Context, id string, few int) (map[string][]Mark, error) {
	marks := map[string][]Mark{}
	return marks, t.Store.Each(ctx, `SELECT fingerprint, marked, status, build, note, author FROM problem_marks FINAL
		WHERE workspace = ? AND (? = '' OR fingerprint = ?) ORDER BY marked DESC LIMIT ? BY fingerprint`, []any{t.Workspace, id, id, few}, func(rows driver.Rows) error {
		var m Mark
		var id string
		var marked int64
		err := rows.Scan(&id, &marked, (*string)(&m.Status), &m.Build, &m.Note, &m.Author)
		m.Time = session.Time(marked)
		marks[id] = append(marks[id], m)
		return err
	})
}
