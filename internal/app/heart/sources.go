package heart

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/client/tools"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/engine/tombstone"
)

// tieToSources ties a talk to what it began to read at some time, so that it is deleted with any of that.
// Call it before a copy is stored anywhere.
func (l TalkLog) tieToSources(ctx context.Context, id string, read time.Time, quoted tools.Quoted) error {
	sessions := slices.Clone(quoted.Sessions)
	if len(sessions) > 0 {
		named, err := l.Names.Lookup(ctx, l.Workspace, sessions...)
		if err != nil {
			return err
		}
		for _, entry := range named {
			sessions = append(sessions, entry.ID)
		}
	}
	if len(quoted.Records) > 0 {
		analysed, err := store.Column[string](ctx, l.Store,
			"SELECT DISTINCT session FROM records WHERE workspace = ? AND id IN ?", l.Workspace, quoted.Records)
		if err != nil {
			return err
		}
		sessions = append(sessions, analysed...)
	}
	// A placeholder session has the id of its trace.
	traces := page.Map(slices.Concat(quoted.Traces, sessions), strings.ToLower)
	keys := slices.Concat(page.Map(sessions, tombstone.SessionKey), page.Map(traces, store.UnitKey),
		page.Map(quoted.Records, tombstone.RecordKey))
	return l.Store.InsertRows(ctx, "talk_sources (workspace, session, source, read)",
		page.Map(keys, func(key uint64) []any { return []any{l.Workspace, id, key, read} })...)
}
