package doctor

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"keyrhythm/internal/paths"
)

const updater = "/usr/sbin/pam-auth-update"

// update runs Debian's own pam-auth-update on the machine under root, with a debconf database there too.
func update(t testing.TB, root paths.Root, options ...string) string {
	t.Helper()
	if script, _ := os.ReadFile(updater); !strings.Contains(string(script), "'--root'") {
		t.Skip("there is no pam-auth-update that takes --root")
	}
	write(t, root.Join("debconf.conf"), "Config: config\nTemplates: templates\n\n"+
		"Name: config\nDriver: File\nFilename: "+root.Join("config.dat")+"\n\n"+
		"Name: templates\nDriver: File\nFilename: "+root.Join("templates.dat")+"\n")
	command := exec.Command(updater, append([]string{"--root", string(root)}, options...)...)
	command.Env = []string{"PATH=/usr/bin:/bin", "DEBIAN_FRONTEND=noninteractive", "DEBCONF_SYSTEMRC=" + root.Join("debconf.conf")}
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

func archive(t testing.TB, name string) files {
	all := files{}
	for _, file := range txtar.Parse([]byte(read(t, "testdata/"+name+".txtar"))).Files {
		all[file.Name] = string(file.Data)
	}
	return all
}

// debian returns a machine with keyrhythm, pam_unix and these other profiles enabled, and a service or two.
func debian(t testing.TB, more files, profiles ...string) paths.Root {
	t.Helper()
	installed := files{
		"etc/pam.d/keyrhythm": read(t, "../packaging/pam.d/debian"),
		"etc/pam.d/login":     "@include common-auth\n@include common-password\n",
		"var/lib/pam/seen":    "",
	}
	for path, text := range archive(t, "debian-profiles") {
		if name := filepath.Base(path); name == "unix" || slices.Contains(profiles, name) {
			installed[path] = text
		}
	}
	for _, suffix := range []string{"", "-early"} {
		installed["usr/share/pam-configs/keyrhythm"+suffix] = read(t, "../packaging/pam-auth-update"+suffix)
	}
	root := machine(t, installed, more)
	update(t, root, append([]string{"--force", "--enable"}, profiles...)...)
	return root
}

func TestStockDebianIsClean(t *testing.T) {
	for _, profiles := range []string{
		"capability gnome-keyring", "sss pwquality", "fprintd", "systemd-homed",
		"capability gnome-keyring sss pwquality fprintd systemd-homed krb5",
	} {
		t.Run(profiles, func(t *testing.T) {
			t.Parallel()
			root := debian(t, files{configFile: `exempt = ["cockpit", "xrdp-sesman"]`}, strings.Fields(profiles)...)
			for _, release := range []string{"debian-12", "debian-13"} {
				for path, text := range archive(t, release) {
					write(t, root.Join(path), text)
				}
				expect(t, root, slices.DeleteFunc(findings(root), func(f Finding) bool { return f.Severity == Note }))
			}
		})
	}
}

func TestWhatIsNamedOnStockDebian(t *testing.T) {
	t.Parallel()
	root := debian(t, archive(t, "debian-13"), "fprintd")
	expect(t, root, findings(root),
		"note no-password:pam_rootok: …(chfn, chsh, runuser, runuser-l, su, su-l)",
		`note asks-password:pam_fprintd: …without_password = "skip"`,
		"note no-password:none: …(gdm-autologin, gdm-launch-environment, lightdm-autologin, lightdm-greeter, sddm-autologin, sddm-greeter)",
		"note no-password:pam_fprintd: …(gdm-fingerprint)",
		"note no-password:pam_pkcs11: …(gdm-smartcard-pkcs11-exclusive)",
		"note no-password:pam_sss: …(gdm-smartcard-sssd-exclusive, gdm-smartcard-sssd-or-password)",
		`warning no-rhythm:cockpit: …exempt = ["cockpit"]`,
		`note no-rhythm:cups: cups takes passwords that carry no rhythm…exempt = ["cups"]`,
		"note no-rhythm:ppp: ppp will refuse enforced accounts, unless",
		"note no-rhythm:samba",
		"warning no-rhythm:xrdp-sesman")
}

func TestFixesGoThroughPamAuthUpdate(t *testing.T) {
	const enable = `=> run "sudo pam-auth-update --enable keyrhythm keyrhythm-early"`
	edit := func(old, new string) func(*testing.T, paths.Root) {
		return func(t *testing.T, root paths.Root) {
			file := root.Join("etc/pam.d/common-auth")
			write(t, file, strings.Replace(read(t, file), old, new, 1))
		}
	}
	disable := func(profiles ...string) func(*testing.T, paths.Root) {
		return func(t *testing.T, root paths.Root) { update(t, root, append([]string{"--disable"}, profiles...)...) }
	}
	profile := func(kind, lines string) files {
		return files{"usr/share/pam-configs/extra": "Name: Extra\nDefault: yes\nPriority: 600\nAuth-Type: " + kind + "\nAuth:\n" + lines}
	}
	for name, c := range map[string]struct {
		more  files
		spoil func(*testing.T, paths.Root)
		want  []string
	}{
		"disabled": {spoil: disable("keyrhythm", "keyrhythm-early"),
			want: []string{"error auth-missing:common-auth:pam_unix…" + enable, "error password-missing:common-password:pam_unix…" + enable}},
		"SSSD ends the password stack": {spoil: disable("keyrhythm-early"),
			want: []string{"error password-skipped:common-password:pam_sss…" + enable}},
		"made optional by hand": {spoil: edit("requisite\tpam_keyrhythm.so", "optional\tpam_keyrhythm.so"),
			want: []string{"error auth-refusal-ignored…" + enable}},
		"left over from an older version": {spoil: edit("requisite\tpam_keyrhythm.so", "required\tpam_keyrhythm.so"),
			want: []string{"note auth-required:common-auth:pam_keyrhythm…" + enable}},
		"a line above the block": {spoil: edit("#\n", "auth sufficient pam_radius_auth.so\n"),
			want: []string{"error auth-skipped:common-auth:pam_radius_auth…replace /etc/pam.d/common-auth:1"}},
		"another package's profile": {more: profile("Primary", "\tsufficient\tpam_extra.so use_first_pass\n"),
			want: []string{`error auth-skipped:common-auth:pam_extra…to "[success=end default=ignore] pam_extra.so"…--enable extra-local`}},
		"a lax argument in a profile": {more: profile("Primary", "\t[success=end default=ignore] pam_u2f.so cue nouserok\n"),
			want: []string{`error auth-unchecked:common-auth:pam_u2f…pam_u2f.so cue" in the auth lines of /usr/share/pam-configs/extra-local`}},
		"a lax argument added by hand": {more: profile("Primary", "\t[success=end default=ignore] pam_u2f.so\n"),
			spoil: edit("pam_u2f.so", "pam_u2f.so nouserok"), want: []string{`error auth-unchecked:common-auth:pam_u2f…--disable extra"; then run…--enable extra"`}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := debian(t, c.more, "sss", "pwquality")
			if c.spoil != nil {
				c.spoil(t, root)
			}
			expectFixed(t, root, c.want...)
		})
	}
}

func TestAFallbackInAProfile(t *testing.T) {
	t.Parallel()
	profile := "Name: Fallback\nDefault: yes\nPriority: 500\nAuth-Type: Additional\nAuth:\n" +
		strings.ReplaceAll(fallback+strings.Replace(factor, ".so", ".so nullok", 1)+report, "auth ", "\t") +
		"Password-Type: Additional\nPassword:\n\trequisite pam_keyrhythm.so\n"
	root := debian(t, files{"usr/share/pam-configs/site": profile})
	update(t, root, "--disable", "keyrhythm")
	expectFixed(t, root, "error auth-fallback-open:common-auth:pam_google_authenticator…--enable site-local")

	// Running pam-auth-update again would change nothing, so it is not offered.
	update(t, root, "--enable", "keyrhythm")
	expect(t, root, findings(root), "warning auth-fallback-overruled…=> "+seeManual)
}
