package planted

import (
	"testing"

	"github.com/synapsee/synapsee/internal/apitypes/record"
)

func TestFaultsAreFoundAndTwinsAreClean(t *testing.T) {
	const n = 60
	results, err := Run(Developed, 7, n)
	if err != nil {
		t.Fatal(err)
	}
	found := map[record.Area]int{}
	for _, r := range results {
		if r.Found {
			found[r.Area]++
		}
		for _, f := range r.FalseFindings {
			t.Errorf("the twin of %s: %s", r.Name, f.What)
		}
	}
	for _, area := range record.Areas {
		if found[area]*100 < n*95 {
			t.Errorf("%s: found %d of %d", area, found[area], n)
		}
	}
}
