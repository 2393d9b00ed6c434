package analysis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/analysis/checks"
	"github.com/synapsee/synapsee/internal/analysis/rules"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
)

// versionsPerSeverity sets a rule with another severity apart, so that no comparison takes that for a change
// in the agent.
const versionsPerSeverity = 1000

// AddChecks adds what a workspace's own checks made of the run.
func (d *Draft) AddChecks(results ...checks.Result) {
	d.checked = append(d.checked, results...)
	for _, r := range results {
		// A check that failed and found nothing says nothing, to a comparison or of a fix.
		if r.Error == nil || len(r.Findings) > 0 {
			d.applied[record.CheckKey(r.Check.ID)] = r.Check.Version
		}
	}
}

// ChangeRules turns built-in rules off, or gives them another severity.
func (d *Draft) ChangeRules(settings []apitypes.RuleSetting) {
	for _, rule := range rules.All {
		at := slices.IndexFunc(settings, func(s apitypes.RuleSetting) bool { return s.Rule == rule.ID })
		if at >= 0 {
			d.changeRule(rule, record.Severity(settings[at].Severity))
		}
	}
}

func (d *Draft) changeRule(rule rules.Rule, severity record.Severity) {
	result := d.results[rule.Area]
	for i, f := range result.Findings {
		if f.Rule != rule.ID {
			continue
		}
		if endsRun(f) {
			d.endings = append(d.endings, f)
		}
		result.Findings[i].Severity = severity
	}
	switch {
	case d.applied[rule.ID] == 0:
	case severity != apitypes.RuleOff:
		d.applied[rule.ID] += versionsPerSeverity * severity.Rank()
	default:
		delete(d.applied, rule.ID)
		result.Limit = strings.TrimSpace(result.Limit + " The rule " + rule.ID + " is turned off.")
		remains := func(other rules.Rule) bool { return other.Area == rule.Area && d.applied[other.ID] != 0 }
		if !slices.ContainsFunc(rules.All, remains) {
			result.NotChecked, result.Limit = "The rules that could apply are turned off.", ""
		}
	}
	result.Findings = slices.DeleteFunc(result.Findings,
		func(f record.Finding) bool { return f.Severity == apitypes.RuleOff })
	d.results[rule.Area] = result
	if rule.Area == record.Efficiency && len(result.Findings) == 0 {
		delete(d.results, rule.Area)
	}
}

// checkFindings need no vetting, and none is dropped: a check that has no finding counts as clean.
func (d *Draft) checkFindings() (findings []record.Finding) {
	for _, r := range d.checked {
		for _, f := range r.Findings {
			identify(&f)
			findings = append(findings, f)
		}
	}
	return findings
}

func (d *Draft) checkErrors() (failures []record.CheckError) {
	for _, r := range d.checked {
		if r.Error != nil {
			failures = append(failures, *r.Error)
		}
	}
	return failures
}

// checksArea gives no score where a check failed and none matched, since 100 would say that the run is clean.
func (d *Draft) checksArea(lost int) record.AreaResult {
	var gap string
	if failures := d.checkErrors(); len(failures) > 0 {
		gap = fmt.Sprintf("Checks that could not be evaluated on this run: %d of %d.",
			len(failures), len(d.checked))
	}
	if gap != "" && lost == 0 {
		return record.AreaResult{Reason: gap}
	}
	return record.AreaResult{Checked: true, Score: new(max(0, 100-lost)), Limit: gap}
}
