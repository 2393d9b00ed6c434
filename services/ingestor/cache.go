package ingestor

import (
	"iter"
	"math"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/synapsee/synapsee/internal/engine/store"
)

const (
	// idleUnit is how long a unit stays in memory without news.
	idleUnit = 10 * time.Minute
	// A unit of up to smallUnit events is so quick to thaw that it is frozen after each write.
	// Larger ones stay live while they are no more than one in liveShare of the cache's events.
	smallUnit = 200
	liveShare = 10
	// A trace seldom grows after its root span, so those that have just had theirs share one in endedShare.
	// Memory that the cache holds makes the garbage collector run more often.
	endedShare = 10
)

// cache holds units that are the same in memory and in both stores. A batch takes its units out and puts them
// back once it has been written, so a failure leaves none that is ahead of the stores.
type cache struct {
	mu                  sync.Mutex
	live, frozen, ended *lru
}

// lru holds units in the order of their use.
type lru struct {
	*simplelru.LRU[store.UnitID, *unit]
	weight, limit int
	largest       *unit
}

func newCache(limit int) *cache {
	return &cache{live: newLRU(limit / liveShare), frozen: newLRU(limit), ended: newLRU(limit / endedShare)}
}

func newLRU(limit int) *lru {
	s := &lru{limit: limit}
	s.LRU, _ = simplelru.NewLRU(math.MaxInt, s.removed) // fails only on a size of 0
	return s
}

func (s *lru) removed(_ store.UnitID, u *unit) {
	s.weight -= u.weight()
	if u == s.largest {
		s.largest = nil
	}
}

func (s *lru) largestWeight() int {
	if s.largest == nil {
		return 0
	}
	return s.largest.weight()
}

// put gives the units that no longer fit. The largest does not count, or each event of a unit that is over the
// limit alone would load it again.
func (s *lru) put(u *unit) (displaced []*unit) {
	s.Add(u.id, u)
	s.weight += u.weight()
	if s.largest == nil || u.weight() >= s.largest.weight() {
		s.largest = u
	}
	for s.weight-s.largestWeight() > s.limit {
		_, oldest, _ := s.RemoveOldest()
		displaced = append(displaced, oldest)
	}
	return displaced
}

// take returns nil for a unit that is not there.
func (c *cache) take(id store.UnitID) *unit {
	c.mu.Lock()
	defer c.mu.Unlock()
	if u, held := c.live.Peek(id); held {
		c.live.Remove(id)
		u.ended = false
		return u
	}
	for _, s := range []*lru{c.frozen, c.ended} {
		if u, held := s.Peek(id); held {
			s.Remove(id)
			u.thaw()
			u.ended = false
			return u
		}
	}
	return nil
}

func (c *cache) put(units iter.Seq[*unit]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	for u := range units {
		u.used = now
		cold := []*unit{u}
		if u.events > smallUnit {
			cold = c.live.put(u)
		}
		for _, u := range cold {
			u.freeze()
			if u.ended {
				c.ended.put(u)
			} else {
				c.frozen.put(u)
			}
		}
	}
}

// expire drops the units that were last used before a time.
func (c *cache) expire(before time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range []*lru{c.live, c.frozen, c.ended} {
		for _, u, ok := s.GetOldest(); ok && u.used.Before(before); _, u, ok = s.GetOldest() {
			s.RemoveOldest()
		}
	}
}

func (c *cache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.live.Purge()
	c.frozen.Purge()
	c.ended.Purge()
}
