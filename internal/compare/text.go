package compare

import "fmt"

// MeasureText is a Measure as people and models read it.
type MeasureText struct{ Name, Before, After, Change string }

// Measures gives the means per run as text.
func (c Comparison) Measures() []MeasureText {
	text := func(name, format string, m *Measure) MeasureText {
		if m == nil {
			return MeasureText{name, "unknown", "unknown", ""}
		}
		t := MeasureText{name, fmt.Sprintf(format, m.Before), fmt.Sprintf(format, m.After), ""}
		if m.ChangePercent != nil {
			t.Change = fmt.Sprintf("%+.1f%%", *m.ChangePercent)
		}
		return t
	}
	return []MeasureText{
		text("input tokens", "%.0f", &c.InputTokens), text("output tokens", "%.0f", &c.OutputTokens),
		text("model calls", "%.1f", &c.ModelCalls), text("cost", "$%.5f", c.CostUSD),
	}
}

// FindingGroup is the findings that fared alike.
type FindingGroup struct {
	Name     string
	Findings []ComparedFinding
}

// Findings gives the groups in the order in which they are shown.
func (c Comparison) Findings() []FindingGroup {
	return []FindingGroup{{"new", c.New}, {"fixed", c.Fixed}, {"remaining", c.Remaining}, {"unchecked", c.Unchecked}}
}

func (s Saving) String() string {
	return fmt.Sprintf("estimated %.0f input tokens a run, measured %.0f (a call: %.0f and %.0f)", s.Estimated, s.Measured, s.EstimatedPerCall, s.MeasuredPerCall)
}
