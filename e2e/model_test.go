//go:build linux

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"keyrhythm/cli/client"
	"keyrhythm/e2e/rig"
	"keyrhythm/e2e/rig/keyboard"
)

// The model test takes one account through random steps (model_steps_test.go), some of them while a
// conversation waits at a prompt (model_overlap_test.go). After each it checks the four invariants of
// docs/architecture.md (model_checks_test.go). It does not predict states. It keeps only what has been
// promised, and what each person knows.

var (
	modelSeed  = flag.Uint64("model.seed", 3, "the first run's seed")
	modelRuns  = flag.Uint64("model.runs", 6, "how many runs to make")
	modelSteps = flag.Int("model.steps", 25, "the steps in each run")
)

func TestRandomRunsKeepTheInvariants(t *testing.T) {
	needRoot(t)
	t.Parallel()
	for seed := *modelSeed; seed < *modelSeed+*modelRuns; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(run *testing.T) {
			m := newMachine(run) // which waits for its turn
			if t.Failed() {
				run.Skip("an earlier run has failed")
			}
			runModel(m, seed)
		})
	}
}

func runModel(m *machine, seed uint64) {
	t := m.t
	w := newWorld(peopleAt(m), rand.New(rand.NewPCG(seed, 0)))
	w.twin = newWorld(w.another(), w.random)
	t.Cleanup(func() {
		if t.Failed() || testing.Verbose() {
			t.Logf("steps:\n%s\nreplay: go test ./e2e -run TestRandomRuns -model.seed %d -model.runs 1 -model.steps %d",
				strings.Join(w.taken, "\n"), seed, *modelSteps)
		}
	})
	// A run that has only some kinds of step goes deeper into their combinations.
	w.kinds = slices.DeleteFunc(stepKinds(), func(kind stepKind) bool { return !kind.always && w.chance(50) })
	for next := w.firstStep(); len(w.taken) < *modelSteps; next = w.nextStep() {
		w.take(next)
	}
}

func (w *world) take(next step) {
	w.taken = append(w.taken, fmt.Sprintf("%3d. %s[%s] %s", len(w.taken), strings.Repeat("    ", w.waiting), w.state, next.name))
	next.take()
	w.must(w.StepClock(20 * time.Second)) // or rate limits would decide most logins
	w.check(w.twin)
}

// world is a machine, and what the model knows of it.
type world struct {
	people
	random  *rand.Rand
	twin    *world // a second machine, for checks and for exports
	kinds   []stepKind
	taken   []string
	waiting int                // conversations that are open at a prompt
	usb     *keyboard.Keyboard // that the thief has brought
	facts
}

type facts struct {
	state       string // as last reported
	disabled    bool
	diskFailing bool
	crashing    bool // the daemon is killed at some moment of this step

	// The account has been reported as enforced, and nobody with the right to has loosened it since.
	promised bool
	pauseEnd time.Time

	// The enrollment as last reported, and the latest that was reported as enforced. Only proof changes that one, in any mode.
	enrollment, guarded string
	unclaimed           bool // nobody has enrolled yet
	rejected            bool // some typing has been judged, and has failed

	dead     []string // codes that were the thief's, or whose grant is over
	granted  []string
	grantEnd time.Time

	sheets      [][]string // of recovery codes that may be in force, the newest last
	escrow      []string
	spent       []string
	oldPassword string // empty until the enrolled one is changed
	backups     []backupFacts
}

type backupFacts struct {
	path     string
	sheets   [][]string
	pauseEnd time.Time
}

func newWorld(p people, random *rand.Rand) *world {
	w := &world{people: p, random: random, state: "unenrolled", unclaimed: true}
	var err error
	w.usb, err = keyboard.Plug(filepath.Join(w.Root.Input(), "event1"))
	w.must(err)
	w.t.Cleanup(func() { _ = w.usb.Unplug() })
	for service, factor := range map[string]string{"with-key": "pam_permit.so", "without-key": "pam_deny.so"} {
		w.must(w.Service(service, fmt.Sprintf(`auth requisite %s neutral
auth [success=2 ignore=2 cred_insufficient=ignore default=die] %s fallback
auth requisite %s
auth requisite %[2]s factor_passed
auth required pam_permit.so
`, w.PasswordModule(), w.Module(), factor)))
	}
	w.must(w.Write("/etc/keyrhythm/config.toml", ""))
	w.must(w.StepClock(0))
	return w
}

func (w *world) chance(percent int) bool { return w.random.IntN(100) < percent }

func pick[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }

func (w *world) in(states ...string) bool { return slices.Contains(states, w.state) }

func (w *world) enforced() bool { return w.in("enforced", "locked") }

// reliable is false when a command that fails may still have had some effect.
func (w *world) reliable() bool { return !w.diskFailing && !w.crashing }

func (w *world) isGuarded() bool { return w.enrollment != "" && w.enrollment == w.guarded }

func (w *world) password() string {
	password, err := os.ReadFile(w.Root.Join("/etc/passwords/alice"))
	w.must(err)
	return string(password)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// keepCodes has the owner write down any codes that were shown. After a failure she keeps the old ones too.
func (w *world) keepCodes(owner *visitor, replaced bool) {
	if sheet := owner.codes(); len(sheet) > 0 && replaced && w.reliable() {
		w.sheets = [][]string{sheet}
	} else if len(sheet) > 0 {
		w.sheets = append(slices.Clip(w.sheets), sheet)
	}
}

// rootRuns runs a command with the owner at the keyboard, and updates the facts.
func (w *world) rootRuns(args ...string) (succeeded bool, owner *visitor) {
	return w.ownerRuns(rig.Root, args...)
}

func (w *world) ownerRuns(as client.Account, args ...string) (succeeded bool, owner *visitor) {
	owner = w.ownerWithACode()
	owner.trains, owner.takesPhrase = true, as != rig.Root || args[0] == "phrase" || w.chance(50)
	return w.runsCommand(owner, as, args...), owner
}

func (w *world) ownerWithACode() *visitor {
	owner := w.theOwner(w.password())
	owner.oldPassword = w.oldPassword
	owner.code, _ = w.unspentCode(w.sheets)
	return owner
}

// runsCommand runs a command of the owner's or root's, and updates the facts.
func (w *world) runsCommand(owner *visitor, as client.Account, args ...string) (succeeded bool) {
	code := owner.code
	succeeded = owner.runs(as, args...)
	if w.noteCode(owner, code); !succeeded && w.reliable() {
		return false
	}
	has := func(word string) bool { return slices.Contains(args, word) }
	switch {
	case has("--escrow"):
		w.escrow = owner.codes()
	case has("pause"):
		length, _ := time.ParseDuration(args[len(args)-1])
		w.pauseEnd = later(w.pauseEnd, w.Now().Add(length+time.Second))
	case has("resume") && succeeded:
		w.pauseEnd = time.Time{}
	case has("grant") && succeeded && (has("--revoke") || len(owner.codes()) > 0) && w.reliable():
		w.dead, w.granted, w.grantEnd = slices.Concat(w.dead, w.granted), owner.codes(), w.Now().Add(day+time.Minute)
	case has("delete"), has("--mode") && !has("enforce"), has("--loosen"), has("enroll") && !has("--add") && as != rig.Root:
		w.promised = false
	}
	if has("delete") || has("--loosen") {
		w.guarded = ""
	}
	if !has("--escrow") && !has("grant") {
		w.keepCodes(owner, succeeded)
	}
	if has("enroll") && !has("--add") && succeeded {
		w.oldPassword = ""
	}
	return succeeded
}
