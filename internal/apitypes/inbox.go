package apitypes

import "time"

// Change names the things to change about sessions. All else stays as it is.
type Change struct {
	Status       string   `json:"status,omitempty" maxLength:"64"`
	AddLabels    []string `json:"add_labels,omitempty" maxItems:"50"`
	RemoveLabels []string `json:"remove_labels,omitempty" maxItems:"50"`
	Flagged      *bool    `json:"flagged,omitempty"`
	Archived     *bool    `json:"archived,omitempty" doc:"true keeps the status. false also makes a closed status todo."`
	Assignee     *string  `json:"assignee,omitempty" maxLength:"200" doc:"Empty for nobody."`
}

// IsEmpty reports whether the change names nothing.
func (c Change) IsEmpty() bool {
	return c.Status == "" && len(c.AddLabels)+len(c.RemoveLabels) == 0 && c.Flagged == nil && c.Archived == nil &&
		c.Assignee == nil
}

// Undone is the outcome of an undo.
type Undone struct {
	Restored int `json:"restored" doc:"Sessions of which something was put back. What was changed again since then stays."`
}

// Note is something that a person wrote on a session.
type Note struct {
	ID      string    `json:"id"`
	Author  string    `json:"author" doc:"The key's or the user's name; empty without keys."`
	Created time.Time `json:"created"`
	Text    string    `json:"text"`
}

// ViewFilter is what users choose of a view.
type ViewFilter struct {
	Name  string `json:"name" minLength:"1" maxLength:"60"`
	Query string `json:"query" maxLength:"4096" doc:"Filters of GET /sessions, as a query string." example:"state=open&label=refunds"`
}

// SavedView is a filter with a name, which the whole workspace shares.
type SavedView struct {
	ID string `json:"id"`
	ViewFilter
}

// InboxOverview is what a workspace has defined, and the labels and assignees in use, at most 1,000 of each.
type InboxOverview struct {
	Statuses  []ThreadStatus `json:"statuses"`
	Views     []SavedView    `json:"views"`
	Labels    []string       `json:"labels"`
	Assignees []string       `json:"assignees"`
}

// StatusStyle is what users choose of a status.
type StatusStyle struct {
	Name     string `json:"name" minLength:"1" maxLength:"60"`
	Category string `json:"category" enum:"open,closed" doc:"A closed status archives its sessions."`
	Color    string `json:"color" pattern:"^#[0-9a-fA-F]{6}$" patternDescription:"a colour such as #2563eb"`
	Icon     string `json:"icon" minLength:"1" maxLength:"16" doc:"A symbol or an emoji."`
}

// ThreadStatus is one of a workspace's statuses.
type ThreadStatus struct {
	ID string `json:"id"`
	StatusStyle
	BuiltIn bool `json:"built_in"`
}
