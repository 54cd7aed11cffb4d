package accounts

import (
	"slices"
	"sync"
)

// locks orders the changes to each account.
type locks struct {
	open sync.RWMutex // read-locked by every holder
	mu   sync.Mutex
	held map[string]chan struct{}
}

// lock takes names in order, so that two holders of several cannot deadlock.
func (l *locks) lock(names ...string) (unlock func()) {
	l.open.RLock()
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	released := make(chan struct{})
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held == nil {
		l.held = map[string]chan struct{}{}
	}
	for _, name := range names {
		for other := l.held[name]; other != nil; other = l.held[name] {
			l.mu.Unlock()
			<-other
			l.mu.Lock()
		}
		l.held[name] = released
	}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		for _, name := range names {
			delete(l.held, name)
		}
		close(released)
		l.open.RUnlock()
	}
}

// closeAll waits for every holder, and lets no more in.
func (l *locks) closeAll() { l.open.Lock() }
