// Package findings makes performance records of stored sessions and traces, and keeps them with their evidence.
//
// A record never changes. It is written after its evidence, so it can say whether that was saved.
package findings

import (
	"errors"
	"net/url"
	"time"

	"github.com/synapsee/synapsee/internal/analysis/checks"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/details"
)

// ErrNotFound says that a workspace has no such record, or a record no such span.
var ErrNotFound = errors.New("not found")

// Record is one with what it takes to store it.
type Record struct {
	apitypes.Record
	// Workspace is for Deps.FollowUp.
	Workspace string `json:"-"`
	// sessionEvents is the size of the session when it was read.
	sessionEvents int64
	// partial says that only its end was read.
	partial bool
	// amongTraces says that it is of one trace, and the session has more.
	amongTraces bool
	// checks are those that were in effect for it.
	checks checks.Set
	// busy is the time in which something was under way.
	busy time.Duration
	// agents are all that ran, also those that only enclose others and so have no step.
	agents map[string]bool
	// details are those of the session's units, if all of it was read.
	details []details.Unit
}

// link fills in the links, which follow from the ids and so are not stored.
func (r *Record) link() {
	self := "/api/v1/records/" + r.ID
	r.Links = map[string]string{
		"self": self, "evidence": self + "/evidence", "span": self + "/traces/{trace_id}/spans/{span_id}",
		"page": "/records/" + r.ID,
	}
	if r.SessionID != "" {
		r.Links["session"] = "/api/v1/sessions/" + url.PathEscape(r.SessionID)
	}
	if r.TraceID != "" {
		r.Links["trace"] = "/api/v1/traces/" + r.TraceID
	}
}
