package daemon

import (
	"maps"
	"slices"
	"sync"
)

// accountLocks orders the changes to each account. No lock is held across a prompt.
type accountLocks struct {
	mu   sync.Mutex
	held map[string]chan struct{}
}

func (l *accountLocks) names() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Keys(l.held))
}

func (l *accountLocks) lock(name string) (unlock func()) {
	l.mu.Lock()
	for l.held[name] != nil {
		released := l.held[name]
		l.mu.Unlock()
		<-released
		l.mu.Lock()
	}
	defer l.mu.Unlock()
	if l.held == nil {
		l.held = map[string]chan struct{}{}
	}
	released := make(chan struct{})
	l.held[name] = released
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.held, name)
		close(released)
	}
}
