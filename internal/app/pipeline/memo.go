package pipeline

import (
	"maps"
	"sync"
	"time"
)

const (
	// inFlux is the version of data that is still changing, for which any recent value will do.
	inFlux = -1
	// A value lasts this many times as long as it took to make, which bounds what polling can cost.
	lifeFactor = 20
	minLife    = time.Second
)

// memo keeps recent values by key. They expire even at the same version, since deletion changes no version.
type memo[T any] struct {
	mu      sync.Mutex
	entries map[string]memoEntry[T]
}

type memoEntry[T any] struct {
	value   T
	version int64
	expires time.Time
}

func (m *memo[T]) get(key string, version int64, compute func() (T, error)) (T, error) {
	begun := time.Now()
	m.mu.Lock()
	maps.DeleteFunc(m.entries, func(_ string, e memoEntry[T]) bool { return begun.After(e.expires) })
	entry, held := m.entries[key]
	m.mu.Unlock()
	if held && (version == inFlux || version == entry.version) {
		return entry.value, nil
	}
	value, err := compute()
	if err != nil {
		return value, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil {
		m.entries = map[string]memoEntry[T]{}
	}
	m.entries[key] = memoEntry[T]{
		value, version, time.Now().Add(min(max(minLife, lifeFactor*time.Since(begun)), time.Minute)),
	}
	return value, nil
}
