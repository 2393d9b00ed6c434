package api

import (
	"context"
	"errors"
	"net/http"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/base/workspace"
)

const (
	prefix = "/api/v1"
	// readTimeout ends a GET that a store leaves hanging.
	readTimeout  = time.Minute
	readmitEvery = 2 * time.Second
)

// op describes a route by its pattern below the prefix, as in "GET /sessions/{id}".
// The id becomes a function's name in generated clients.
func op(pattern, id, summary string) huma.Operation {
	method, path, _ := strings.Cut(pattern, " ")
	group, _, _ := strings.Cut(path[1:], "/")
	return huma.Operation{Method: method, Path: prefix + path, OperationID: id, Summary: summary, Tags: []string{group}}
}

type response[Body any] struct{ Body Body }

// route registers a handler that answers with JSON, for callers with at least the given role.
// Its errors become problems; see knownErrors.
func route[In, Body any](
	s *Server, role access.Role, o huma.Operation, handle func(context.Context, access.Caller, *In) (Body, error),
) {
	rawRoute(s, role, o, func(ctx context.Context, caller access.Caller, in *In) (*response[Body], error) {
		if o.Method == http.MethodGet {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, readTimeout)
			defer cancel()
		}
		body, err := handle(ctx, caller, in)
		return &response[Body]{body}, err
	})
}

// rawRoute is route for a handler that gives one of huma's output structs: headers, bytes or a stream.
func rawRoute[In, Out any](
	s *Server, role access.Role, o huma.Operation, handle func(context.Context, access.Caller, *In) (*Out, error),
) {
	if role != access.Anyone {
		o.Description = strings.TrimSpace(o.Description + "\n\nNeeds the role `" + string(role) + "`.")
	}
	o.Extensions = map[string]any{"x-role": role}
	o.Middlewares = append(huma.Middlewares{s.observe, s.admit(role)}, o.Middlewares...)
	huma.Register(s.api, o, func(ctx context.Context, in *In) (*Out, error) {
		caller := access.CallerOf(ctx)
		filters, hasFilters := any(in).(filtered)
		if hasFilters {
			preparing, cancel := context.WithTimeout(ctx, readTimeout)
			defer cancel()
			if err := filters.prepare(preparing, s, caller); err != nil {
				return nil, s.problem(ctx, o.OperationID, err)
			}
		}
		out, err := handle(ctx, caller, in)
		if err != nil {
			return nil, s.problem(ctx, o.OperationID, err)
		}
		return out, nil
	})
}

// admit runs before parameters and bodies are read, so a stranger learns nothing from their errors.
func (s *Server) admit(role access.Role) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		r, w := humago.Unwrap(ctx)
		w.Header().Set("Cache-Control", "no-store")
		if role == access.Anyone {
			next(ctx)
			return
		}
		caller, err := s.Authenticate(r)
		if err == nil {
			err = caller.Role.Require(role)
		}
		if err != nil {
			problem := s.problem(r.Context(), ctx.Operation().OperationID, err)
			if problem.GetStatus() == http.StatusUnauthorized {
				w.Header().Set("WWW-Authenticate", "Bearer")
			}
			_ = huma.WriteErr(s.api, ctx, problem.GetStatus(), problem.Error())
			return
		}
		admitted, shutOut := context.WithCancel(access.WithCaller(ctx.Context(), caller))
		defer shutOut()
		if r.Method == http.MethodGet { // a write that has begun is better finished
			go s.readmit(admitted, r, shutOut)
		}
		next(huma.WithContext(ctx, admitted))
	}
}

// readmit ends a long answer, such as a stream, once the caller's key or sign-in has ended.
func (s *Server) readmit(ctx context.Context, r *http.Request, shutOut func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(readmitEvery):
		}
		if _, err := s.Authenticate(r); errors.Is(err, workspace.ErrUnauthenticated) {
			shutOut()
		}
	}
}

func (s *Server) observe(ctx huma.Context, next func(huma.Context)) {
	begun, operation := time.Now(), ctx.Operation().OperationID
	defer func() {
		if cause := recover(); cause == http.ErrAbortHandler { //nolint:errorlint // a panic's value is never wrapped
			panic(cause)
		} else if cause != nil {
			s.Log.Error("a request panicked", "operation", operation, "panic", cause, "stack", string(debug.Stack()))
			_ = huma.WriteErr(s.api, ctx, http.StatusInternalServerError, "the server failed; its log has the cause")
		}
		s.seconds.WithLabelValues(operation, strconv.Itoa(ctx.Status())).Observe(time.Since(begun).Seconds())
	}()
	next(ctx)
}
