package retention

import (
	"context"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// Preview counts what Expire would remove at a time, if a workspace kept events and records for so many days.
// 0 days remove nothing.
func Preview(
	ctx context.Context, s *store.Store, workspace string, eventDays, recordDays int, now time.Time,
) (expiry apitypes.Expiry, err error) {
	if eventDays > 0 {
		// A summary outlasts its events, but its facts do not.
		const idle = `SELECT toInt64(uniqExactIf(session_key, active AND session != '')), toInt64(sum(events))
			FROM units FINAL WHERE workspace = $1 AND events > 0 AND received < toDateTime($2)
			AND ` + store.SourceKeySQL + ` IN (SELECT unit_key FROM steps WHERE workspace = $1)`
		row := s.Conn().QueryRow(ctx, idle, workspace, daysBefore(now, eventDays).Unix())
		if err := row.Scan(&expiry.Sessions, &expiry.Events); err != nil {
			return expiry, err
		}
	}
	if recordDays > 0 {
		const old = `SELECT
			assumeNotNull((SELECT toInt64(uniqExact(id)) FROM records WHERE workspace = $1 AND created < toDateTime($2))),
			assumeNotNull((SELECT toInt64(count()) FROM scores FINAL WHERE workspace = $1 AND received < $3 AND NOT deleted))`
		before := daysBefore(now, recordDays)
		row := s.Conn().QueryRow(ctx, old, workspace, before.Unix(), before.UnixNano())
		err = row.Scan(&expiry.Records, &expiry.Scores)
	}
	return expiry, err
}
