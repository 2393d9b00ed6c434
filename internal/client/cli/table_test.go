package cli

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/run/pricing"
)

func TestUsageKeepsTextAndUnknownsAsTheyAre(t *testing.T) {
	var out strings.Builder
	Usage(&out, apitypes.UsageReport{
		GroupBy: []string{"person"},
		Rows:    []apitypes.UsageRow{{Group: []string{"a\x1b[2J\tb"}, Spend: pricing.Spend{ModelCalls: 1, Cost: pricing.Cost{Unpriced: 1}}}},
		Total:   pricing.Spend{ModelCalls: 2, Cost: pricing.Cost{USD: new(1.5), Unpriced: 1}},
	})
	want := `PERSON   MODEL CALLS  TOKENS IN  TOKENS OUT  COST      UNPRICED
a [2J b  1            0          0           unknown   1
Total    2            0          0           $1.5000+  1
Unpriced calls lack token counts or a price. Give the server prices with --prices FILE.
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestFindingsSaysNoneOnlyOfWhatWasChecked(t *testing.T) {
	for want, analysis := range map[string]apitypes.Analysis{
		"not analysed":              {},
		"mostly not checked":        {Findings: &apitypes.FindingCounts{}},
		"none":                      {Findings: &apitypes.FindingCounts{}, Score: new(100)},
		"10 high, 1 low (outdated)": {Findings: &apitypes.FindingCounts{High: 10, Low: 1}, Score: new(20), State: apitypes.Outdated},
	} {
		if got := findings(analysis); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
