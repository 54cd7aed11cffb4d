//go:build vm

package guest

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"keyrhythm/e2e/guest/agent"
	"keyrhythm/rhythm/simulate"
)

// guest is one test's use of the machine.
type guest struct {
	*testing.T
	owner, impostor *person
	badDay          *person        // the owner, whose password alone does not pass
	seen            map[string]int // decisions already checked, by service
	transcript      strings.Builder
}

// newGuest takes how many entries of each text may have been stored. The
// typists are seeded, and to type those again would be a replay.
func newGuest(t *testing.T, stored int) *guest {
	g := &guest{T: t, seen: map[string]int{}, owner: newPerson(simulate.Owner, stored)}
	g.impostor = newPerson(simulate.Impostor, stored).hurried(0.6) // the owner's tempo, which is also quicker to test
	g.badDay = g.owner.onABadDay()
	t.Cleanup(func() {
		if t.Failed() {
			var journal agent.Result
			_ = call("Run", "journalctl -n 25 -o short-monotonic --no-hostname; keyrhythm log", &journal)
			t.Logf("the terminals showed:\n%s\nthe journal ends:\n%s", &g.transcript, journal.Output)
		}
	})
	return g
}

func (g *guest) transcribe(terminal, screen string) {
	for text := range strings.Lines(screen) {
		fmt.Fprintf(&g.transcript, "%s| %s\n", terminal, strings.TrimRight(text, "\n"))
	}
}

func call[Request, Reply any](method string, request Request, reply *Reply) error {
	select {
	case done := <-agentClient.Go("Agent."+method, request, reply, nil).Done:
		return done.Error
	case <-time.After(patience):
		return errors.New("the guest did not answer " + method)
	}
}

func (g *guest) must(err error) {
	g.Helper()
	if err != nil {
		g.Fatal(err)
	}
}

// compile makes a pattern in which a space also matches the end of a line.
func compile(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(?s)` + strings.ReplaceAll(pattern, " ", `\s+`))
}

func (g *guest) match(text, pattern string) {
	g.Helper()
	if !compile(pattern).MatchString(text) {
		g.Fatalf("want %q in:\n%s", pattern, text)
	}
}

func (g *guest) lacks(text, pattern string) {
	g.Helper()
	if found := compile(pattern).FindString(text); found != "" {
		g.Fatalf("want no %q in:\n%s", found, text)
	}
}

// try runs a script as root, outside any session.
func (g *guest) try(script string) (result agent.Result) {
	g.Helper()
	g.must(call("Run", script, &result))
	result.Output = strings.TrimSpace(result.Output)
	return result
}

// run is try for a script that must succeed.
func (g *guest) run(script string) string {
	g.Helper()
	result := g.try(script)
	if result.Status != 0 {
		g.Fatalf("%s: status %d:\n%s", script, result.Status, result.Output)
	}
	return result.Output
}

// refuses is try for a script that must fail.
func (g *guest) refuses(script string) string {
	g.Helper()
	result := g.try(script)
	if result.Status == 0 {
		g.Fatalf("%s: succeeded:\n%s", script, result.Output)
	}
	return result.Output
}

// await repeats a script until it succeeds.
func (g *guest) await(script string) {
	g.Helper()
	if !eventually(func() bool { return g.try(script).Status == 0 }) {
		g.run(script)
	}
}

func (g *guest) write(path, content string) {
	g.Helper()
	g.must(call("Write", agent.File{Path: path, Content: []byte(content)}, &agent.Nothing{}))
}

func (g *guest) upload(hostPath, path string) {
	g.Helper()
	content, err := os.ReadFile(hostPath)
	g.must(err)
	g.write(path, string(content))
}
