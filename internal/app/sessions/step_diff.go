package sessions

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
)

// PairSteps fills in the rows of a diff whose sides are named, and its note.
func (l Loader) PairSteps(ctx context.Context, workspace string, diff *apitypes.StepDiff, before, after []*Whole) error {
	var steps [2][]apitypes.ShortStep
	for i, side := range [][]*Whole{before, after} {
		some, gap, err := l.shortSteps(ctx, workspace, side)
		if err != nil {
			return err
		}
		steps[i] = some
		if gap != "" {
			diff.Note = strings.TrimSpace(fmt.Sprintf("%s For %s, %s.", diff.Note, []string{diff.Before, diff.After}[i], gap))
		}
	}
	diff.Rows = apitypes.PairSteps(steps[0], steps[1])
	return nil
}

// shortSteps says in gap why it does not give them all.
func (l Loader) shortSteps(
	ctx context.Context, workspace string, found []*Whole,
) (steps []apitypes.ShortStep, gap string, err error) {
	if len(found) == 0 {
		return nil, "there is no telemetry", nil
	}
	const maxSteps, maxEvents = 1000, 20_000
	for _, w := range found {
		load := l.Begin()
		whole, err := load.Latest(ctx, workspace, w.Location(), maxEvents)
		if err == nil {
			steps = append(steps, apitypes.ShortStepsOf(load.Read())...)
		}
		load.Close()
		switch {
		case errors.Is(err, ErrNoEvents):
			gap = "the events have expired"
		case err != nil:
			return nil, "", err
		case !whole || len(steps) > maxSteps:
			return steps[:min(len(steps), maxSteps)], "only some of the steps are shown", nil
		}
	}
	return steps, gap, nil
}
