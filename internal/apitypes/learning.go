package apitypes

import (
	"fmt"
	"time"
)

// Risk is what a service's own model makes of a run.
type Risk struct {
	_ struct{} `nullable:"true"`

	Value   float64 `json:"value" minimum:"0" maximum:"1" doc:"The chance that it failed. That of a labelled run is from a model that had not seen it."`
	Flagged bool    `json:"flagged" doc:"About one passed run in ten, or fewer, has so high a value."`
}

func (r *Risk) String() string {
	switch {
	case r == nil:
		return ""
	case r.Flagged:
		return fmt.Sprintf("%.0f%%, flagged", 100*r.Value)
	}
	return fmt.Sprintf("%.0f%%", 100*r.Value)
}

// Learning is how far a service's model has come. Its figures are cross-validated, and null without a model.
type Learning struct {
	Service     string    `json:"service"`
	Labelled    int64     `json:"labelled" doc:"Runs with a real outcome. The latest 5,000 are learned from."`
	Failed      int64     `json:"failed" doc:"Those of them that failed."`
	Ready       bool      `json:"ready" doc:"It has a model that beats both chance and the number of steps. Only then have its runs a risk."`
	Explanation string    `json:"explanation"`
	AUROC       *float64  `json:"auroc" doc:"The chance that a failed run gets a higher risk than a passed one."`
	StepsAUROC  *float64  `json:"steps_auroc" doc:"The same for the number of steps alone."`
	Caught      *float64  `json:"caught" doc:"The share of failed runs that it flags."`
	FalseAlarms *float64  `json:"false_alarms" doc:"The share of passed runs that it flags."`
	Trained     time.Time `json:"trained,omitzero"`
}

// LearningRequest names a service to train now.
type LearningRequest struct {
	Service string `json:"service" maxLength:"4096"`
}

// LearningDetail adds what to do next.
type LearningDetail struct {
	Learning
	Differences []Difference `json:"differences" doc:"What sets the failed runs apart, the surest first. None of it is known to be a cause."`
	Tried       int          `json:"tried" doc:"How many things were tried for that."`
	Compared    RunCounts    `json:"compared" doc:"The runs that were looked at for that."`
	LabelNext   []Session    `json:"label_next" doc:"The runs that the model is least sure of, or without one the latest."`
}

// RunCounts counts runs by their real outcome.
type RunCounts struct {
	Failed int `json:"failed"`
	Passed int `json:"passed"`
}

// Difference is something that failed runs have more often than passed ones, or less often.
type Difference struct {
	Kind   string    `json:"kind" enum:"tool,tool_error,argument,model,build,attribute"`
	Value  string    `json:"value"`
	Having RunCounts `json:"having"`
	Chance float64   `json:"chance" doc:"That of so great a difference by luck, corrected for the number of things tried."`
}

// Likeness sets a run beside the passed run that is most like it.
type Likeness struct {
	Risk      *Risk     `json:"risk"`
	Peers     int64     `json:"peers" doc:"How many labelled runs with a request alike it was compared with."`
	SessionID string    `json:"session_id,omitempty" doc:"The passed one among them that did most nearly the same."`
	Steps     *StepDiff `json:"steps,omitempty" doc:"Where the two differ, which need not be the cause of a failure."`
}
