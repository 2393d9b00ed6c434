package apitypes

import (
	"encoding/json"
	"time"
)

// SQLQuery is a user's SQL.
type SQLQuery struct {
	Query string `json:"query" minLength:"1" maxLength:"30000" example:"SELECT name, sum(cost_usd) FROM calls WHERE kind = 'model' GROUP BY name"`
}

// SQLResult is what a query gave.
type SQLResult struct {
	Columns   []string            `json:"columns"`
	Types     []string            `json:"types" doc:"Each column's, as ClickHouse names it."`
	Rows      [][]json.RawMessage `json:"rows"`
	Truncated bool                `json:"truncated" doc:"There are more rows than these: an answer holds 10,000, or 16 MiB."`
	Note      string              `json:"note,omitempty" doc:"What the views lack just now that bears on the answer."`
}

// SQLViews tells what can be queried.
type SQLViews struct {
	Views []SQLView `json:"views"`
	Off   string    `json:"off,omitempty" doc:"Why no query can be run, if none can."`
}

// SQLView is one of the views.
type SQLView struct {
	Name        string      `json:"name"`
	Description string      `json:"description"`
	Columns     []SQLColumn `json:"columns"`
}

// SQLColumn is one of a view's.
type SQLColumn struct {
	Name        string `json:"name"`
	Type        string `json:"type"`
	Description string `json:"description,omitempty"`
}

// SavedQuery is SQL that a workspace keeps under a name.
type SavedQuery struct {
	ID   string `json:"id,omitempty" readOnly:"true"`
	Name string `json:"name" minLength:"1" maxLength:"100" pattern:"\\S" patternDescription:"more than spaces"`
	SQLQuery
	Chart   string    `json:"chart,omitempty" enum:"bars,lines" doc:"How the dashboard draws it. Without it, as a table."`
	Pinned  bool      `json:"pinned,omitempty" doc:"The overview shows it."`
	Changed time.Time `json:"changed,omitzero" readOnly:"true"`
}
