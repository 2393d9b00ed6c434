package session

// Triage is what people have made of a thread. Package inbox keeps it.
type Triage struct {
	Status   string   `json:"status" doc:"The id of one of the workspace's statuses."`
	Archived bool     `json:"archived" doc:"It has a closed status, or was archived. state=closed lists these."`
	Labels   []string `json:"labels"`
	Flagged  bool     `json:"flagged"`
	Assignee string   `json:"assignee"`
	Notes    int      `json:"notes" doc:"How many notes it has."`
}

// The kinds of thread.
const (
	KindObserved = "observed"
	KindTalk     = "talk"
)
