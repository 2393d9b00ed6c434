package ingestor

import (
	"iter"
	"math"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/synapsee/synapsee/internal/graph"
	"github.com/synapsee/synapsee/internal/resolve"
	"github.com/synapsee/synapsee/internal/store"
)

// idleUnit is how long a unit stays in memory without news.
const idleUnit = 3 * time.Minute

// unit is a unit in memory.
type unit struct {
	id store.UnitID
	*resolve.Unit
	ledger graph.Ledger
	// unwritten says that the summary or the graph may lack something that the facts say.
	unwritten bool
	used      time.Time
}

type unitSet map[store.UnitID]*unit

func newUnit(id store.UnitID) *unit {
	return &unit{id: id, Unit: resolve.NewUnit(id.Unit), unwritten: true}
}

// weight is in events. A unit of one event takes as much memory as a few events do.
func (u *unit) weight() int { return u.Len() + 3 }

// cache holds units that are the same in memory and in both stores. A batch takes its units out and puts them
// back once it has been written, so a failure leaves none that is ahead of the stores.
type cache struct {
	mu            sync.Mutex
	units         *simplelru.LRU[store.UnitID, *unit]
	weight, limit int
}

func newCache(limit int) *cache {
	c := &cache{limit: limit}
	c.units, _ = simplelru.NewLRU(math.MaxInt, func(_ store.UnitID, u *unit) { c.weight -= u.weight() }) // fails only on a size of 0
	return c
}

// take returns nil for a unit that is not there.
func (c *cache) take(id store.UnitID) *unit {
	c.mu.Lock()
	defer c.mu.Unlock()
	u, _ := c.units.Peek(id)
	c.units.Remove(id)
	return u
}

func (c *cache) put(units iter.Seq[*unit]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for u := range units {
		u.used, c.weight = time.Now(), c.weight+u.weight()
		c.units.Add(u.id, u)
	}
	// A unit that is over the limit alone would have to be loaded again for each of its events.
	for c.weight > c.limit && c.units.Len() > 1 {
		c.units.RemoveOldest()
	}
}

// expire drops the units that were last used before a time.
func (c *cache) expire(before time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, u, ok := c.units.GetOldest(); ok && u.used.Before(before); _, u, ok = c.units.GetOldest() {
		c.units.RemoveOldest()
	}
}

func (c *cache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.units.Purge()
}
