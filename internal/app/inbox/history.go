package inbox

import (
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

// Imported history is archived until someone says otherwise. No mark is stored for that, so it never shows in the inbox
// for a moment, and a session that is resumed comes back by itself.

// archiveHistory adds the mark that a session of history stands under.
func archiveHistory(found map[string]marks, selected []*sessions.Whole) {
	at := slot{field: fieldArchived}
	for _, w := range selected {
		if _, decided := found[w.Session][at]; decided || w.History != resolve.AllHistory {
			continue
		}
		if found[w.Session] == nil {
			found[w.Session] = marks{}
		}
		found[w.Session][at] = markOn(w, fieldArchived, "", yes)
	}
}

// inState selects the sessions that are Open or Closed, given the ids of the closed statuses.
func inState(workspace, state string, closedStatuses []string) store.Condition {
	in := "IN"
	if state != Closed {
		in = "NOT IN"
	}
	return store.Format("session_key "+in+` (
			SELECT session_key FROM marks FINAL WHERE %s
			UNION ALL SELECT key FROM (%s) WHERE key NOT IN (SELECT session_key FROM marks WHERE %s))`,
		store.Where("workspace = ? AND field IN ? AND value != '' AND (field = ? OR value IN ?)",
			workspace, []string{fieldStatus, fieldArchived}, fieldArchived, closedStatuses),
		store.HistorySessions(workspace, resolve.AllHistory),
		store.Where("workspace = ? AND field = ?", workspace, fieldArchived))
}
