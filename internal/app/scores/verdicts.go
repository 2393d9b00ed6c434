package scores

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// Verdicts tells, by id, whether the latest score of each of some sessions meets a condition. It leaves out a session
// whose score says nothing of that, or was received before a time.
func (t Table) Verdicts(
	ctx context.Context, found []*sessions.Whole, c Condition, since time.Time,
) (map[string]bool, error) {
	own, some, err := t.ofSessions(ctx, found, named(c.Name), store.Where("received >= ?", since.UnixNano()))
	if err != nil || !some {
		return nil, err
	}
	query := store.Format("SELECT session, toBool(assumeNotNull(%s AS met)) FROM (%s) WHERE met IS NOT NULL",
		c.verdict(t.HideText), latestOf(own))
	verdicts := map[string]bool{}
	return verdicts, t.Store.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error {
		var session string
		var met bool
		err := rows.Scan(&session, &met)
		verdicts[session] = met
		return err
	})
}
