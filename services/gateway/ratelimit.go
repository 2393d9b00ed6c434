package gateway

import (
	"maps"
	"sync"
	"time"
)

// burst is how far a workspace may run ahead of its rate.
const burst = 5 * time.Second

// rateLimiter limits events a second per workspace. A request is charged after it is taken,
// so one of any size can pass, and a workspace in debt is refused before its body is read.
type rateLimiter struct {
	perSecond int // 0 is no limit

	mu     sync.Mutex
	paidAt map[string]time.Time // when what each workspace has sent will be within its rate
}

func newRateLimiter(perSecond int) *rateLimiter {
	return &rateLimiter{perSecond: perSecond, paidAt: map[string]time.Time{}}
}

// wait returns how long a workspace must wait before it sends again.
func (l *rateLimiter) wait(workspace string, now time.Time) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return max(0, l.paidAt[workspace].Sub(now.Add(burst)))
}

func (l *rateLimiter) charge(workspace string, events int, now time.Time) {
	if l.perSecond == 0 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if paidAt := l.paidAt[workspace]; paidAt.After(now) {
		now = paidAt
	}
	l.paidAt[workspace] = now.Add(time.Duration(events) * time.Second / time.Duration(l.perSecond))
}

func (l *rateLimiter) prune(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.paidAt, func(_ string, paidAt time.Time) bool { return paidAt.Before(now) })
}
