package apitypes

import "time"

// Release is a service's build, and the one that it followed. Builds are ordered by their first analysed runs.
type Release struct {
	Service   string    `json:"service"`
	Build     string    `json:"build"`
	Previous  string    `json:"previous"`
	FirstSeen time.Time `json:"first_seen" doc:"The start of the build's first analysed run."`
}
