package review

import (
	"context"
	"fmt"
	"math"

	"golang.org/x/sync/errgroup"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

var (
	impacts   = []string{"none", "minor", "major", "critical"}
	questions = map[string]llm.TypeSafeQuestion{
		"impact": {Type: "score", Instructions: "How much did the fault in `finding` harm the work toward `goal`?",
			Criteria: []string{
				"No harm", "Some tokens or time were wasted", "The result was worse, or part of the task was left undone",
				"The task failed, or the user was misled",
			}},
		"supported": {Type: "noul", Instructions: "Do `steps`, with `trim` if there is one, show what `finding` says?",
			Criteria: map[string]string{
				"true": "They show it", "false": "They do not show it, or they contradict it",
			}},
	}
)

// assessedText keeps a finding's eight steps within TypeSafe's 32,000 tokens for a state.
const assessedText = 1500

// assess asks about each finding by itself, and stops at the first failure.
func (r Reviewer) assess(
	ctx context.Context, s *conversation.Conversation, findings []record.Finding,
) (notes []string) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for i := range findings {
		state := stateOf(s, &findings[i])
		group.Go(func() error {
			result, err := r.typesafe.Ask(ctx, state, questions)
			if err != nil {
				return err
			}
			impact := result.Answers["impact"]
			score := min(max(*impact.Score, 0), float64(len(impacts)-1))
			findings[i].Assessment = &record.Assessment{
				Impact: impacts[int(math.Round(score))], ImpactScore: score, Confidence: impact.Confidence,
				Supported: *result.Answers["supported"].Noul, Model: result.Model,
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return []string{fmt.Sprintf("TypeSafe did not assess every finding: %v. The findings stand.", err)}
	}
	return nil
}

func stateOf(s *conversation.Conversation, f *record.Finding) map[string]any {
	var steps []shownStep
	for _, c := range f.Evidence {
		steps = append(steps, show(s, c.Step, assessedText, assessedText))
	}
	state := map[string]any{"finding": f.What, "steps": steps, "goal": "unknown"}
	if request := s.Steps[f.Evidence[0].Step-1].Request; request != nil && !request.Empty() {
		state["goal"] = english.Excerpt(request.Body, assessedText)
	}
	if f.Trim != nil {
		state["trim"] = map[string]any{
			"section": f.Trim.Section, "remove": english.Excerpt(f.Trim.Remove, assessedText),
			"tokens_saved": f.Trim.TokensSaved,
		}
	}
	return state
}
