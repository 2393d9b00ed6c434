package sessions

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestLoadsStayWithinTheBudgetButForOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit, each, step = 64 << 20, 100 << 20, 1 << 20
		b := newBudget(limit)
		var mu sync.Mutex
		held, peak := 0, 0
		note := func(bytes int) {
			mu.Lock()
			defer mu.Unlock()
			held += bytes
			peak = max(peak, held)
		}
		var loads sync.WaitGroup
		for range 24 {
			loads.Go(func() {
				s := share{budget: b}
				for size := step; size <= each; size += step {
					s.growTo(size)
					note(step)
					time.Sleep(time.Millisecond)
				}
				note(-each)
				s.release()
			})
		}
		loads.Wait()
		if peak > limit+each || b.used != 0 || b.overdrawn {
			t.Errorf("the loads held %d MiB at once, and left %+v", peak>>20, b)
		}
	})
}

func TestASmallLoadDoesNotWaitForLargeOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBudget(64 << 20)
		large := []*share{{budget: b}, {budget: b}, {budget: b}}
		for _, s := range large {
			go s.growTo(48 << 20)
			synctest.Wait()
		}
		small := share{budget: b}
		small.growTo(smallLoad) // a wait here would be a deadlock, which fails the test
		if small.size != smallLoad || large[2].size != 0 {
			t.Errorf("the small load has %d bytes, and the last large one %d", small.size, large[2].size)
		}
		large[1].release()
	})
}
