package findings

import (
	"context"
	"fmt"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/analysis/checks"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
)

// A session of more than smallSession events that has grown by less than half must be quiet longQuiet times as long.
// So all its analyses together cost about three of the last, and one more for each long pause.
const smallSession, longQuiet = 500, 20

// job is a session that is due.
type job struct {
	*Candidate
	sessions.Location
	workspace, recordID string
	checks              checks.Set
}

// due gives a job for each candidate that needs a record now, and settles the others.
func (b *Bulk) due(ctx context.Context, workspace string, candidates []*Candidate) ([]job, error) {
	found, err := b.Sessions.Load(ctx, workspace, page.Map(candidates, func(c *Candidate) string { return c.ID })...)
	if err != nil {
		return nil, err
	}
	latest, err := b.Analyses(ctx, workspace, found)
	if err != nil {
		return nil, err
	}
	byID := make(map[string]*sessions.Whole, len(found))
	units := 0
	for _, whole := range found {
		byID[whole.Session] = whole
		units += len(whole.Units)
	}
	b.lookup.adjust(int64(len(candidates)), int64(units))

	var jobs []job
	for _, c := range candidates {
		whole := byID[c.ID]
		last, analysed := latest[c.ID]
		if whole == nil || last.State == apitypes.Analysed {
			c.Outcome = Skipped
			continue
		}
		id := automaticID(workspace, whole)
		grewLittle := analysed && whole.Events > smallSession && whole.Events*2 < last.Events*3
		rest := longQuiet*b.Quiet - c.QuietFor
		switch {
		case b.hopeless.Contains(id):
			c.Outcome = Skipped
		case grewLittle && rest > 0:
			c.postpone(rest)
		default:
			jobs = append(jobs, job{Candidate: c, Location: whole.Location(), workspace: workspace, recordID: id})
		}
	}
	return jobs, nil
}

// automaticID follows from what is analysed, so that two processes which both take a session make the same record.
func automaticID(workspace string, whole *sessions.Whole) string {
	var revisions uint64
	for _, unit := range whole.Units {
		revisions += xxh3.HashStringSeed(unit.Unit, unit.Revision)
	}
	return fmt.Sprintf("%016x", xxh3.HashString(fmt.Sprintln(workspace, whole.Session, whole.Events, revisions)))
}

func (c *Candidate) postpone(d time.Duration) {
	c.Outcome = Postponed
	c.RetryAfter = d
}
