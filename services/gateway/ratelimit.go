package gateway

import (
	"maps"
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// burstSeconds is how far a workspace may run ahead of its rate.
const burstSeconds = 5

// rateLimiter limits events a second per workspace. A request is charged after it is taken,
// so one of any size can pass, and a workspace in debt is refused before its body is read.
type rateLimiter struct {
	perSecond int // 0 is no limit

	mu      sync.Mutex
	buckets map[string]*rate.Limiter
	// charged is the time of the latest charge. A bucket that is given an earlier one counts the gap twice.
	charged time.Time
}

func newRateLimiter(perSecond int) *rateLimiter {
	return &rateLimiter{perSecond: min(perSecond, math.MaxInt/burstSeconds), buckets: map[string]*rate.Limiter{}}
}

// wait returns how long a workspace must wait before it sends again.
func (l *rateLimiter) wait(workspace string, now time.Time) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	bucket := l.buckets[workspace]
	if bucket == nil {
		return 0
	}
	debt := max(0, -bucket.TokensAt(now))
	return time.Duration(debt / float64(l.perSecond) * float64(time.Second))
}

func (l *rateLimiter) charge(workspace string, events int, now time.Time) {
	if l.perSecond == 0 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if now.Before(l.charged) {
		now = l.charged
	}
	l.charged = now
	burst := l.perSecond * burstSeconds
	bucket := l.buckets[workspace]
	if bucket == nil {
		bucket = rate.NewLimiter(rate.Limit(l.perSecond), burst)
		l.buckets[workspace] = bucket
	}
	// ReserveN takes no more than the burst. Raising that for the moment adds no tokens.
	bucket.SetBurstAt(now, max(burst, events))
	bucket.ReserveN(now, events)
	bucket.SetBurstAt(now, burst)
}

// prune forgets the workspaces whose buckets are full again.
func (l *rateLimiter) prune(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.buckets, func(_ string, b *rate.Limiter) bool { return b.TokensAt(now) >= float64(b.Burst()) })
}
