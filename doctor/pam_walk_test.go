//go:build linux && cgo

package doctor

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"keyrhythm/cli/libpam"
	"keyrhythm/internal/paths"
)

// The three modules always succeed, fail and stand aside, so each stack has one outcome.
func TestTheWalkAgreesWithLibpam(t *testing.T) {
	folder := t.TempDir()
	module := rapid.SampledFrom([]string{"pam_permit.so", "pam_permit.so", "pam_deny.so", "pam_faildelay.so delay=0"})
	action := rapid.SampledFrom([]string{"ok", "done", "bad", "die", "ignore", "reset", "1", "2"})
	control := rapid.OneOf(
		rapid.SampledFrom([]string{"required", "requisite", "sufficient", "optional"}),
		rapid.Custom(func(t *rapid.T) string {
			result := rapid.SampledFrom([]string{success, failure, ignore, "default"})
			return fmt.Sprintf("[%s=%s %s=%s]", result.Draw(t, ""), action.Draw(t, ""), result.Draw(t, ""), action.Draw(t, ""))
		}))
	rapid.Check(t, func(r *rapid.T) {
		names := []string{"outer", "middle", "inner"}
		for depth, name := range names {
			var text string
			for range rapid.IntRange(1, 4).Draw(r, "lines") {
				if depth+1 < len(names) && rapid.Bool().Draw(r, "nested") {
					how := rapid.SampledFrom([]string{"include", "substack"}).Draw(r, "how")
					text += fmt.Sprintf("auth %s %s\n", how, filepath.Join(folder, names[depth+1]))
				} else {
					text += fmt.Sprintf("auth %s %s\n", control.Draw(r, "control"), module.Draw(r, "module"))
				}
			}
			r.Log(name + ":\n" + text)
			check(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644))
		}
		reader := pamReader{root: paths.System, included: map[string]bool{}}
		outcomes := reader.load(filepath.Join(folder, "outer"), "auth").outcomes(nil)
		err := libpam.Authenticate(folder, "outer", "nobody", nil)
		if len(outcomes) != 1 || (outcomes[0].verdict == granted) != (err == nil) {
			r.Fatalf("the walk gives %+v, and libpam %v", outcomes, err)
		}
	})
}
