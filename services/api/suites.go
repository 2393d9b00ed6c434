package api

import (
	"context"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/suites"
	"github.com/synapsee/synapsee/internal/base/page"
)

func (s *Server) suiteRoutes() {
	route(s, access.Read, op("GET /suites", "listSuites", "List the regression suites"), s.listSuites)
	route(s, access.Write, op("DELETE /suites/{suite}", "deleteSuite", "Remove all of a suite's cases"), s.deleteSuite)
	route(s, access.Read, op("GET /suites/{suite}/cases", "listCases", "List a suite's cases"), s.listCases)
	route(s, access.Write, op("POST /suites/{suite}/cases", "addCases", "Make cases of sessions"), s.addCases)
	route(s, access.Read, op("GET /suites/{suite}/cases/{id}", "getCase", "Get a case"), s.getCase)
	route(s, access.Write, op("PUT /suites/{suite}/cases/{id}", "putCase", "Replace a case, or write one"), s.putCase)
	route(s, access.Write, op("DELETE /suites/{suite}/cases/{id}", "deleteCase", "Remove a case"), s.deleteCase)
	route(s, access.Read,
		op("GET /suites/{suite}/cases/{id}/steps", "getCaseSteps", "Set a case's steps on two builds side by side"),
		s.getCaseSteps)
	route(s, access.Read, op("GET /suites/{suite}/results", "getSuiteResults", "Get a table of cases by build"),
		s.getSuiteResults)
	o := op("PUT /suites/{suite}/attempts/{id}", "judgeAttempt", "Judge the telemetry of an attempt at a case")
	o.Description = "It is the telemetry whose resource has the id as `synapsee.attempt`. The server runs no command."
	route(s, access.Write, o, s.judgeAttempt)
}

func (s *Server) suites(caller access.Caller) suites.Suites {
	return suites.Suites{Records: s.records, Masker: s.Masker, Workspace: caller.Workspace}
}

// SuitePath names a suite.
type SuitePath struct {
	Suite string `path:"suite" maxLength:"200"`
}

// SuiteItemPath names a case or an attempt.
type SuiteItemPath struct {
	SuitePath
	ID string `path:"id" minLength:"1" maxLength:"64"`
}

func (s *Server) listSuites(
	ctx context.Context, caller access.Caller, in *page.Request,
) (page.List[apitypes.Suite], error) {
	all, err := s.suites(caller).List(ctx)
	if err != nil {
		return page.List[apitypes.Suite]{}, err
	}
	return page.Cut(all, *in)
}

func (s *Server) deleteSuite(ctx context.Context, caller access.Caller, in *SuitePath) (apitypes.Suite, error) {
	cases, err := s.suites(caller).Cases(ctx, in.Suite)
	if err == nil {
		err = s.audit(ctx, caller, "suite.delete", in.Suite)
	}
	if err == nil {
		err = s.suites(caller).Remove(ctx, in.Suite, cases...)
	}
	return apitypes.Suite{Name: in.Suite, Cases: int64(len(cases))}, err
}

type listCasesInput struct {
	SuitePath
	page.Request
}

func (s *Server) listCases(
	ctx context.Context, caller access.Caller, in *listCasesInput,
) (page.List[apitypes.Case], error) {
	cases, err := s.suites(caller).Cases(ctx, in.Suite)
	if err != nil {
		return page.List[apitypes.Case]{}, err
	}
	return page.Cut(cases, in.Request)
}

type addCasesInput struct {
	SuitePath
	Body apitypes.NewCases
}

func (s *Server) addCases(ctx context.Context, caller access.Caller, in *addCasesInput) (apitypes.CasesAdded, error) {
	s.awaitSent(ctx)
	return s.suites(caller).Add(ctx, in.Suite, in.Body)
}

func (s *Server) getCase(ctx context.Context, caller access.Caller, in *SuiteItemPath) (apitypes.Case, error) {
	return s.suites(caller).Case(ctx, in.Suite, in.ID)
}

type putCaseInput struct {
	SuiteItemPath
	Body apitypes.Case
}

func (s *Server) putCase(ctx context.Context, caller access.Caller, in *putCaseInput) (apitypes.Case, error) {
	return s.suites(caller).Put(ctx, in.Suite, in.ID, in.Body)
}

func (s *Server) deleteCase(ctx context.Context, caller access.Caller, in *SuiteItemPath) (apitypes.Case, error) {
	c, err := s.getCase(ctx, caller, in)
	if err == nil {
		err = s.audit(ctx, caller, "case.delete", in.Suite+"/"+in.ID)
	}
	if err == nil {
		err = s.suites(caller).Remove(ctx, in.Suite, c)
	}
	return c, err
}

type getCaseStepsInput struct {
	SuiteItemPath
	Build    string `query:"build" required:"true" minLength:"1" maxLength:"200"`
	Baseline string `query:"baseline" maxLength:"200" doc:"Default: an attempt on the build that passed while another failed, or else the case's own session."`
}

func (s *Server) getCaseSteps(
	ctx context.Context, caller access.Caller, in *getCaseStepsInput,
) (apitypes.StepDiff, error) {
	return s.suites(caller).Steps(ctx, in.Suite, in.ID, in.Build, in.Baseline)
}

type getSuiteResultsInput struct {
	SuitePath
	Builds []string `query:"build,explode" maxItems:"20" doc:"Repeatable. Default: the eight that were run last."`
}

func (s *Server) getSuiteResults(
	ctx context.Context, caller access.Caller, in *getSuiteResultsInput,
) (apitypes.SuiteResults, error) {
	return s.suites(caller).Results(ctx, in.Suite, in.Builds)
}

type judgeAttemptInput struct {
	SuiteItemPath
	Body apitypes.NewAttempt
}

func (s *Server) judgeAttempt(
	ctx context.Context, caller access.Caller, in *judgeAttemptInput,
) (apitypes.Attempt, error) {
	return s.suites(caller).Judge(ctx, in.Suite, in.ID, in.Body, s.awaitSent)
}
