package pipeline

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

// maxNoticed bounds the services that get notices.
const maxNoticed = 10

// readNotices says of each service what its sessions say of themselves. One run that names a session, or a latest one
// that names a build, shows that the matter is mended.
func (m *Monitor) readNotices(ctx context.Context, workspace string) ([]apitypes.Notice, error) {
	type service struct {
		resolve.Summary
		latestUnread uint64
	}
	var services []service
	err := m.Store.Each(ctx, `SELECT service, sum(unread) AS events_unread, argMaxIf(unit_key, received, unread > 0),
			toBool(countIf(active AND placeholder) > 0 AND countIf(active AND NOT placeholder AND session != '') = 0)
				AS unnamed,
			argMaxIf(if(build = '', toString(library_version), ''), received, active) AS library
		FROM units FINAL WHERE workspace = ? GROUP BY service HAVING events_unread > 0 OR unnamed OR library != ''
		ORDER BY events_unread DESC, service LIMIT ?`, []any{workspace, maxNoticed}, func(rows driver.Rows) error {
		var s service
		err := rows.Scan(&s.Service, &s.Unread.Events, &s.latestUnread, &s.Placeholder, &s.LibraryVersion)
		services = append(services, s)
		return err
	})
	if err != nil {
		return nil, err
	}
	all := []apitypes.Notice{}
	for _, s := range services {
		if s.Unread.Events > 0 {
			units, err := m.Store.Summaries(ctx, workspace, []uint64{s.latestUnread})
			if err != nil {
				return nil, err
			}
			events := s.Unread.Events
			s.Unread = resolve.Unread{} // unless the unit is still there, and still has some
			if len(units) > 0 && units[0].Unread.Events > 0 {
				s.Session, s.Active, s.Unread = units[0].Session, units[0].Active, units[0].Unread
				s.Unread.Events = events
			}
		}
		notices, err := sessions.Notices(ctx, m.Store, workspace, &s.Summary)
		if err != nil {
			return nil, err
		}
		all = append(all, notices...)
	}
	return all, nil
}
