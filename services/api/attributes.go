package api

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/details"
	"github.com/synapsee/synapsee/parsers/attributes"
)

// attributePatience is how long a request reads stored sessions for their attributes before it is refused.
const attributePatience = 15 * time.Second

// useAttributes comes before any filter or grouping by attributes; a grouping's value is empty. It refuses what the
// caller may not ask and what cannot be answered, and warns of a key that no session has.
func (s *Server) useAttributes(
	ctx context.Context, caller access.Caller, values map[string]string,
) (warnings []string, err error) {
	catchUp := sync.OnceValue(func() error { return s.catchUpDetails(ctx, caller, attributePatience) })
	for _, key := range slices.Sorted(maps.Keys(values)) {
		known, err := s.useAttribute(ctx, caller, key, values[key], catchUp)
		if err != nil {
			return nil, err
		}
		if !known {
			warnings = append(warnings, fmt.Sprintf("no session has an attribute %.200q of up to %d bytes on a resource, "+
				"a run's span or its metadata; GET /filters and `synapsee filters` list the keys", key, attributes.MaxValue))
		}
	}
	return warnings, nil
}

// useAttribute tells whether any session has the key.
func (s *Server) useAttribute(
	ctx context.Context, caller access.Caller, key, value string, catchUp func() error,
) (known bool, err error) {
	heldIn := func(table, key string) (bool, error) {
		return s.Store.Holds(ctx, table, "workspace = ? AND mapContains(attributes, ?)", caller.Workspace, key)
	}
	// Summaries have had a chosen key since ingest, so it waits for nothing and is never refused.
	if s.Parsers.Chooses(key) {
		known, err = heldIn("units", key)
		if err != nil || known {
			return known, err
		}
		if err := s.catchUpDetails(ctx, caller, time.Second); err != nil && !errors.Is(err, details.ErrBehind) {
			return false, err
		}
		return heldIn("unit_details", attributes.Name(key))
	}
	refusal := s.checkAttribute(caller, key, value)
	if refusal == nil {
		refusal = catchUp()
	}
	if refusal == nil {
		known, err = heldIn("unit_details", attributes.Name(key))
	}
	if err != nil || known {
		return known, err
	}
	// A key that summaries have was chosen, whatever this process was told.
	known, err = heldIn("units", key)
	switch {
	case err != nil || known:
		return known, err
	case errors.Is(refusal, details.ErrBehind):
		return false, huma.Error503ServiceUnavailable(refusal.Error() + "; try again shortly")
	}
	return false, refusal
}

// catchUpDetails has the titles and attributes of all stored sessions read, or gives details.ErrBehind.
// Under heavy ingest it does not wait for those of the last few seconds.
func (s *Server) catchUpDetails(ctx context.Context, caller access.Caller, patience time.Duration) error {
	if s.app.Details.IsFollowed(caller.Workspace) {
		return nil
	}
	return s.app.Details.CatchUp(ctx, caller.Workspace, patience, s.Kafka.CatchUp)
}

// checkAttribute is for a key that the operator has not chosen.
func (s *Server) checkAttribute(caller access.Caller, key, value string) error {
	var why string
	switch {
	case !caller.Role.Allows(access.Read):
		return huma.Error403Forbidden(fmt.Sprintf("the attribute %.200q may be content, which needs the role read, "+
			"unless the server keeps it with --session-attribute", key))
	case s.Content.Drops(caller.Workspace):
		why = "this workspace's content is dropped"
	case !attributes.Keeps(attributes.Name(key)):
		why = "it is a payload, a count or a framework's own, or its key is too long"
	case value != "" && !attributes.KeepsValue(value):
		why = fmt.Sprintf("the value has over %d bytes, or is a JSON object", attributes.MaxValue)
	default:
		return nil
	}
	return huma.Error422UnprocessableEntity(fmt.Sprintf(
		"the attribute %.200q is not kept, since %s; --session-attribute makes the server keep it", key, why))
}
