package main

import (
	"context"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"strings"
	"time"

	"github.com/synapsee/synapsee/test/bench/ways"
	"github.com/synapsee/synapsee/test/load"
)

// subjectQueries draw at random from the whole store, behind the API's back so that it has nothing cached. Each column is a value of the subject.
var subjectQueries = []string{
	`SELECT session, if(empty(traces), unit, lower(hex(traces[1]))) AS trace, service, uses.agent[1] AS agent,
		formatDateTime(toDateTime(intDiv(ended, 1000000000) + 1), '%FT%TZ', 'UTC') AS after
	FROM synapsee.units FINAL WHERE active AND session IN (SELECT session FROM synapsee.records) AND (length(unit) = 32 OR notEmpty(traces))
		AND user < '8' AND cityHash64(session) % 8 > 1`,
	`SELECT uses.name[indexOf(uses.kind, 'tool')] AS tool FROM synapsee.units WHERE has(uses.kind, 'tool')`,
	`SELECT DISTINCT user FROM synapsee.units WHERE user != '' AND user < '8'`,
	`SELECT DISTINCT user AS doomed_user FROM synapsee.units WHERE user >= '8'`,
	`SELECT session AS recent_session FROM synapsee.units WHERE active AND started > toUnixTimestamp64Nano(now64(9) - INTERVAL 1 DAY)`,
	`SELECT id AS record, findings.fingerprint[1] AS problem, findings.area[1] AS area, findings.severity[1] AS severity,
		JSONExtractString(body, 'findings', 1, 'evidence', 1, 'trace_id') AS cited_trace, JSONExtractString(body, 'findings', 1, 'evidence', 1, 'span_id') AS cited_span
	FROM synapsee.records WHERE notEmpty(findings.area) AND user = ''`,
}

// subjects gives as many as there are rounds. Those of one salt are the same in each run.
func (s *system) subjects(ctx context.Context, rounds int, salt uint64, shared ways.Subject) ([]ways.Subject, error) {
	random := mathrand.New(mathrand.NewPCG(salt, 0))
	all := make([]ways.Subject, rounds)
	for i := range all {
		all[i] = ways.Subject{
			"common_word": load.Word(20 + random.IntN(130)), "rare_word": load.Word(5_000 + random.IntN(45_000)), "absent_word": fmt.Sprintf("zq%dx", random.Uint32()),
			"week_ago": time.Now().AddDate(0, 0, -7).UTC().Format(time.RFC3339), "new_talk": "heart-" + strings.ToLower(rand.Text()),
		}
		for name, value := range shared {
			all[i][name] = value
		}
	}
	// What is deleted shares nothing with what is read: users split at '8', and sessions by a bit of their hash.
	const doomed = "SELECT session AS %s FROM synapsee.units WHERE active AND user = '' AND session NOT IN (SELECT session FROM synapsee.records WHERE notEmpty(findings.area)) AND cityHash64(session) %% 8 = %d"
	queries := append([]string{fmt.Sprintf(doomed, "doomed_session", 0), fmt.Sprintf(doomed, "doomed_thread", 1)}, subjectQueries...)
	for _, query := range queries {
		if err := s.clickHouse.draw(ctx, query, salt, all); err != nil {
			return nil, fmt.Errorf("%s: %w", query, err)
		}
	}
	return all, nil
}

// draw adds the columns of one of a query's rows to each subject. Rows repeat if there are too few.
func (c *clickHouse) draw(ctx context.Context, query string, salt uint64, subjects []ways.Subject) error {
	rows, err := c.Query(ctx, fmt.Sprintf("SELECT * FROM (%s) ORDER BY cityHash64(*, %d) LIMIT %d", query, salt, len(subjects)))
	if err != nil {
		return err
	}
	defer rows.Close()
	var drawn [][]string
	for rows.Next() {
		values, fields := make([]string, len(rows.Columns())), []any(nil)
		for i := range values {
			fields = append(fields, &values[i])
		}
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		drawn = append(drawn, values)
	}
	if rows.Err() != nil || len(drawn) == 0 {
		return fmt.Errorf("%d rows: %w", len(drawn), rows.Err())
	}
	for i, subject := range subjects {
		for at, name := range rows.Columns() {
			subject[name] = drawn[i%len(drawn)][at]
		}
	}
	return nil
}
