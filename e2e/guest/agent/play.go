//go:build vm

package agent

import (
	"slices"
	"time"
)

// Step is something to do at a time after the start.
type Step[T any] struct {
	At     time.Duration
	Action T
	Final  bool // there is no going back from here
}

// Tolerance is how late a step may be before it is no longer the typist's rhythm.
const Tolerance = 15 * time.Millisecond

// Play performs the steps on schedule. If there is a final step, it stops short
// of it and returns false as soon as a busy machine has made one late, or if
// proceed says no, so that the caller can start again.
func Play[T any](steps []Step[T], perform func(T) error, proceed func() bool) (punctual bool, err error) {
	final := slices.IndexFunc(steps, func(step Step[T]) bool { return step.Final })
	start := time.Now()
	for i, step := range steps {
		overdue := func() bool { return time.Since(start)-step.At > Tolerance }
		time.Sleep(step.At - time.Since(start))
		if i == final && (overdue() || !proceed()) {
			return false, nil
		}
		if err := perform(step.Action); err != nil {
			return false, err
		}
		if i < final && overdue() {
			return false, nil
		}
	}
	return true, nil
}
