package apitypes

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes/record"
)

// Check is a rule that a team has written. It has either When or Ask.
type Check struct {
	ID       string          `json:"id,omitempty" yaml:"id" doc:"Up to 64 letters, digits, hyphens and underscores. It is the rule of the check's findings."`
	Title    string          `json:"title,omitempty" yaml:"title,omitempty" doc:"The title of its findings and problems. Default: the id."`
	Severity record.Severity `json:"severity,omitempty" yaml:"severity,omitempty" enum:"low,medium,high" doc:"Default: medium."`
	Service  string          `json:"service,omitempty" yaml:"service,omitempty" doc:"Only this service's sessions."`
	Each     CheckScope      `json:"each,omitempty" yaml:"each,omitempty" enum:"tool_call,model_call,session" doc:"What it is applied to. Default: tool_call, or session with ask."`
	When     string          `json:"when,omitempty" yaml:"when,omitempty" doc:"A CEL expression over call, before, after and session, which is true of what is wrong."`
	Ask      string          `json:"ask,omitempty" yaml:"ask,omitempty" doc:"In place of when, a question for the model, whose answer is yes for what is wrong."`
	Sample   *float64        `json:"sample,omitempty" yaml:"sample,omitempty" doc:"With ask, the share of sessions that are asked about without a request, from 0 to 1. Default: 0.1."`
	Why      string          `json:"why,omitempty" yaml:"why,omitempty" doc:"Why a match matters, for its finding."`
	Fix      string          `json:"fix,omitempty" yaml:"fix,omitempty" doc:"What to do about a match, for its finding."`
	Disabled bool            `json:"disabled,omitempty" yaml:"disabled,omitempty" doc:"It is kept, and not applied."`
}

// Same tells whether two checks are alike in every field.
func (c Check) Same(other Check) bool { return reflect.DeepEqual(c, other) }

// CheckScope is what a check is applied to.
type CheckScope string

const (
	EachToolCall  CheckScope = "tool_call"
	EachModelCall CheckScope = "model_call"
	EachSession   CheckScope = "session"
)

// SavedCheck is a check in effect, with how it has fared. A request may send back what it has read.
type SavedCheck struct {
	Check
	Updated time.Time   `json:"updated,omitzero" readOnly:"true"`
	Stats   *CheckStats `json:"stats,omitempty" readOnly:"true" doc:"Given in lists."`
}

// CheckStats counts the sessions whose latest record was held to a check as it is now.
type CheckStats struct {
	Sessions    int64         `json:"sessions" doc:"Those that it was applied to."`
	Matched     int64         `json:"matched"`
	Failed      int64         `json:"failed" doc:"Those in which it failed on something. They are not known to be clean."`
	FailedCalls int64         `json:"failed_calls"`
	LastError   *CheckFailure `json:"last_error,omitempty"`
}

// CheckFailure is a session in which a check failed.
type CheckFailure struct {
	SessionID string `json:"session_id"`
	record.CheckError
}

// CheckMatch is a session that a check matches.
type CheckMatch struct {
	SessionID string    `json:"session_id"`
	Service   string    `json:"service"`
	Start     time.Time `json:"start"`
	Calls     int       `json:"calls" doc:"How many of its calls match. The other fields are of the first."`
	Agent     string    `json:"agent"`
	TraceID   string    `json:"trace_id"`
	SpanID    string    `json:"span_id"`
	What      string    `json:"what"`
}

// CheckTrial is what a check makes of recent sessions, the latest first.
type CheckTrial struct {
	Sessions int            `json:"sessions" doc:"How many it was applied to."`
	Matches  []CheckMatch   `json:"matches"`
	Errors   []CheckFailure `json:"errors" doc:"The sessions in which it failed on something. They are not known to be clean."`
	Unread   int            `json:"unread" doc:"Further sessions, whose events have expired, are still on their way or cannot be read."`
	Note     string         `json:"note,omitempty" doc:"Why it stopped early, if it did."`
}

// Verdict puts the figures in words, which never let a failure pass for clean.
func (t CheckTrial) Verdict() string {
	told := fmt.Sprintf("It matches %d of %d sessions.", len(t.Matches), t.Sessions)
	if len(t.Errors) > 0 {
		told += fmt.Sprintf(" It cannot be evaluated in %d, which may or may not match.", len(t.Errors))
	}
	if t.Unread > 0 {
		told += fmt.Sprintf(" Further sessions that could not be read: %d.", t.Unread)
	}
	return strings.TrimSpace(told + " " + t.Note)
}

// CheckBackfill is how far the current checks have been applied to past sessions.
type CheckBackfill struct {
	Analysed   int    `json:"analysed" doc:"Sessions that got a new record."`
	Matched    int    `json:"matched" doc:"Those of them that match a check."`
	Failed     int    `json:"failed" doc:"Those of them in which a check failed."`
	Current    int    `json:"current" doc:"Sessions that were already held to the current checks."`
	Unread     int    `json:"unread" doc:"Sessions whose events have expired, are still on their way or cannot be read. They keep their records."`
	NextCursor string `json:"next_cursor" doc:"Ask again with this as cursor to go on to older sessions. It is empty at the end."`
}

// Add adds the answer to the next request.
func (b *CheckBackfill) Add(next CheckBackfill) {
	*b = CheckBackfill{
		Analysed: b.Analysed + next.Analysed, Matched: b.Matched + next.Matched, Failed: b.Failed + next.Failed,
		Current: b.Current + next.Current, Unread: b.Unread + next.Unread, NextCursor: next.NextCursor,
	}
}

// Sessions counts all that were looked at.
func (b CheckBackfill) Sessions() int { return b.Analysed + b.Current + b.Unread }

// Verdict puts the figures in words.
func (b CheckBackfill) Verdict() string {
	return fmt.Sprintf("Sessions analysed again: %d, with a match in %d and an error of a check in %d. "+
		"Already up to date: %d. Not readable: %d.", b.Analysed, b.Matched, b.Failed, b.Current, b.Unread)
}

// RuleOff is the severity of a built-in rule that is turned off.
const RuleOff = "off"

// RuleSetting changes a built-in rule. One for a service wins over one for the workspace.
type RuleSetting struct {
	Rule     string `json:"rule,omitempty" yaml:"rule" readOnly:"true"`
	Service  string `json:"service,omitempty" yaml:"service,omitempty" doc:"Only for this service. Default: for the workspace."`
	Severity string `json:"severity" yaml:"severity" enum:"off,default,low,medium,high" doc:"That of all its findings; off for none, or default for the rule's own."`
}

// Replaces tells whether two settings are of the same rule and service.
func (s RuleSetting) Replaces(other RuleSetting) bool {
	return s.Rule == other.Rule && s.Service == other.Service
}

func (s RuleSetting) String() string {
	if s.Service == "" {
		return s.Severity
	}
	return s.Severity + " for " + s.Service
}

// BuiltinRule is one with what a workspace has changed of it.
type BuiltinRule struct {
	ID        string        `json:"id"`
	Area      record.Area   `json:"area"`
	Heuristic bool          `json:"heuristic" doc:"It goes by English wording."`
	Settings  []RuleSetting `json:"settings"`
}
