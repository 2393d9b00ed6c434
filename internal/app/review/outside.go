package review

import (
	"cmp"
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// outsideRoom is in tokens. A coding agent must hold its own work beside the run.
const outsideRoom = 50_000

// Submission is an outside reviewer's answer.
type Submission struct {
	apitypes.Review
	Reviewer string
}

// Brief gives one part of a run, counted from 1, as the model would get it. Run is empty if there is no such part.
func Brief(c *conversation.Conversation, partial bool, part int) apitypes.ReviewBrief {
	all := layOut(c, outsideRoom, partial)
	brief := apitypes.ReviewBrief{Instructions: prompt, Parts: len(all)}
	if part >= 1 && part <= len(all) {
		brief.Run = all[part-1].text()
	}
	return brief
}

func (s *Submission) audit(c *conversation.Conversation, partial bool) *audit {
	a := &audit{
		Audit: apitypes.Audit{Reviewer: cmp.Or(s.Reviewer, "an outside reviewer"), Outside: true},
		run:   c, partial: partial, cut: slices.ContainsFunc(layOut(c, outsideRoom, partial), window.cut),
	}
	a.take(s.Review, 1, len(c.Steps))
	return a
}
