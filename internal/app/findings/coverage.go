package findings

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/synapsee/synapsee/internal/analysis/rules"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// ModelRule is the rule of every finding that a model makes.
const ModelRule = "model_judgement"

// CoverageColumns are the columns of the records table that Coverage.Fields scans.
const CoverageColumns = "rules, prompt_version, checked"

// Coverage is what an analysis looked for in a run. A run says nothing of a finding that was not looked for.
type Coverage struct {
	// Rules is the record's Rules as JSON, or empty for a record of release 1.
	Rules         string
	PromptVersion string
	// Checked has the areas.
	Checked []string
}

// Fields points to the values of CoverageColumns.
func (c *Coverage) Fields() []any { return []any{&c.Rules, &c.PromptVersion, &c.Checked} }

// RuleReader reads coverages, and decodes each distinct set of rules once. It is not safe for concurrent use.
type RuleReader struct {
	decoded map[string]map[string]int
}

// Version gives the version of a rule that was applied to a run, or "" if it was not applied.
// Two runs can be compared on a finding only if they have its rule at one version.
func (r *RuleReader) Version(c Coverage, rule string, area record.Area) string {
	if area == record.Checks {
		rule = record.CheckKey(rule)
	}
	checked := slices.Contains(c.Checked, string(area))
	if !checked && (rule == ModelRule || c.Rules == "") {
		return ""
	}
	if rule == ModelRule {
		return c.PromptVersion
	}
	key := cmp.Or(c.Rules, string(area))
	versions, known := r.decoded[key]
	if !known {
		stored := record.Record{Areas: map[record.Area]record.AreaResult{area: {Checked: c.Rules == ""}}}
		_ = json.Unmarshal([]byte(c.Rules), &stored.Rules) // it stays nil for release 1
		versions = rules.Applied(&stored)
		if r.decoded == nil {
			r.decoded = map[string]map[string]int{}
		}
		r.decoded[key] = versions
	}
	if versions[rule] == 0 {
		return ""
	}
	return strconv.Itoa(versions[rule])
}

// CheckedAreasSQL is the column checked, with the area of a workspace's own checks if one was decided, and that of
// efficiency if one of its rules was applied.
const CheckedAreasSQL = `arrayConcat(checked, if(position(rules, '"checks/') > 0, ['checks'], []),
	if(multiSearchAny(rules, ['"oversized_result"', '"slow_outlier"']), ['efficiency'], []))`

// RuleApplied is a condition on the records table: a run was held to a rule, at any version.
func RuleApplied(rule string, area record.Area) store.Condition {
	switch {
	case area == record.Checks:
		return store.Where("JSONHas(rules, ?)", record.CheckKey(rule))
	case area == record.Efficiency:
		return store.Where("JSONHas(rules, ?)", rule)
	case rule == ModelRule:
		return store.Where("has(checked, ?)", string(area))
	}
	return store.Where("has(checked, ?) AND (rules = '' OR JSONHas(rules, ?))", string(area), rule)
}
