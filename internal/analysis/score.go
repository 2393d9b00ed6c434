package analysis

import (
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes/record"
)

// penalty is what a finding takes from its area's 100 points.
var penalty = map[record.Severity]int{record.Low: 5, record.Medium: 20, record.High: 40}

// score gives each area's result, and a whole that is halfway between their mean and the worst of them.
func (d *Draft) score(findings []record.Finding) (map[record.Area]record.AreaResult, *int) {
	lost := map[record.Area]int{}
	for _, f := range findings {
		lost[f.Area] += penalty[f.Severity]
	}
	areas := make(map[record.Area]record.AreaResult, len(record.Areas))
	sum, checked, worst := 0, 0, 100
	for area, result := range d.results {
		if result.NotChecked != "" && lost[area] == 0 {
			areas[area] = record.AreaResult{Reason: result.NotChecked}
			continue
		}
		score := max(0, 100-lost[area])
		areas[area] = record.AreaResult{Checked: true, Score: &score, Limit: result.Limit + result.NotChecked}
		if slices.Contains(record.Areas, area) {
			sum, checked, worst = sum+score, checked+1, min(worst, score)
		}
	}
	if len(d.checked) > 0 {
		areas[record.Checks] = d.checksArea(lost[record.Checks])
	}
	if checked < record.MinScoredAreas {
		return areas, nil
	}
	// These add nothing where they pass, so that writing checks or asking for an audit raises no score.
	for _, area := range []record.Area{record.Instructions, record.Efficiency, record.Checks} {
		if lost[area] > 0 {
			score := *areas[area].Score
			sum, checked, worst = sum+min(score, sum/checked), checked+1, min(worst, score)
		}
	}
	return areas, new((sum/checked + worst) / 2)
}
