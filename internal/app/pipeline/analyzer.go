package pipeline

import (
	"context"
	"encoding/json"

	"github.com/synapsee/synapsee/internal/apitypes"
)

// AnalyzerNote is what an analyzer commits with a partition's offset. Status has no other way to hear from it.
type AnalyzerNote struct {
	Off      bool  `json:"off,omitempty"`
	Waiting  int64 `json:"waiting,omitempty"`
	Searched bool  `json:"searched,omitempty"`
}

func (n AnalyzerNote) String() string {
	encoded, _ := json.Marshal(n) // plain values always encode
	return string(encoded)
}

// AnalyzerStatus says how far automatic analysis has come.
func (m *Monitor) AnalyzerStatus(ctx context.Context) (apitypes.AnalyzerStatus, error) {
	group, err := m.Kafka.Analyzers(ctx)
	if err != nil {
		return apitypes.AnalyzerStatus{}, err
	}
	status := apitypes.AnalyzerStatus{Instances: group.Members, Lag: group.Lag}
	off, searching := false, false
	for _, text := range group.Notes {
		var note AnalyzerNote
		_ = json.Unmarshal([]byte(text), &note) // a partition with no note has yet to be searched
		status.WaitingSessions += note.Waiting
		off = off || note.Off
		searching = searching || !note.Searched
	}
	switch {
	case group.Members == 0:
		status.State = apitypes.AnalyzerNotRunning
	case off:
		status.State = apitypes.AnalyzerOff
	case searching:
		status.State = apitypes.AnalyzerSearching
	case status.Lag > 0 || status.WaitingSessions > 0:
		status.State = apitypes.AnalyzerWorking
	default:
		status.State = apitypes.AnalyzerIdle
	}
	status.Message = analyzerMessages[status.State]
	return status, nil
}

var analyzerMessages = map[string]string{
	apitypes.AnalyzerNotRunning: "No analyzer is running, so there is no automatic analysis, no alert " +
		"and no retention, and deleted data stays on disk. Start `synapsee analyzer`.",
	apitypes.AnalyzerOff:       "Automatic analysis is turned off by --analyze-after=0.",
	apitypes.AnalyzerSearching: "The analyzer is searching the stored sessions for those that have no record.",
	apitypes.AnalyzerWorking:   "The analyzer has sessions that wait to go quiet, or for their turn.",
	apitypes.AnalyzerIdle:      "The analyzer is idle.",
}
