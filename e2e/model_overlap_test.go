//go:build linux

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"keyrhythm/e2e/rig"
)

// These steps leave a conversation at a prompt. Other steps are taken meanwhile, or someone else finds it.

const mostWaiting = 2

// atPrompt has do called before the visitor answers a prompt, counted from 1.
func (v *visitor) atPrompt(number int, do func()) {
	v.meanwhile = func(string) {
		if number--; number == 0 {
			do()
		}
	}
}

func (w *world) takeStepsMeanwhile() {
	w.must(w.Meanwhile(func() {
		w.waiting++
		for range pick(w, 1, 1, 2, 3) {
			w.take(w.nextStep())
		}
		w.waiting--
	}))
}

func (w *world) thiefWaitsInACommand() step {
	if w.waiting == mostWaiting || w.diskFailing || !w.isGuarded() && !w.in("unenrolled", "learning") {
		return step{}
	}
	command, prompt := pick(w, "setup", "enroll"), pick(w, 1, 2, 3, 11, 16)
	if w.isGuarded() {
		command, prompt = pick(w, "setup", "enroll --add", "recovery", "pause --for 72h"), pick(w, 1, 2)
	}
	return step{fmt.Sprintf("the thief runs %s, and waits at prompt %d", command, prompt), func() {
		thief, mayBeFirst := w.thief(), !w.isGuarded()
		thief.atPrompt(prompt, func() {
			w.takeStepsMeanwhile()
			// Before its second prompt, the command has yet to reach the daemon.
			mayBeFirst = mayBeFirst && (w.unclaimed || prompt == 1 && !w.isGuarded())
		})
		if !thief.runs(rig.Alice, strings.Fields(command)...) {
			w.dead = slices.Concat(w.dead, thief.codes())
		} else if len(thief.codes()) > 0 && !mayBeFirst || w.isGuarded() {
			w.t.Fatalf("a write without proof: the command succeeded:\n%s", thief.screen())
		}
		if len(thief.codes()) > 0 && mayBeFirst { // whoever enrolls first is taken for the owner, until root steps in
			w.mendDisk()
			w.rootRuns("delete", "alice")
		}
	}}
}

func (w *world) ownerWaitsInACommand() step {
	if w.waiting == mostWaiting {
		return step{}
	}
	command, prompt := pick(w, "setup", "enroll --add", "phrase", "enroll"), pick(w, 2, 3, 7)
	return step{fmt.Sprintf("the owner runs %s, and waits at prompt %d", command, prompt), func() {
		owner, replaced := w.ownerWithACode(), false
		owner.trains, owner.takesPhrase, owner.code = true, true, ""
		owner.atPrompt(prompt, func() {
			before := w.enrollment
			w.takeStepsMeanwhile()
			replaced = before != w.enrollment && (before != "" || !w.unclaimed)
		})
		if w.runsCommand(owner, rig.Alice, strings.Fields(command)...) && replaced && !strings.Contains(owner.screen(), "Nothing was changed") {
			w.t.Fatalf("a write without proof: it was proved against another enrollment:\n%s", owner.screen())
		}
	}}
}

func (w *world) ownerLeavesACommand() step {
	if !w.isGuarded() {
		return step{}
	}
	command, prompt := pick(w, "setup", "enroll --add", "phrase", "enroll"), pick(w, 2, 3, 4)
	return step{fmt.Sprintf("the owner leaves %s at prompt %d, and the thief finds it", command, prompt), func() {
		v, left := w.theOwner(w.password()), false
		v.trains, v.takesPhrase = true, true
		v.atPrompt(prompt, func() {
			w.must(w.StepClock(3 * time.Minute))
			v.hands, left = w.thiefHands, true
		})
		if v.runs(rig.Alice, strings.Fields(command)...) && left {
			w.t.Fatalf("a write without proof: the thief finished it:\n%s", v.screen())
		}
	}}
}

func (w *world) thiefLeavesALogin() step {
	if !w.enforced() || w.waiting == mostWaiting {
		return step{}
	}
	call, prompt, repeats := pick(w, console(), locker()), pick(w, 1, 2, 3, 4, 5, 6), w.chance(50)
	returns := pick(w, "the owner finds it", "the owner finds it", "he comes back")
	return step{fmt.Sprintf("the thief leaves %s at prompt %d (typing only the password: %t), and %s", call.Service, prompt, repeats, returns), func() {
		v := w.thief()
		v.retries, v.repeats = 10, repeats
		isOwner := false
		v.atPrompt(prompt, func() {
			if isOwner = returns != "he comes back"; isOwner {
				w.must(w.StepClock(time.Minute))
				v.hands, v.keyboard, v.repeats = w.ownerHands, nil, false
			} else {
				w.takeStepsMeanwhile()
			}
		})
		if v.getsIn(call) && !isOwner {
			w.t.Fatalf("a way round: the thief got in:\n%s", v.screen())
		}
	}}
}
