package compare

import (
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/app/findings"
)

// Run is an analysed run, in what a comparison needs of it.
type Run struct {
	RecordID, SessionID, TraceID string
	Service, Build, Goal         string
	Agents, Models               []string
	Coverage                     findings.Coverage

	Outcome record.Status
	// Guessed is set if Outcome is the real one, and is what the record says.
	Guessed record.Status
	// Scores has the latest value of each name.
	Scores map[string]any
	// Crashed says that an error ended the run.
	Crashed bool
	// Consequences are the findings that are shown within one of Findings.
	Findings, Consequences []record.Finding
	// ToolCalls and ToolFailures count by tool.
	ToolCalls, ToolFailures map[string]int64

	// InputTokens and DurationMS are 0 if they are not known.
	ModelCalls, InputTokens, OutputTokens, DurationMS int64
	// CostUSD is nil unless every call could be priced.
	CostUSD *float64

	// task is the Goal in the form in which goals are compared.
	task string
}

func (r *Run) completed() bool { return r.Outcome == record.Completed }

func (r *Run) failed() bool { return r.Outcome == record.Failed }

// cutShort says that the run did not get to its end, so that nothing follows from what it lacks.
func (r *Run) cutShort() bool { return r.Crashed || r.Outcome == record.Unknown }

// severity gives the rank with which a fingerprint occurs in the run, or 0.
func (r *Run) severity(fingerprint string) (rank int) {
	for _, list := range [][]record.Finding{r.Findings, r.Consequences} {
		for i := range list {
			if list[i].Fingerprint == fingerprint {
				rank = max(rank, list[i].Severity.Rank())
			}
		}
	}
	return rank
}

type runs []*Run

func (rs runs) where(keep func(*Run) bool) (kept runs) {
	for _, r := range rs {
		if keep(r) {
			kept = append(kept, r)
		}
	}
	return kept
}

func (rs runs) share(counts func(*Run) bool) share {
	s := share{runs: len(rs)}
	for _, r := range rs {
		if counts(r) {
			s.hits++
		}
	}
	return s
}

// mean is 0 without a run.
func (rs runs) mean(of func(*Run) float64) (sum float64) {
	for _, r := range rs {
		sum += of(r)
	}
	return sum / float64(max(1, len(rs)))
}

// distinct gives the values that are not empty, sorted.
func (rs runs) distinct(of func(*Run) []string) []string {
	all := []string{}
	for _, r := range rs {
		all = append(all, of(r)...)
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(s string) bool { return s == "" })
}

func (rs runs) side() apitypes.Side {
	s := apitypes.Side{
		Runs:      len(rs),
		Completed: rs.share((*Run).completed).hits,
		Failed:    rs.share((*Run).failed).hits,
		Builds:    rs.distinct(func(r *Run) []string { return []string{r.Build} }),
		Real:      rs.share((*Run).hasRealOutcome).hits,
		RecordID:  rs[0].RecordID,
		SessionID: rs[0].SessionID,
	}
	s.Unknown = s.Runs - s.Completed - s.Failed
	return s
}
