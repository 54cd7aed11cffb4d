//go:build linux && cgo

package doctor

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"keyrhythm/cli/libpam"
	"keyrhythm/internal/config"
	"keyrhythm/internal/paths"
)

// trace collects what pam_debug says: the argument of each line that is called.
type trace []string

func (t *trace) Show(text string)                 { *t = append(*t, text) }
func (t *trace) Ask(string, bool) ([]byte, error) { return nil, nil }

// pam_debug returns what it is told to, so a stack of it has one path.
func TestTheWalkAgreesWithLibpam(t *testing.T) {
	folder := t.TempDir()
	results := []string{success, success, ignore, failure, handOver, "user_unknown", "new_authtok_reqd", "abort"}
	action := rapid.SampledFrom([]string{"ok", "done", "bad", "die", "ignore", "reset", "1", "2", "3"})
	pair := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom(append([]string{"default", "default"}, results...)).Draw(t, "") + "=" + action.Draw(t, "")
	})
	controls := rapid.OneOf(
		rapid.SampledFrom([]string{"required", "requisite", "sufficient", "optional"}),
		rapid.Map(rapid.SliceOfN(pair, 1, 4), func(pairs []string) string { return "[" + strings.Join(pairs, " ") + "]" }))
	rapid.Check(t, func(r *rapid.T) {
		names := []string{"outer", "middle", "inner"}
		for depth, name := range names {
			var text string
			for range rapid.IntRange(1, 5).Draw(r, "lines") {
				if depth+1 < len(names) && rapid.IntRange(0, 2).Draw(r, "nested") == 0 {
					how := rapid.SampledFrom([]string{"include", "substack"}).Draw(r, "how")
					text += fmt.Sprintf("auth %s %s\n", how, filepath.Join(folder, names[depth+1]))
				} else {
					text += fmt.Sprintf("auth %s pam_debug.so auth=%s\n", controls.Draw(r, "control"), rapid.SampledFrom(results).Draw(r, "result"))
				}
			}
			r.Log(name + ":\n" + text)
			write(t, filepath.Join(folder, name), text)
		}
		compareWithLibpam(r, folder)
	})

	// Chance seldom finds this: a reset goes back to the verdict at the start of its substack.
	write(t, filepath.Join(folder, "outer"), "auth required pam_debug.so auth=auth_err\nauth substack "+filepath.Join(folder, "inner")+"\n")
	write(t, filepath.Join(folder, "inner"), "auth [default=reset] pam_debug.so auth=ignore\nauth required pam_debug.so auth=success\n")
	compareWithLibpam(t, folder)
}

// compareWithLibpam checks that the service "outer" calls the same lines, with the same verdict.
func compareWithLibpam(t rapid.TB, folder string) {
	reader := pamReader{root: paths.System, included: map[string]bool{}}
	s := reader.load(filepath.Join(folder, "outer"), "auth")
	w := s.walk(success)
	var walked, called trace
	for _, line := range s.modules() {
		if len(w.before[line]) > 0 {
			walked = append(walked, line.arguments[0])
		}
	}
	err := libpam.Authenticate(folder, "outer", "nobody", &called)
	if !slices.Equal(walked, called) || (len(w.passes) > 0) != (err == nil) {
		t.Fatalf("the walk calls %q and passes in %d ways; libpam calls %q and gives %v", walked, len(w.passes), called, err)
	}
}

// libpam is the judge here: once every fix is followed, no mixture of right and wrong
// passwords may get past a refusal, and whoever could log in before still can.
func TestFixesWorkOnAnyStack(t *testing.T) {
	root := machine(t, files{"etc/pam.d/sudo": unixFirst + ours, "etc/pam.d/passwd": plain["etc/pam.d/common-password"]})
	passes := func(unix, other, rhythm string) bool {
		write(t, root.Join("real/login"), strings.NewReplacer("pam_unix.so", "pam_debug.so auth="+unix,
			"pam_other.so", "pam_debug.so auth="+other, ourModule, "pam_debug.so auth="+rhythm).Replace(read(t, root.Join(login))))
		return libpam.Authenticate(root.Join("real"), "login", "nobody", new(trace)) == nil
	}
	controls := rapid.SampledFrom([]string{"required", "requisite", "sufficient", "[success=1 default=ignore]", "[success=2 default=ignore]"})
	modules := rapid.SampledFrom([]string{"pam_unix.so", "pam_other.so", ourModule, "pam_permit.so", "pam_deny.so"})
	rapid.Check(t, func(r *rapid.T) {
		var text string
		for _, module := range rapid.SliceOfNDistinct(modules, 2, 5, rapid.ID).Draw(r, "modules") {
			text += fmt.Sprintf("auth %s %s\n", controls.Draw(r, "control"), module)
		}
		write(t, root.Join(login), text)
		if passes(failure, failure, ignore) {
			return // it is open to anyone, so there is no owner to keep
		}
		unixOwner, otherOwner := passes(success, failure, ignore), passes(failure, success, ignore)
		for range 5 {
			found := checkPAM(root, config.Default()).Findings
			i := slices.IndexFunc(found, func(f Finding) bool { return f.Severity != Note })
			if i < 0 {
				break
			}
			if r.Logf("%s%+v", read(t, root.Join(login)), found[i]); found[i].Fix == seeManual {
				return
			}
			follow(t, root, found[i].Fix)
		}
		if passes(success, failure, failure) || passes(failure, success, failure) || passes(success, success, failure) || passes(failure, failure, success) {
			r.Fatalf("a thief gets through:\n%s", read(t, root.Join(login)))
		}
		for _, rhythm := range []string{success, ignore} {
			if unixOwner && !passes(success, failure, rhythm) || otherOwner && !passes(failure, success, rhythm) {
				r.Fatalf("an owner is shut out:\n%s", read(t, root.Join(login)))
			}
		}
	})
}
