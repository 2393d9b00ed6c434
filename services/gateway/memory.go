package gateway

import (
	"math/bits"
	"sync"
	"sync/atomic"
)

const (
	// maxInFlightBytes leaves room for the largest request as JSON, as protobuf and split, all at once.
	maxInFlightBytes = 256 << 20

	// Buffers are pooled in powers of two between these. Larger ones are rare, and too costly to keep.
	minPooledBits, maxPooledBits = 12, 22
)

// budget bounds the memory that the bodies of requests hold, and reuses it.
type budget struct {
	limit int64
	used  atomic.Int64
	pools [maxPooledBits + 1]sync.Pool
}

// lease is one request's share of the budget. It ends with its last release.
type lease struct {
	budget   *budget
	holders  atomic.Int32
	reserved int64
	pooled   []*[]byte
}

func (b *budget) lease() *lease {
	l := &lease{budget: b}
	l.retain()
	return l
}

// reserve claims size bytes, unless the budget does not have them.
func (l *lease) reserve(size int) bool {
	if l.budget.used.Add(int64(size)) > l.budget.limit {
		l.budget.used.Add(-int64(size))
		return false
	}
	l.reserved += int64(size)
	return true
}

// buffer returns an empty buffer with room for size bytes, or nil if the budget does not have them.
func (l *lease) buffer(size int) []byte {
	class := max(minPooledBits, bits.Len(uint(size)))
	if class > maxPooledBits {
		if !l.reserve(size) {
			return nil
		}
		return make([]byte, 0, size)
	}
	if !l.reserve(1 << class) {
		return nil
	}
	buf, ok := l.budget.pools[class].Get().(*[]byte)
	if !ok {
		buf = new(make([]byte, 0, 1<<class))
	}
	l.pooled = append(l.pooled, buf)
	return *buf
}

// grow moves a buffer's content to one with room for size bytes, or returns nil if the budget does not have them.
func (l *lease) grow(buf []byte, size int) []byte {
	larger := l.buffer(size)
	if larger == nil {
		return nil
	}
	if cap(buf) > 1<<maxPooledBits {
		l.reserved -= int64(cap(buf))
		l.budget.used.Add(-int64(cap(buf)))
	}
	return append(larger, buf...)
}

func (l *lease) retain() { l.holders.Add(1) }

func (l *lease) release() {
	if l.holders.Add(-1) > 0 {
		return
	}
	for _, buf := range l.pooled {
		l.budget.pools[bits.Len(uint(cap(*buf)))-1].Put(buf)
	}
	l.budget.used.Add(-l.reserved)
}
