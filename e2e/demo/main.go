//go:build linux

// Command demo shows keyrhythm at work with simulated typists. It runs the real
// module under libpam against the real daemon, in a temporary folder.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"keyrhythm/cli/chart"
	"keyrhythm/e2e/rig"
	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: demo BUILD-FOLDER")
		os.Exit(2)
	}
	if err := run(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(build string) (err error) {
	programs, err := rig.Use(build)
	defer func() { err = errors.Join(err, programs.Remove()) }()
	if err != nil {
		return err
	}
	machine, err := rig.New(programs)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, machine.Close()) }()
	return show(machine)
}

// typist is how a simulated person types the two texts.
type typist struct{ password, phrase func() rhythm.Entry }

func simulated(person func(length int) *simulate.Typist) typist {
	return typist{person(len(rig.Password)).Type, person(len(rig.Phrase)).Type}
}

// rushed is the owner on a bad day: she hurries through the password, and takes care over the phrase.
func (t typist) rushed() typist {
	usual := t.password
	t.password = func() rhythm.Entry {
		entry := usual()
		slices.Reverse(entry[:len(entry)-1])
		for i := range entry {
			entry[i].Hold, entry[i].Gap = entry[i].Hold*0.6, entry[i].Gap*0.6
		}
		return entry
	}
	return t
}

func (t typist) pasting() typist {
	t.password = nil
	return t
}

// scene is one login with the right password.
type scene struct {
	title string
	typist
	getsIn bool
}

func show(machine *rig.Rig) error {
	owner, impostor := simulated(simulate.Owner), simulated(simulate.Impostor)
	fmt.Println("The typists are simulated. The module, libpam and the daemon are real, and")
	fmt.Println("run in a temporary folder: this machine's logins are not touched.")
	person := rig.Person{Password: rig.Password, Next: owner.password, Phrase: rig.Phrase, NextPhrase: owner.phrase, Keyboard: machine.Keyboard}
	if _, err := machine.Enroll(rig.Alice, person); err != nil {
		return err
	}
	fmt.Printf("\nalice has enrolled %q and a phrase. Every login below gives that password.\n", rig.Password)

	colour := chart.Colour(os.Stdout)
	var points []chart.Point
	for _, s := range []scene{
		{"the owner", owner, true},
		{"the owner on a bad day", owner.rushed(), true},
		{"the owner, pasting", owner.pasting(), true},
		{"an impostor", impostor, false},
	} {
		fmt.Printf("\n%s\n", chart.Bold.Paint(s.title, colour))
		passed, err := s.play(machine)
		status, statusErr := machine.Status(rig.Alice)
		if err := errors.Join(err, statusErr); err != nil {
			return err
		}
		if passed != s.getsIn {
			return fmt.Errorf("%s got the wrong answer from PAM", s.title)
		}
		fmt.Println("  " + map[bool]string{true: chart.Green.Paint("accepted", colour), false: chart.Red.Paint("refused", colour)}[passed])
		for _, d := range slices.Backward(status.Recent) {
			if d.Combined != nil {
				points = append(points, chart.Point{Label: s.title, Score: *d.Combined, Threshold: *d.Threshold, Accepted: passed})
				break
			}
		}
	}
	fmt.Println()
	chart.Scores(os.Stdout, points, colour)
	fmt.Println("\nNow with your own hands: build/keyrhythm try")
	return nil
}

// play logs in at the console, and prints the conversation. The person types the phrase once, and then gives up.
func (s scene) play(machine *rig.Rig) (passed bool, err error) {
	fmt.Println("  Password:")
	if s.password != nil {
		err = machine.Keyboard.Type(rig.Password, s.password())
	}
	call, answered := rig.Console(rig.Alice.Name), false
	call.Hear = func(message string) { fmt.Println("  " + strings.ReplaceAll(message, "\n", "\n  ")) }
	call.Answer = func(prompt string) string {
		fmt.Println("  " + prompt)
		if answered || !strings.HasPrefix(prompt, "Phrase") {
			return ""
		}
		answered, err = true, errors.Join(err, machine.Keyboard.Type(rig.Phrase, s.phrase()))
		return rig.Phrase
	}
	outcome, runErr := machine.Run(call)
	return outcome.Result == rig.Success, errors.Join(err, runErr)
}
