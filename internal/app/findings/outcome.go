package findings

import (
	"context"
	"fmt"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/app/scores"
	"github.com/synapsee/synapsee/internal/base/page"
)

// joinOutcome lets a run's real outcome overrule that of a record which is about to be shown, and adds its risk.
func (s *Service) joinOutcome(ctx context.Context, r *Record) error {
	risks, err := s.risksOf(ctx, r.Workspace, r.SessionID)
	if err != nil {
		return err
	}
	if r.TraceID == "" {
		r.Risk = risks[r.SessionID]
	}
	run := scores.Run{SessionID: r.SessionID, TraceID: r.TraceID}
	found, err := scores.Table{Store: s.Store, Workspace: r.Workspace}.OfRuns(ctx, s.Sessions, []scores.Run{run})
	scored, outcome := found[run], &r.Reconstruction.Outcome
	if scored.RealOutcome == "" {
		return err
	}
	outcome.Score, outcome.Guessed, outcome.Status = scored.OutcomeScore, outcome.Status, record.Status(scored.RealOutcome)
	outcome.Reason = fmt.Sprintf("Its score %s is %v. By the telemetry alone it was %s. %s",
		outcome.Score, scored.Scores[outcome.Score], outcome.Guessed, outcome.Reason)
	return err
}

// joinOutcomes is joinOutcome for a list.
func (s *Service) joinOutcomes(ctx context.Context, workspace string, list []apitypes.RecordSummary) error {
	runs := page.Map(list, func(r apitypes.RecordSummary) scores.Run {
		return scores.Run{SessionID: r.SessionID, TraceID: r.TraceID}
	})
	risks, err := s.risksOf(ctx, workspace, page.Map(runs, func(r scores.Run) string { return r.SessionID })...)
	if err != nil {
		return err
	}
	found, err := scores.Table{Store: s.Store, Workspace: workspace}.OfRuns(ctx, s.Sessions, runs)
	for i, run := range runs {
		if run.TraceID == "" {
			list[i].Risk = risks[run.SessionID]
		}
		if outcome := found[run].RealOutcome; outcome != "" {
			list[i].Guessed, list[i].Outcome = list[i].Outcome, outcome
		}
	}
	return err
}

func (s *Service) risksOf(ctx context.Context, workspace string, ids ...string) (map[string]*apitypes.Risk, error) {
	if s.Sessions.Risks == nil {
		return nil, nil
	}
	return s.Sessions.Risks(ctx, workspace, ids)
}
