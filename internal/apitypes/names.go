package apitypes

// SessionName is what people call a session.
type SessionName struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Title string `json:"title,omitempty" doc:"The role usage does not see it."`
}

// SessionNames leaves out the ids that no session has.
type SessionNames struct {
	Items []SessionName `json:"items"`
}
