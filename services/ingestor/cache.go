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
)

// cache holds units that are the same in memory and in both stores. A batch takes its units out and puts them
// back once it has been written, so a failure leaves none that is ahead of the stores.
type cache struct {
	mu           sync.Mutex
	live, frozen *shelf
}

// shelf holds units in the order of their use.
type shelf struct {
	*simplelru.LRU[store.UnitID, *unit]
	weight, limit int
}

func newCache(limit int) *cache {
	return &cache{live: newShelf(limit / liveShare), frozen: newShelf(limit)}
}

func newShelf(limit int) *shelf {
	s := &shelf{limit: limit}
	s.LRU, _ = simplelru.NewLRU(math.MaxInt, func(_ store.UnitID, u *unit) { s.weight -= u.weight() }) // fails only on a size of 0
	return s
}

// put gives the units that no longer fit. One that is over the limit alone stays, or each of its events would load it again.
func (s *shelf) put(u *unit) (displaced []*unit) {
	s.Add(u.id, u)
	for s.weight += u.weight(); s.weight > s.limit && s.Len() > 1; {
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
		return u
	}
	u, held := c.frozen.Peek(id)
	if held {
		c.frozen.Remove(id)
		u.thaw()
	}
	return u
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
			c.frozen.put(u)
		}
	}
}

// expire drops the units that were last used before a time.
func (c *cache) expire(before time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range []*shelf{c.live, c.frozen} {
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
}
