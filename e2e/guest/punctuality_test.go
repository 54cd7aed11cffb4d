//go:build vm

package guest

import (
	"slices"
	"sync/atomic"
	"time"

	"keyrhythm/e2e/guest/agent"
)

// retyping repeats an attempt that a busy host spoiled, and that was erased
// with Ctrl-U before Enter. It never sees a verdict, so it cannot hide one.
func (g *guest) retyping(attempt func() (punctual bool)) {
	g.Helper()
	for start := time.Now(); time.Since(start) < patience; {
		time.Sleep(150 * time.Millisecond) // a person reads the prompt first
		if attempt() {
			return
		}
		g.Log("a key was late; typing the line again")
	}
	g.Fatal("this machine is too busy to type in rhythm")
}

// press plays key events on the emulated keyboard. Just before the final one,
// it asks the guest whether the rest arrived in the rhythm that was meant.
func (g *guest) press(steps []agent.Step[keyEvent]) {
	g.Helper()
	const headStart = 45 * time.Millisecond
	end := slices.IndexFunc(steps, func(step agent.Step[keyEvent]) bool { return step.Final })
	asked := steps[end].At - headStart
	g.must(call("FollowKeyboards", agent.Nothing{}, &agent.Nothing{}))
	g.retyping(func() bool {
		g.must(call("KeyTimes", agent.Nothing{}, new([]time.Duration)))
		var faithful atomic.Bool
		answered := make(chan error, 1)
		check := time.AfterFunc(asked, func() {
			var times []time.Duration
			err := call("KeyTimes", agent.Nothing{}, &times)
			faithful.Store(keptTo(steps, times, asked))
			answered <- err
		})
		var played []keyEvent
		punctual, err := agent.Play(steps, func(event keyEvent) error {
			played = append(played, event)
			return machine.send(event)
		}, faithful.Load)
		g.must(err)
		if !check.Stop() {
			g.must(<-answered)
		}
		if !punctual {
			g.eraseLine(played)
		}
		return punctual
	})
}

// keptTo reports whether the steps that were due by then all arrived, with the same delay.
func keptTo(steps []agent.Step[keyEvent], times []time.Duration, then time.Duration) bool {
	if len(times) == 0 || len(times) >= len(steps) || steps[len(times)].At < then-agent.Tolerance {
		return false
	}
	delays := make([]time.Duration, len(times))
	for i, at := range times {
		delays[i] = at - steps[i].At
	}
	return slices.Max(delays)-slices.Min(delays) <= agent.Tolerance
}

// eraseLine first undoes what the played events have left down or switched on.
func (g *guest) eraseLine(played []keyEvent) {
	g.Helper()
	down, capsLock := map[string]bool{}, false
	for _, event := range played {
		down[event.key] = event.down
		capsLock = capsLock != (event == keyEvent{"caps_lock", true})
	}
	var undo []keyEvent
	for key := range down {
		if down[key] {
			undo = append(undo, keyEvent{key, false})
		}
	}
	if capsLock {
		undo = append(undo, keyEvent{"caps_lock", true}, keyEvent{"caps_lock", false})
	}
	for _, event := range undo {
		g.must(machine.send(event))
	}
	g.must(machine.order("sendkey ctrl-u 20"))
}
