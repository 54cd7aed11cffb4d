//go:build linux

// Command demo shows keyrhythm at work with simulated typists. It runs the real
// module under libpam against the real daemon, in a temporary folder.
package main

import (
	"errors"
	"fmt"
	"os"

	"keyrhythm/cli/chart"
	"keyrhythm/e2e/rig"
	"keyrhythm/e2e/rig/keyboard"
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

// scene is one login with the right password.
type scene struct {
	who      string
	entry    rhythm.Entry // nil if no key is pressed
	expected bool
}

func show(machine *rig.Rig) error {
	length := len(rig.Password)
	owner, impostor := simulate.Owner(length), simulate.Impostor(length)
	fmt.Println("The typists are simulated. The module, libpam and the daemon are real, and")
	fmt.Println("run in a temporary folder: this machine's logins are not touched.")
	if _, err := machine.Enroll(rig.Alice, rig.Person{Password: rig.Password, Next: owner.Type, Keyboard: machine.Keyboard}); err != nil {
		return err
	}
	fmt.Printf("\nalice enrolled by typing %q ten times. Every login below gives that password.\n\n", rig.Password)

	var points []chart.Point
	colour := chart.Colour(os.Stdout)
	for _, s := range []scene{
		{"the owner", owner.Type(), true},
		{"the owner again", owner.Type(), true},
		{"an impostor", impostor.Type(), false},
		{"the impostor again", impostor.Type(), false},
		{"an auto-typed paste", keyboard.Steady(length+1, 1, 2), false},
		{"a clipboard paste", nil, false},
	} {
		if s.entry != nil {
			if err := machine.Keyboard.Type(rig.Password, s.entry); err != nil {
				return err
			}
		}
		outcome, err := machine.Run(rig.Console(rig.Alice.Name))
		status, statusErr := machine.Status(rig.Alice)
		if err := errors.Join(err, statusErr); err != nil {
			return err
		}
		decision, passed := status.Recent[len(status.Recent)-1], outcome.Result == rig.Success
		verdict, score := chart.Red.Paint("rejected", colour), "no score"
		if passed {
			verdict = chart.Green.Paint("accepted", colour)
		}
		if decision.Score != nil {
			score = fmt.Sprintf("score %.2f", *decision.Score)
			points = append(points, chart.Point{Label: s.who, Score: *decision.Combined, Threshold: *decision.Threshold, Accepted: passed})
		}
		fmt.Printf("  %-20s %s  %-12s %s\n", s.who, verdict, score, decision.Reason)
		if passed != s.expected {
			return fmt.Errorf("%s got the wrong answer from PAM: %d", s.who, outcome.Result)
		}
	}
	fmt.Println()
	chart.Scores(os.Stdout, points, colour)
	fmt.Println("\nNow with your own hands: build/keyrhythm try")
	return nil
}
