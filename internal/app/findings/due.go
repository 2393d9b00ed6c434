package findings

import (
	"context"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
)

// A session of more than smallSession events that has grown by less than half must be quiet longQuiet times as long.
// So all its analyses together cost about three of the last, and one more for each long pause.
const smallSession, longQuiet = 500, 20

// job is a session that is due.
type job struct {
	candidate
	whereabouts
}

// due leaves out the sessions of a workspace that are gone, that have a record of all their events, or that must wait longer.
func (w *Watcher) due(ctx context.Context, now time.Time, workspace string, candidates []candidate) (due []job, err error) {
	byID := make(map[string]candidate, len(candidates))
	for _, c := range candidates {
		byID[c.id] = c
	}
	found, err := w.Sessions.Load(ctx, workspace, page.Map(candidates, func(c candidate) string { return c.id })...)
	if err != nil {
		return nil, err
	}
	latest, err := w.Analyses(ctx, workspace, found)
	units := 0
	for _, whole := range found {
		c := byID[whole.Session]
		last, has := latest[c.id]
		switch settled := c.written.Add(longQuiet * w.cfg.Quiet); {
		case last.State == apitypes.Analysed:
		case has && whole.Events > smallSession && whole.Events*2 < last.Events*3 && now.Before(settled):
			w.putOff(c, settled)
		default:
			due = append(due, job{c, whereaboutsOf(whole)})
		}
		units += len(whole.Units)
	}
	w.lookup.learn(int64(len(candidates)), int64(units))
	return due, err
}

func (w *Watcher) putOff(c candidate, until time.Time) {
	c.notBefore = until
	w.later[c.sessionKey] = c
}
