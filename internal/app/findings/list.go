package findings

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// Filter selects records. A zero field does not narrow.
type Filter struct {
	// Session is an id or a readable name.
	Session string
	// From and To bound the time at which the record was made. To is exclusive.
	From, To time.Time
	apitypes.Provenance
	// Among is from sessions.Reader.Keys, or zero.
	Among store.Condition
	// One finding must meet all of Area, Severity (at least) and Fingerprint. If one of them is given, it must
	// also be about Agent; otherwise Agent need only have taken part.
	Area               record.Area
	Severity           record.Severity
	Fingerprint, Agent string
	// Latest keeps to each session's latest record of the whole session.
	Latest bool
}

func (f Filter) conditions(workspace string) []store.Condition {
	all := append(sessions.RecordConditions(workspace, f.Provenance, f.Among), store.Where("workspace = ?", workspace))
	if f.Session == "" {
		all = append(all, sessions.NoSuiteRuns(f.Provenance))
	}
	if !f.From.IsZero() {
		all = append(all, store.Where("toUnixTimestamp64Micro(created) >= ?", f.From.UnixMicro()))
	}
	if !f.To.IsZero() {
		all = append(all, store.Where("toUnixTimestamp64Micro(created) < ?", f.To.UnixMicro()))
	}
	if f.Latest {
		all = append(all, store.Where("trace_id = '' AND (run_key, run_rank) IN (SELECT run_key, max(run_rank) FROM "+
			"records WHERE workspace = ? GROUP BY run_key)", workspace))
	}
	if f.Area != "" || f.Severity != "" || f.Fingerprint != "" {
		arrays := "findings.area, findings.severity, findings.fingerprint, findings.agent"
		if f.Fingerprint != "" { // which may occur as a consequence too
			arrays = Occurred("area", "severity", "fingerprint", "agent")
		}
		return append(all, store.Where(`arrayExists((area, severity, fingerprint, agent) -> ? IN ('', area)
			AND indexOf(['low', 'medium', 'high'], severity) >= ? AND ? IN ('', fingerprint) AND ? IN ('', agent),
			`+arrays+")", string(f.Area), f.Severity.Rank(), f.Fingerprint, f.Agent))
	}
	if f.Agent != "" {
		all = append(all, store.Where("has(agents, ?)", f.Agent))
	}
	return all
}

type position struct {
	Created int64  `json:"t"`
	ID      string `json:"r"`
}

// List gives a page of records, the newest first.
func (s *Service) List(
	ctx context.Context, workspace string, filter Filter, request page.Request,
) (list page.List[apitypes.RecordSummary], err error) {
	conditions := filter.conditions(workspace)
	if after, err := page.After[position](request); err != nil {
		return list, err
	} else if after != nil {
		conditions = append(conditions,
			store.Where("(toUnixTimestamp64Micro(created), id) < (?, ?)", after.Created, after.ID))
	}
	if filter.Session != "" {
		ids, err := s.idsOf(ctx, workspace, filter.Session)
		if err != nil {
			return list, err
		}
		conditions = append(conditions, store.Where("session IN ?", ids))
	}
	// FINAL would read every column of every record, so it waits until the page is known.
	var places []position
	var sessions []string
	where := store.All(conditions...)
	err = s.Store.Each(ctx,
		"SELECT toUnixTimestamp64Micro(created), id, session FROM records WHERE "+where.SQL+
			" ORDER BY created DESC, id DESC LIMIT ?",
		append(where.Args, request.Limit+1), func(rows driver.Rows) error {
			if len(places) == request.Limit {
				list.NextCursor = page.Cursor(places[len(places)-1])
				return nil
			}
			places, sessions = append(places, position{}), append(sessions, "")
			last := len(places) - 1
			return rows.Scan(&places[last].Created, &places[last].ID, &sessions[last])
		})
	list.Items = []apitypes.RecordSummary{}
	if err != nil || len(places) == 0 {
		return list, err
	}
	err = s.Store.Each(ctx, "SELECT "+summaryColumns+" FROM records FINAL PREWHERE workspace = ? AND session IN ? AND "+
		"id IN ? ORDER BY created DESC, id DESC",
		[]any{workspace, sessions, page.Map(places, func(p position) string { return p.ID })},
		func(rows driver.Rows) error {
			var r row
			err := rows.Scan(r.fields()...)
			// A record that was stored twice is listed in the place of the copy that counts.
			if slices.Contains(places, position{r.CreatedAt.UnixMicro(), r.ID}) {
				list.Items = append(list.Items, r.summary())
			}
			return err
		})
	if err != nil {
		return list, err
	}
	return list, s.joinOutcomes(ctx, workspace, list.Items)
}

// idsOf gives every id under which a session may have records. They may outlive its events.
func (s *Service) idsOf(ctx context.Context, workspace, idOrName string) ([]string, error) {
	w, err := s.Sessions.Find(ctx, workspace, idOrName)
	if err == nil {
		return append(w.Predecessors(), w.Session), nil
	} else if !errors.Is(err, sessions.ErrNotFound) {
		return nil, err
	}
	ids := []string{event.Clip(idOrName)}
	entries, err := s.Sessions.Names.Lookup(ctx, workspace, ids[0])
	if named, has := entries[ids[0]]; has {
		ids = append(ids, named.ID)
	}
	return ids, err
}

// Analyses tells, by their ids, of the sessions that have a record of the whole session.
func (s *Service) Analyses(
	ctx context.Context, workspace string, found []*sessions.Whole,
) (map[string]apitypes.Analysis, error) {
	owners, ids := map[string]*sessions.Whole{}, []string{}
	for _, w := range found {
		for _, id := range append(w.Predecessors(), w.Session) {
			owners[id], ids = w, append(ids, id)
		}
	}
	latest := map[string]apitypes.Analysis{}
	if len(ids) == 0 {
		return latest, nil
	}
	err := s.Store.Each(ctx, `SELECT session, id, created, session_events, `+ScoreSQL+`, outcome, findings.severity,
			toInt64(length(check_errors)) FROM records
		WHERE workspace = ? AND session IN ? AND trace_id = '' ORDER BY created DESC, id DESC LIMIT 1 BY session`, []any{workspace, ids},
		func(rows driver.Rows) error {
			var id string
			var score int8
			var severities []string
			a := apitypes.Analysis{State: apitypes.Analysed, Findings: new(apitypes.FindingCounts)}
			err := rows.Scan(&id, &a.RecordID, &a.CreatedAt, &a.Events, &score, &a.Outcome, &severities, &a.CheckErrors)
			if err != nil {
				return err
			}
			w := owners[id]
			a.Score = scoreOf(score)
			if a.Events != w.Events || id != w.Session {
				a.State = apitypes.Outdated
			}
			for _, severity := range severities {
				switch record.Severity(severity) {
				case record.High:
					a.Findings.High++
				case record.Medium:
					a.Findings.Medium++
				case record.Low:
					a.Findings.Low++
				}
			}
			if _, has := latest[w.Session]; !has {
				latest[w.Session] = a
			}
			return nil
		})
	return latest, err
}
