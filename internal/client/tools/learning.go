package tools

import (
	"context"
	"fmt"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/client/apiclient"
)

type learningInput struct {
	Service   string `json:"service,omitempty" jsonschema:"Get what sets its failed runs apart, and which runs to label next."`
	SessionID string `json:"session_id,omitempty" jsonschema:"Get this run beside the passed run that is most like it."`
	Paging
}

// Learning gives the tool that reads what was learned. Heart lacks it, since it quotes many sessions and names none.
func Learning(api API) Tool {
	return Define("learning", "What each service's model has learned from real outcomes. Where one is ready, "+
		"list_sessions sorts by -risk. A difference is a lead, never a proven cause.",
		func(ctx context.Context, in learningInput) (string, error) {
			return in.Whole(func(out *Text) error {
				switch {
				case in.SessionID != "":
					return writeLikeness(ctx, api, out, in.SessionID)
				case in.Service != "":
					return writeLearned(ctx, api, out, in.Service)
				}
				list, err := Get[page.List[apitypes.Learning]](ctx, api, Path("/learning", "limit", "1000"))
				out.Linef("Services: %d.", len(list.Items))
				for _, s := range list.Items {
					writeLearning(out, s)
				}
				return err
			})
		})
}

func writeLearning(out *Text, s apitypes.Learning) {
	out.Block(Pairs("service", s.Service, "labelled", s.Labelled, "ready", s.Ready, "auroc", s.AUROC), s.Explanation)
}

func writeLearned(ctx context.Context, api API, out *Text, service string) error {
	d, err := Get[apitypes.LearningDetail](ctx, api, Path("/learning/service", "name", service))
	writeLearning(out, d.Learning)
	out.Linef("Of %d things tried, %d set the failed runs apart.", d.Tried, len(d.Differences))
	for _, f := range d.Differences {
		out.Block(fmt.Sprintf("%s, in %d of %d failed runs and %d of %d passed", f.Kind,
			f.Having.Failed, d.Compared.Failed, f.Having.Passed, d.Compared.Passed), f.Value)
	}
	for _, s := range d.LabelNext {
		out.Linef("label next: %s", Pairs("session_id", s.ID, "risk", s.Risk.String()))
	}
	return err
}

func writeLikeness(ctx context.Context, api API, out *Text, session string) error {
	like, err := Get[apitypes.Likeness](ctx, api, Path("/sessions/"+apiclient.Segment(session)+"/likeness"))
	switch {
	case like.Risk == nil:
		out.Linef("It has no risk: its service's model is not ready, or has not seen it yet.")
	case like.Steps == nil:
		out.Linef("Risk %s. No passed run had a request like this one.", like.Risk)
	default:
		out.Linef("Risk %s. Beside the passed run %s:", like.Risk, Pairs("session_id", like.SessionID))
		WriteStepDiff(out, *like.Steps)
	}
	return err
}
