package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	engine "github.com/synapsee/synapsee/internal/analysis/checks"
	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/app/alerts"
	"github.com/synapsee/synapsee/internal/app/auth"
	"github.com/synapsee/synapsee/internal/app/checks"
	"github.com/synapsee/synapsee/internal/app/compare"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/app/heart"
	"github.com/synapsee/synapsee/internal/app/inbox"
	"github.com/synapsee/synapsee/internal/app/learning"
	"github.com/synapsee/synapsee/internal/app/problems"
	"github.com/synapsee/synapsee/internal/app/scores"
	"github.com/synapsee/synapsee/internal/app/search"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/app/suites"
	"github.com/synapsee/synapsee/internal/app/usage"
	"github.com/synapsee/synapsee/internal/app/worklog"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// knownErrors lists the errors whose text is meant for the caller. So is that of a huma.StatusError.
var knownErrors = []struct {
	err    error
	status int
}{
	{workspace.ErrInvalid, http.StatusBadRequest},
	{workspace.ErrUnauthenticated, http.StatusUnauthorized},
	{workspace.ErrForbidden, http.StatusForbidden},
	{inbox.ErrInvalid, http.StatusUnprocessableEntity},
	{inbox.ErrNotFound, http.StatusNotFound},
	{auth.ErrInvalidKey, http.StatusUnprocessableEntity},
	{auth.ErrNoKey, http.StatusNotFound},
	{auth.ErrProvider, http.StatusBadGateway},
	{scores.ErrInvalid, http.StatusUnprocessableEntity},
	{scores.ErrNotFound, http.StatusNotFound},
	{graph.ErrNoSandbox, http.StatusServiceUnavailable},
	{search.ErrQuery, http.StatusBadRequest},
	{page.ErrCursor, http.StatusBadRequest},
	{usage.ErrGrouping, http.StatusBadRequest},
	{worklog.ErrNotFound, http.StatusNotFound},
	{findings.ErrNotFound, http.StatusNotFound},
	{findings.ErrChanged, http.StatusConflict},
	{checks.ErrNotFound, http.StatusNotFound},
	{checks.ErrTooMany, http.StatusUnprocessableEntity},
	{engine.ErrNoRule, http.StatusNotFound},
	{alerts.ErrInvalid, http.StatusUnprocessableEntity},
	{alerts.ErrNotFound, http.StatusNotFound},
	{compare.ErrNoRuns, http.StatusNotFound},
	{learning.ErrNoService, http.StatusNotFound},
	{suites.ErrInvalid, http.StatusUnprocessableEntity},
	{suites.ErrNotFound, http.StatusNotFound},
	{problems.ErrNotFound, http.StatusNotFound},
	{transcript.ErrNoModel, http.StatusNotImplemented},
	{heart.ErrInvalid, http.StatusUnprocessableEntity},
	{heart.ErrBusy, http.StatusConflict},
	{heart.ErrFull, http.StatusTooManyRequests},
	{heart.ErrOvertaken, http.StatusConflict},
	{heart.ErrNoTalk, http.StatusNotFound},
	{sessions.ErrNotFound, http.StatusNotFound},
	{sessions.ErrNoEvents, http.StatusNotFound},
	{sessions.ErrTooLarge, http.StatusUnprocessableEntity},
}

// statusGone is what proxies log for a caller that hung up.
const statusGone = 499

// problem takes an error that it does not know for an outage, whose text may name hosts and queries and is only logged.
func (s *Server) problem(ctx context.Context, operation string, err error) huma.StatusError {
	if problem, is := errors.AsType[huma.StatusError](err); is {
		return problem
	}
	if mistake, is := errors.AsType[*graph.QueryError](err); is {
		return huma.Error400BadRequest(mistake.Reason)
	}
	if mistake, is := errors.AsType[*engine.Mistake](err); is {
		return refusal(mistake)
	}
	for _, known := range knownErrors {
		if errors.Is(err, known.err) {
			return huma.NewError(known.status, err.Error())
		}
	}
	if ctx.Err() != nil {
		return huma.NewError(statusGone, "the request was cancelled")
	}
	s.Log.Error("a request failed", "operation", operation, "error", err)
	if store.IsOutOfSpace(err) {
		return huma.Error503ServiceUnavailable("ClickHouse's disk is full: free some space, and try again")
	}
	return huma.Error503ServiceUnavailable("a store did not answer: try again, or see the server's log for the cause")
}

// noRoute answers a request that no route takes.
func (s *Server) noRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch,
		http.MethodDelete} {
		other := *r
		other.Method = method
		if _, pattern := s.mux.Handler(&other); strings.HasPrefix(pattern, method+" ") &&
			!strings.HasSuffix(pattern, " /") {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		writeProblem(w, http.StatusNotFound, fmt.Sprintf("no route %.200s: /openapi.json lists them", r.URL.EscapedPath()))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	writeProblem(w, http.StatusMethodNotAllowed, "this route takes "+strings.Join(allowed, " or "))
}

// writeProblem is for answers that do not pass through huma.
func writeProblem(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(huma.NewError(status, detail))
}
