package problems

import (
	"context"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
)

// Mark notes what someone says of the problems that ref names, and gives the most pressing as it then stands.
// The caller has masked the note.
func (t Tracker) Mark(ctx context.Context, ref Ref, mark apitypes.NewMark, author string) (apitypes.Problem, error) {
	named, err := t.find(ctx, ref)
	if err != nil {
		return apitypes.Problem{}, err
	}
	now := time.Now().UnixNano()
	err = t.Store.InsertRows(
		ctx,
		"problem_marks (workspace, fingerprint, service, marked, status, build, note, author)",
		page.Map(named, func(p *tracked) []any {
			return []any{
				t.Workspace,
				p.fingerprint,
				p.service,
				now,
				string(mark.Status),
				mark.Build,
				mark.Note,
				author,
			}
		})...)
	if err != nil {
		return apitypes.Problem{}, err
	}
	named, err = t.find(ctx, ref)
	if err != nil {
		return apitypes.Problem{}, err
	}
	return named[0].Problem, nil
}

// A sharedMark is one with the services of which it was said.
type sharedMark struct {
	apitypes.Mark
	services []string
}

// marks has those of each fingerprint, the earliest first.
type marks map[string][]sharedMark

// of gives one problem's. A mark of release 1 for which the upgrade found no service holds for any.
func (all marks) of(k key) (own []apitypes.Mark) {
	for _, m := range all[k.fingerprint] {
		if slices.Contains(m.services, k.service) || slices.Equal(m.services, []string{""}) {
			own = append(own, m.Mark)
		}
	}
	return own
}

// marks reads those of one fingerprint, or with an empty one all.
func (t Tracker) marks(ctx context.Context, fingerprint string) (marks, error) {
	const query = `SELECT fingerprint, marked, status, build, note, author, groupUniqArray(service) FROM problem_marks
		WHERE workspace = ? AND ? IN ('', fingerprint) GROUP BY ALL ORDER BY marked`
	all := marks{}
	return all, t.Store.Each(ctx, query, []any{t.Workspace, fingerprint}, func(rows driver.Rows) error {
		var m sharedMark
		var fingerprint string
		var marked int64
		err := rows.Scan(&fingerprint, &marked, (*string)(&m.Status), &m.Build, &m.Note, &m.Author, &m.services)
		m.Time = apitypes.Time(marked)
		all[fingerprint] = append(all[fingerprint], m)
		return err
	})
}
