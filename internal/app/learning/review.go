package learning

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/scores"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// rankedAtMost is how many of the latest sessions are ranked for a review.
const rankedAtMost = 10_000

// ReviewFilter selects sessions for a review. A zero field does not narrow.
type ReviewFilter struct {
	Service string
	// Among is from sessions.Reader.Keys, or zero.
	Among store.Condition
	// Within keeps to those that were last heard of within this time.
	Within time.Duration
	// RecordedFor keeps to those that have had a record of all their events for this long.
	RecordedFor time.Duration
	Except      []string
	// Random takes any, in place of those most worth it.
	Random bool
}

// WorthReview gives the sessions that no reviewer has read as they are now, the likeliest to have failed first.
// It leaves out those that really passed, and those whose record shows that they have no text to read.
func (l *Learner) WorthReview(
	ctx context.Context, workspace string, filter ReviewFilter, limit int,
) (found []apitypes.ReviewCandidate, err error) {
	selected := []store.Condition{store.Where(`workspace = ? AND ? IN ('', service) AND NOT suite_run
		AND (? OR received > now64(3) - toIntervalMillisecond(?))`,
		workspace, filter.Service, filter.Within == 0, filter.Within.Milliseconds())}
	if filter.Among.SQL != "" {
		selected = append(selected, store.Format("session_key IN (%s)", filter.Among))
	}
	recent := store.Format(`session_key IN (SELECT session_key FROM units WHERE %s
		GROUP BY session_key ORDER BY max(received) DESC, session_key %s)`,
		store.All(selected...), store.Where("LIMIT ?", rankedAtMost))
	runs, err := l.runs(ctx, workspace, recent)
	if err != nil {
		return nil, err
	}
	outcomes, err := scores.Table{Store: l.store, Workspace: workspace}.Outcomes(ctx)
	if err != nil {
		return nil, err
	}
	records := store.Format(`SELECT xxh3(session) AS session_key, session_events AS size, true AS recorded,
			min(created) AS since, max(prompt_version != '') AS reviewed,
			max(hasAny(checked, ['hallucination', 'context_loss'])) AS readable,
			max(hasAny(findings.severity, ['medium', 'high'])) AS suspect
		FROM records WHERE %s AND trace_id = '' AND %s GROUP BY session_key, size`,
		store.Where("workspace = ?", workspace), recent)
	wanted := store.Where(`? IN ('', own_service) AND NOT has(?, r.session_key)
		AND (? OR recorded AND since <= now64(3) - toIntervalMillisecond(?))`, filter.Service,
		page.Map(filter.Except, store.SessionKey), filter.RecordedFor == 0, filter.RecordedFor.Milliseconds())
	// Without a risk, a finding makes a run as likely as not to have failed, and longer runs fail more often.
	order := store.Where(`greatest(multiIf(judged, toFloat64(value), suspect, 0.5, 0.2),
		if(real_outcome = 'failed', 0.5, 0)) DESC, r.size DESC, id LIMIT ?`, limit)
	if filter.Random {
		order = store.Where("rand() LIMIT ?", limit)
	}
	query := store.Format(`SELECT id, toString(own_service), judged, value, flagged,
			multiIf(real_outcome = 'failed', 'failed', judged, 'risk', suspect, 'findings', 'length')
		FROM (%s) AS r
		LEFT JOIN (%s) AS a ON a.session_key = r.session_key AND a.size = r.size
		LEFT JOIN (SELECT session_key, true AS judged, value, flagged %s AND %s) AS k ON k.session_key = r.session_key
		LEFT JOIN (%s) AS o ON o.session_key = r.session_key
		WHERE NOT reviewed AND (readable OR NOT recorded) AND real_outcome != 'completed' AND %s ORDER BY %s`,
		runs, records, current(workspace), recent, outcomes, wanted, order)
	err = l.store.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error {
		var c apitypes.ReviewCandidate
		var judged bool
		var risk apitypes.Risk
		err := rows.Scan(&c.SessionID, &c.Service, &judged, &risk.Value, &risk.Flagged, &c.Reason)
		if judged {
			c.Risk = &risk
		}
		found = append(found, c)
		return err
	})
	return found, err
}
