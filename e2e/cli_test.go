//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"keyrhythm/e2e/rig"
)

// TestCLI runs the scripts in testdata, each on a machine where Alice is enrolled and has logged in.
func TestCLI(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		r, err := rig.New(programs)
		if err != nil {
			return err
		}
		env.Defer(func() { _ = r.Close() })
		m := machineOn(r, t)
		m.enroll()
		m.expect(rig.Success, console(), m.owner)
		m.expect(rig.AuthError, overSSH(m.impostor), nil)
		for _, variable := range r.Environment() {
			name, value, _ := strings.Cut(variable, "=")
			env.Setenv(name, value)
		}
		env.Setenv("PATH", filepath.Dir(programs.CLI())+":"+os.Getenv("PATH"))
		return nil
	}})
}
