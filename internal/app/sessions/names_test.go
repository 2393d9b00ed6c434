package sessions

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/testkit/stacktest"
	"github.com/synapsee/synapsee/internal/testkit/storetest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

var day = time.Date(2026, 7, 16, 23, 0, 0, 0, time.UTC)

func testSubjects(count int) (all []NameSubject) {
	for i := range count {
		all = append(all, NameSubject{ID: fmt.Sprint("session-", i), Start: day})
	}
	return all
}

func checkDistinct(t *testing.T, given map[string]string, want int) {
	t.Helper()
	owners := map[string]bool{}
	for id, name := range given {
		if owners[name] || !resemblesName(name) || name[:6] != "260716" {
			t.Fatalf("%s is named %q", id, name)
		}
		owners[name] = true
	}
	if len(owners) != want {
		t.Errorf("%d names, want %d", len(owners), want)
	}
}

func TestABusyDayHasNamesEnough(t *testing.T) {
	seen, given := snapshot{taken: map[string]bool{}}, map[string]string{}
	for waiting, attempts := testSubjects(100_000), 0; len(waiting) > 0; attempts += attemptsPerRead {
		for _, e := range seen.choose(waiting, attempts) {
			given[e.ID] = e.Name
		}
		waiting = slices.DeleteFunc(waiting, func(s NameSubject) bool { return given[s.ID] != "" })
	}
	checkDistinct(t, given, 100_000)
}

// Among 1,200 sessions of a day some 40 pairs want the same name, and each process meets them in another order.
func TestProcessesAgree(t *testing.T) {
	s, pages := storetest.Open(t), slices.Collect(slices.Chunk(testSubjects(1200), 200))
	var mu sync.Mutex
	var processes sync.WaitGroup
	agreed := map[string]string{}
	for process := range 3 {
		processes.Go(func() {
			registry := NewNames(s)
			for i := range pages {
				given, err := registry.Give(t.Context(), "w", pages[(i+2*process)%len(pages)])
				if err != nil {
					t.Error(err)
				}
				mu.Lock()
				for id, name := range given {
					if other := agreed[id]; other != "" && other != name {
						t.Errorf("%s is named %s and %s", id, other, name)
					}
					agreed[id] = name
				}
				mu.Unlock()
			}
		})
	}
	processes.Wait()
	checkDistinct(t, agreed, 1200)
}

func TestASessionGoesByItsIDWhileNoNameCanBeStored(t *testing.T) {
	s := storetest.Open(t)
	names := NewNames(s)
	for _, step := range []struct {
		change string
		named  bool
	}{{"ADD CONSTRAINT refuse CHECK batch = 0", false}, {"DROP CONSTRAINT refuse", true}} {
		if err := s.Conn().Exec(t.Context(), "ALTER TABLE names "+step.change); err != nil {
			t.Fatal(err)
		}
		given, err := names.Give(t.Context(), "w", testSubjects(1))
		if name := given["session-0"]; err != nil || resemblesName(name) != step.named || name == "" {
			t.Errorf("after %s: got %q, %v", step.change, name, err)
		}
	}
}

func TestNamesAreGivenAfterABatchIsLost(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	if _, err := NewNames(s).Give(t.Context(), "w", testSubjects(1)); err != nil {
		t.Fatal(err)
	}
	if err := s.Delete(t.Context(), "names", "true"); err != nil { // its number stays taken
		t.Fatal(err)
	}
	given, err := NewNames(s).Give(t.Context(), "w", testSubjects(2))
	if err != nil {
		t.Fatal(err)
	}
	checkDistinct(t, given, 2)
}
