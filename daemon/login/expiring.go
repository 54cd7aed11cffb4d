package login

import (
	"sync"
	"time"
)

// expiring is a map whose values last for a fixed time, which a suspend counts towards.
type expiring[K comparable, V any] struct {
	lifetime time.Duration
	uptime   func() time.Duration
	discard  func(V) // may be nil

	mu     sync.Mutex
	values map[K]expiringValue[V]
}

type expiringValue[V any] struct {
	value V
	until time.Duration
	timer *time.Timer
}

func newExpiring[K comparable, V any](lifetime time.Duration, uptime func() time.Duration, discard func(V)) *expiring[K, V] {
	if discard == nil {
		discard = func(V) {}
	}
	return &expiring[K, V]{lifetime: lifetime, uptime: uptime, discard: discard, values: map[K]expiringValue[V]{}}
}

func (e *expiring[K, V]) put(key K, value V) {
	e.drop(key)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.values[key] = expiringValue[V]{value, e.uptime() + e.lifetime, time.AfterFunc(e.lifetime, func() { e.drop(key) })}
}

func (e *expiring[K, V]) get(key K) (value V, ok bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.values[key].value, e.uptime() < e.values[key].until
}

func (e *expiring[K, V]) has(key K) bool {
	_, ok := e.get(key)
	return ok
}

// take removes a value, and returns it if it has not expired.
func (e *expiring[K, V]) take(key K) (value V, ok bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	kept, ok := e.values[key]
	if !ok {
		return value, false
	}
	delete(e.values, key)
	kept.timer.Stop()
	if e.uptime() >= kept.until {
		e.discard(kept.value)
		return value, false
	}
	return kept.value, true
}

func (e *expiring[K, V]) drop(key K) {
	if value, ok := e.take(key); ok {
		e.discard(value)
	}
}
