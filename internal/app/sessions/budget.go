package sessions

import "sync"

// readers is the memory that all of a process's loaded Conversations share.
var readers = newBudget(96 << 20)

// smallLoad is the size up to which a load may use the last quarter of a budget, so that large ones do not hold it up.
const smallLoad = 4 << 20

// budget bounds memory whose need shows only as it is used. Holders that all wait for more would wait for ever,
// so one at a time may go over the limit. The bound is therefore the limit plus the largest single load.
type budget struct {
	mu          sync.Mutex
	freed       *sync.Cond
	limit, used int
	overdrawn   bool
}

func newBudget(limit int) *budget {
	b := &budget{limit: limit}
	b.freed = sync.NewCond(&b.mu)
	return b
}

// share is one load's part of a budget.
type share struct {
	*budget
	size               int
	overdraw, released bool
}

// growTo waits until the share may have a size.
func (s *share) growTo(size int) {
	limit := s.limit
	if size > smallLoad {
		limit -= limit / 4
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for size > s.size && !s.overdraw && !s.released {
		switch {
		case s.used+size-s.size <= limit:
			s.used += size - s.size
			s.size = size
		case !s.overdrawn:
			s.overdrawn, s.overdraw = true, true
		default:
			s.freed.Wait()
		}
	}
}

func (s *share) isOverdrawn() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.overdraw
}

func (s *share) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.used -= s.size
	s.overdrawn = s.overdrawn && !s.overdraw
	s.size, s.overdraw, s.released = 0, false, true
	s.freed.Broadcast()
}
