package api_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/testkit/problemstest"
)

func TestWhatTheOverviewReads(t *testing.T) {
	t.Parallel()
	type run = problemstest.Run
	f := newFixture(t)
	day := func(n int) time.Time { return time.Date(2026, 3, n, 10, 0, 0, 0, time.UTC) }
	f.play(
		run{Session: "a", Service: "bakery", Build: "9", Bloated: true, Start: day(1), Environment: "test"},
		run{Session: "b", Service: "bakery", Build: "10", Bloated: true, Start: day(2)},
		run{Session: "c", Service: "bakery", Build: "11", Start: day(4)},
		run{Session: "d", Service: "florist", Build: "1", Start: day(3)},
	)

	for query, want := range map[string][]string{
		"":                 {"2 of 2"},
		"from=2026-03-02":  {"1 of 2"},
		"from=2026-03-03":  nil,
		"environment=test": {"1 of 2"},
		"build=10":         {"1 of 2"},
		"service=florist":  nil,
		"q=VOUCH+bak":      {"2 of 2"},
		"q=a+zebra":        nil,
	} {
		var got []string
		for _, p := range get[page.List[apitypes.Problem]](f, "/problems?"+query).Items {
			got = append(got, fmt.Sprint(p.Selected.Sessions, " of ", p.Sessions))
		}
		if !cmp.Equal(got, want) {
			t.Errorf("the problems for %q are in %q sessions, want %q", query, got, want)
		}
	}

	newest := []apitypes.Release{{Service: "bakery", Build: "11", Previous: "10", FirstSeen: day(4)}}
	earlier := []apitypes.Release{{Service: "bakery", Build: "10", Previous: "9", FirstSeen: day(2)}}
	for query, want := range map[string][]apitypes.Release{
		"": newest, "from=2026-03-04": newest, "to=2026-03-03": earlier, "build=10": earlier, "build=9": {},
	} {
		got := get[page.List[apitypes.Release]](f, "/comparisons/releases?"+query).Items
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("the releases for %q:\n%s", query, diff)
		}
	}

	names := get[apitypes.SessionNames](f, "/names?session=b&session=nobody").Items
	if len(names) != 1 || names[0].ID != "b" || names[0].Name != get[apitypes.SessionDetail](f, "/sessions/b").Name {
		t.Errorf("the names are %+v", names)
	}
}
