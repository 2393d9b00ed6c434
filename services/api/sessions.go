package api

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/details"
	"github.com/synapsee/synapsee/internal/base/page"
)

func (s *Server) sessionRoutes() {
	route(s, access.Usage, op("GET /sessions", "listSessions", "List sessions, by default newest first"),
		s.listSessions)
	route(s, access.Usage, op("GET /sessions/count", "countSessions", "Count the sessions that filters select"),
		s.countSessions)
	route(s, access.Usage, op("GET /sessions/totals", "getSessionTotals", "Add up the sessions that filters select"),
		s.getSessionTotals)
	route(s, access.Usage, op("GET /sessions/{id}", "getSession", "Get a session's summary"), s.getSession)
	route(s, access.Usage, op("GET /filters", "getFilterValues", "Get the values that sessions can be filtered by"),
		s.getFilterValues)
}

type listSessionsInput struct {
	page.Request
	SessionFilter
}

func (s *Server) listSessions(
	ctx context.Context, caller access.Caller, in *listSessionsInput,
) (list apitypes.SessionList, err error) {
	list.List, err = s.sessions.List(ctx, caller.Workspace, in.selected, in.Request)
	for i := range list.Items {
		s.hideContent(caller, &list.Items[i])
	}
	list.Warnings = in.warnings
	return list, err
}

func (s *Server) countSessions(
	ctx context.Context, caller access.Caller, in *SessionFilter,
) (count apitypes.SessionCount, err error) {
	count.Sessions, err = s.sessions.Count(ctx, caller.Workspace, in.selected)
	count.Warnings = in.warnings
	return count, err
}

type sessionTotalsInput struct {
	SessionFilter
	Interval string `query:"interval" enum:"hour,day" doc:"Also add them up by when they started, in UTC."`
}

func (s *Server) getSessionTotals(
	ctx context.Context, caller access.Caller, in *sessionTotalsInput,
) (totals apitypes.SessionTotals, err error) {
	outcomes, err := s.scores(caller).SessionOutcomes(ctx)
	if err != nil {
		return totals, err
	}
	totals, err = s.sessions.Totals(ctx, caller.Workspace, in.selected, outcomes, intervals[in.Interval])
	totals.Warnings = in.warnings
	return totals, err
}

func (s *Server) getSession(
	ctx context.Context, caller access.Caller, in *SessionPath,
) (apitypes.SessionDetail, error) {
	detail, err := s.sessions.Get(ctx, caller.Workspace, in.ID)
	s.hideContent(caller, &detail.Session)
	if !caller.Role.Allows(access.Read) {
		detail.Notices = apitypes.WithoutSamples(detail.Notices)
	}
	return detail, err
}

// hideContent keeps from those who may read no content the start of a prompt, scores that are text, and the attributes
// that the operator has not chosen.
func (s *Server) hideContent(caller access.Caller, session *apitypes.Session) {
	if caller.Role.Allows(access.Read) {
		return
	}
	session.Title = ""
	session.Scored = session.WithoutTexts()
	for _, key := range session.FoundAttributes {
		if !s.Parsers.Chooses(key) {
			delete(session.Attributes, key)
		}
	}
}

type filterValuesInput struct {
	Attribute string `query:"attribute" maxLength:"500" doc:"Of the attributes give only this key, with up to 1,000 values."`
}

func (s *Server) getFilterValues(
	ctx context.Context, caller access.Caller, in *filterValuesInput,
) (values apitypes.FilterValues, err error) {
	if in.Attribute != "" {
		_, err = s.useAttributes(ctx, caller, map[string]string{in.Attribute: ""})
	} else if caller.Role.Allows(access.Read) {
		err = s.catchUpDetails(ctx, caller, time.Second)
	}
	if err != nil && !errors.Is(err, details.ErrBehind) { // a menu need not be complete
		return values, err
	}
	var found map[string][]string
	var beside errgroup.Group
	beside.Go(func() (err error) {
		found, err = details.Values(ctx, s.Store, caller.Workspace, in.Attribute)
		return err
	})
	values, err = s.sessions.FilterValues(ctx, caller.Workspace)
	if err := cmp.Or(err, beside.Wait()); err != nil {
		return values, err
	}
	if in.Attribute != "" {
		maps.DeleteFunc(values.Attributes, func(key string, _ []string) bool { return key != in.Attribute })
	}
	for key, some := range found {
		if caller.Role.Allows(access.Read) || s.Parsers.Chooses(key) {
			all := slices.Compact(slices.Sorted(slices.Values(append(some, values.Attributes[key]...))))
			values.Attributes[key] = all[:min(len(all), 1000)]
		}
	}
	return values, nil
}
