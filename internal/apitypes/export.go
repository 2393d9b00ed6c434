package apitypes

import "time"

// The formats of an export.
const (
	ExportParquet = "parquet"
	ExportOTLP    = "otlp"
	ExportChat    = "chat"
)

const (
	// ExportManifestName is that of an export's last file, and ExportManifestKind is in each.
	ExportManifestName = "manifest.json"
	ExportManifestKind = "synapsee-export/1"
)

// ExportManifest says what an export holds. Only a whole export has one.
type ExportManifest struct {
	Kind      string `json:"kind"`
	Format    string `json:"format"`
	Workspace string `json:"workspace"`
	// Filter is the query string that selected the sessions.
	Filter   string    `json:"filter"`
	Started  time.Time `json:"started"`
	Sessions int       `json:"sessions"`
	// Warnings say why the filter may not select what was meant.
	Warnings []string `json:"warnings,omitempty"`
	// Gaps are the sessions that the server could not give in full.
	Gaps  []ExportGap  `json:"gaps"`
	Files []ExportFile `json:"files"`
}

// ExportGap counts the sessions that lack content for one reason, and names the first of them.
type ExportGap struct {
	Reason   string   `json:"reason"`
	Sessions int      `json:"sessions"`
	Examples []string `json:"examples"`
}

// ExportFile is a file of an export.
type ExportFile struct {
	Name  string `json:"name"`
	Bytes int64  `json:"bytes"`
	// Rows counts a table's rows, a request's events, or lines.
	Rows int64 `json:"rows"`
	// Source is the one to send OTLP to, where that decided which parser read it.
	Source string `json:"source,omitempty"`
}
