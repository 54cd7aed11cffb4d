package daemon

import (
	"sync"
	"time"

	"keyrhythm/capture"
)

// A rejected try is learned only if a pass follows this soon, at the same prompt.
const retryWindow = 30 * time.Second

// prompt is a place where a person retries.
type prompt struct {
	source
	service, tty string
}

func (a *attempt) prompt() prompt {
	return prompt{a.caller.source(a.owner.Name), a.caller.service, a.caller.tty}
}

// pendingTries holds rejected tries in memory until they are learned or wiped.
type pendingTries struct {
	mu sync.Mutex
	at map[prompt]*retries
}

type retries struct {
	tries  []typing
	until  time.Duration
	expiry *time.Timer
}

func (p *pendingTries) add(where prompt, try typing) {
	tries := append(p.take(where), try)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.at == nil {
		p.at = map[prompt]*retries{}
	}
	p.at[where] = &retries{tries, capture.Uptime() + retryWindow, time.AfterFunc(retryWindow, func() {
		for _, try := range p.take(where) {
			try.wipe()
		}
	})}
}

// take removes a prompt's tries, and returns them if they are still recent.
func (p *pendingTries) take(where prompt) []typing {
	p.mu.Lock()
	defer p.mu.Unlock()
	pending := p.at[where]
	if pending == nil {
		return nil
	}
	delete(p.at, where)
	pending.expiry.Stop()
	if capture.Uptime() < pending.until {
		return pending.tries
	}
	for _, try := range pending.tries {
		try.wipe()
	}
	return nil
}
