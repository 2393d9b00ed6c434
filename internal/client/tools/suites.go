package tools

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/client/apiclient"
)

type suitesInput struct {
	Suite    string `json:"suite,omitempty" jsonschema:"Get this suite's results in place of the list."`
	CaseID   string `json:"case_id,omitempty" jsonschema:"Get this case. With build: how its steps differ from the baseline's."`
	Build    string `json:"build,omitempty" jsonschema:"Default: the builds that were run last."`
	Baseline string `json:"baseline,omitempty"`
	Paging
}

func suiteRoute(suite string) string { return "/suites/" + apiclient.Segment(suite) }

func caseRoute(suite, id string) string { return suiteRoute(suite) + "/cases/" + apiclient.Segment(id) }

// Suites gives the tool that reads them. Heart lacks it: a talk would keep a case past the deletion of its session.
func Suites(api API) Tool {
	r := reader{api}
	return Define("suites", "List the regression suites, or read one's cases and results by build. It runs nothing: "+
		"`synapsee suites run` does, in a shell, and calls the agent's real tools.",
		func(ctx context.Context, in suitesInput) (string, error) {
			return in.Whole(func(out *Text) error {
				switch {
				case in.Suite == "":
					return r.writeSuites(ctx, out)
				case in.CaseID == "":
					return r.writeResults(ctx, out, in)
				case in.Build != "":
					return r.writeSteps(ctx, out, in)
				}
				c, err := Get[apitypes.Case](ctx, r.api, Path(caseRoute(in.Suite, in.CaseID)))
				writeCase(out, c)
				return err
			})
		})
}

func (r reader) writeSuites(ctx context.Context, out *Text) error {
	list, err := Get[page.List[apitypes.Suite]](ctx, r.api, Path("/suites", "limit", "1000"))
	for _, s := range list.Items {
		out.Linef("%s", Pairs("suite", s.Name, "cases", s.Cases, "last_build", s.LastBuild, "last_run", s.LastRun))
	}
	if len(list.Items) == 0 {
		out.Linef("There is no suite.")
	}
	return err
}

func (r reader) writeResults(ctx context.Context, out *Text, in suitesInput) error {
	results, err := Get[apitypes.SuiteResults](ctx, r.api,
		Path(suiteRoute(in.Suite)+"/results", "build", in.Baseline, "build", in.Build))
	for _, c := range results.Cases {
		out.Block(Pairs("case_id", c.ID), c.Title)
		for i, result := range c.Results {
			facts := Pairs("build", results.Builds[i], "result", result.String())
			if result.Fails() {
				facts += " " + Pairs("session_id", cmp.Or(result.Attempts[0].SessionIDs...))
			}
			out.Linef("  %s", facts)
			for _, reason := range result.Reasons() {
				out.Block("    reason", reason)
			}
		}
	}
	return err
}

func (r reader) writeSteps(ctx context.Context, out *Text, in suitesInput) error {
	diff, err := Get[apitypes.StepDiff](ctx, r.api,
		Path(caseRoute(in.Suite, in.CaseID)+"/steps", "build", in.Build, "baseline", in.Baseline))
	WriteStepDiff(out, diff)
	return err
}

// WriteStepDiff adds two runs' steps, side by side.
func WriteStepDiff(out *Text, diff apitypes.StepDiff) {
	out.Linef("%s", Pairs("before", diff.Before, "after", diff.After, "note", diff.Note))
	for _, pair := range diff.Rows {
		if pair.Same {
			out.Block("both", pair.After.String())
			continue
		}
		if pair.First {
			out.Linef("The first call that differs:")
		}
		if s := pair.Before; s != nil {
			out.Block("only before "+cite(s.TraceID, s.SpanID), s.String())
		}
		if s := pair.After; s != nil {
			out.Block("only after "+cite(s.TraceID, s.SpanID), s.String())
		}
	}
}

func writeCase(out *Text, c apitypes.Case) {
	out.Block(Pairs("case_id", c.ID, "session_id", c.SessionID), c.Title)
	for _, request := range c.Requests {
		out.Block("request", request)
	}
	out.Block("expected", compact(c.Expected))
}

type casesInput struct {
	Action    string             `json:"action" enum:"add save remove" jsonschema:"add: make cases of sessions. save: change a case, or write one."`
	Suite     string             `json:"suite" jsonschema:"A new name starts a suite."`
	Sessions  []string           `json:"sessions,omitempty" jsonschema:"For add: ids or names."`
	ProblemID string             `json:"problem_id,omitempty" jsonschema:"For add: also expect this problem not to occur. Without sessions, its latest five."`
	CaseID    string             `json:"case_id,omitempty"`
	Title     string             `json:"title,omitempty"`
	Requests  []string           `json:"requests,omitempty" jsonschema:"The user's messages, in order."`
	Expected  *apitypes.Expected `json:"expected,omitempty" jsonschema:"Replaces all that is expected."`
	Paging
}

// Cases gives the tool that changes a suite.
func Cases(api API) Tool {
	return Define("cases", "Add sessions to a regression suite, or change or remove a case. A new case expects a "+
		"completed run that matches no check.",
		func(ctx context.Context, in casesInput) (string, error) {
			return in.Whole(func(out *Text) error {
				switch {
				case in.Action == "add":
					return addCases(ctx, api, out, in)
				case in.CaseID == "":
					return errors.New("give the case_id")
				case in.Action == "save":
					return saveCase(ctx, api, out, in)
				}
				out.Linef("Removed %s.", Pairs("case_id", in.CaseID))
				return api.Do(ctx, http.MethodDelete, Path(caseRoute(in.Suite, in.CaseID)), nil, nil)
			})
		})
}

func addCases(ctx context.Context, api API, out *Text, in casesInput) error {
	var added apitypes.CasesAdded
	asked := apitypes.NewCases{Sessions: in.Sessions, ProblemID: in.ProblemID}
	err := api.Do(ctx, http.MethodPost, Path(suiteRoute(in.Suite)+"/cases"), asked, &added)
	for _, c := range added.Added {
		out.Block("added "+Pairs("case_id", c.ID), c.Title)
	}
	for _, c := range added.Present {
		out.Block("already there "+Pairs("case_id", c.ID), c.Title)
	}
	for _, refused := range added.Refused {
		out.Block("refused "+Pairs("session_id", refused.Session), refused.Reason)
	}
	return err
}

// saveCase leaves alone what is not given.
func saveCase(ctx context.Context, api API, out *Text, in casesInput) error {
	path := Path(caseRoute(in.Suite, in.CaseID))
	c, err := Get[apitypes.Case](ctx, api, path)
	problem, answered := errors.AsType[*apiclient.Problem](err)
	if err != nil && (!answered || problem.Status != http.StatusNotFound || in.Requests == nil) {
		return err
	}
	c.Title, c.Expected = cmp.Or(in.Title, c.Title), *cmp.Or(in.Expected, &c.Expected)
	if in.Requests != nil {
		c.Requests = in.Requests
	}
	var saved apitypes.Case
	err = api.Do(ctx, http.MethodPut, path, c, &saved)
	writeCase(out, saved)
	return err
}
