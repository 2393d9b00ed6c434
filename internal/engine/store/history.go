package store

import "github.com/synapsee/synapsee/internal/run/resolve"

// HistorySessions is a query for the keys of the sessions that are imported history, to at least some degree.
func HistorySessions(workspace string, least resolve.History) Condition {
	return Where(`SELECT key FROM (
			SELECT argMax(session_key, revision) AS key, argMax(history, revision) AS degree FROM units
			WHERE workspace = ? AND active
				AND session_key IN (SELECT session_key FROM units WHERE workspace = ? AND history > 0)
			GROUP BY unit_key)
		GROUP BY key HAVING min(degree) >= ?`, workspace, workspace, int64(least))
}
