package alerts

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/scores"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

// scored is how far this process has come with a workspace's scores.
type scored struct {
	// state stands for the scores, and for the sessions that some may be waiting for.
	state string
	// due keeps the looking to a tenth of the time.
	due time.Time
	// done has the alerts' ids with the sessions that need no further look.
	done map[[2]string]bool
}

// scores reads the table rather than being told of new scores, since one may come before its session.
func (r *round) scores(ctx context.Context, alerts []Alert) error {
	if r.now.Before(r.scored.due) {
		return nil
	}
	state, err := store.Column[string](ctx, r.Store, `SELECT toString((
		(SELECT (count(), max(received)) FROM scores WHERE workspace = $1),
		(SELECT (count(), max(written)) FROM units WHERE workspace = $1)))`, r.workspace)
	if err != nil || state[0] == r.scored.state {
		return err
	}
	begun, done := time.Now(), map[[2]string]bool{}
	for _, a := range alerts {
		if err := r.checkScores(ctx, a, done); err != nil {
			return err
		}
	}
	r.scored = scored{state: state[0], due: r.now.Add(10 * time.Since(begun)), done: done}
	return nil
}

func (r *round) checkScores(ctx context.Context, a Alert, done map[[2]string]bool) error {
	condition, err := scores.ParseCondition(a.Score)
	if err != nil {
		return err
	}
	values, err := scores.Table{Store: r.Store, Workspace: r.workspace}.ReceivedSince(ctx, condition, r.since(a))
	if err != nil {
		return err
	}
	maps.DeleteFunc(values, func(id string, _ any) bool {
		key := [2]string{a.ID, id}
		done[key] = r.scored.done[key]
		return done[key]
	})
	for ids := range slices.Chunk(slices.Collect(maps.Keys(values)), 1000) {
		loaded, err := r.loadSound(ctx, r.workspace, ids)
		if err != nil {
			return err
		}
		for _, w := range loaded {
			if len(w.Units) == 0 || !a.covers(w.Service) || w.History == resolve.AllHistory {
				continue
			}
			done[[2]string{a.ID, w.Session}] = true
			// A text is content, which no alert holds.
			data, value := apitypes.AlertEventData{SessionID: w.Session, Service: w.Service}, ""
			if _, isText := values[w.Session].(string); !isText {
				data.Value, _ = scores.Number(values[w.Session])
				value = fmt.Sprint(" of ", values[w.Session])
			}
			data.Text = fmt.Sprintf("The session %s of %s has a score%s that meets %s.", w.Session, w.Service, value, condition)
			r.found = append(r.found,
				a.delivery(r.now, "session.score", w.Units[0].Unit, "/sessions/"+url.PathEscape(w.Session), data))
		}
	}
	return nil
}
