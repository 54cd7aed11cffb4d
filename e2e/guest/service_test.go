//go:build vm

package guest

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

func (g *guest) configure(settings string) {
	g.Helper()
	g.write("/etc/keyrhythm/config.toml", settings)
	g.run("systemctl reload keyrhythmd")
}

func (g *guest) number(script string) int {
	g.Helper()
	number, err := strconv.Atoi(g.run(script))
	g.must(err)
	return number
}

func TestSandbox(t *testing.T) {
	g := fresh(t)
	t.Log(regexp.MustCompile(`Overall exposure.*`).FindString(g.run("systemd-analyze security --threshold=15 keyrhythmd")))
	process := "/proc/" + g.run(daemonPID)
	g.match(g.run("cat "+process+"/limits"), `core file size 0 0`)
	g.match(g.run("cat "+process+"/status"), `VmLck: [1-9].*CapBnd: 0+\n`)
	g.match(g.refuses("setpriv --reuid keyrhythm --regid keyrhythm --init-groups cat "+process+"/environ"), "Permission denied")
	g.run("test $(readlink " + process + "/ns/net) != $(readlink /proc/1/ns/net)")
}

func TestIdleDaemon(t *testing.T) {
	g := fresh(t)
	g.ownerPasses(alicePassword)
	time.Sleep(41 * time.Second) // until the look-back has been wiped
	process := "/proc/" + g.run(daemonPID)
	// How many threads a ping wakes, and how often, is up to the runtime. So count the seconds in which any woke.
	switches := "awk '/^voluntary_ctxt/ { n += $2 } END { print n }' " + process + "/task/*/status"
	busy := g.number("for second in $(seq 0 20); do "+switches+"; sleep 1; done | uniq | wc -l") - 1
	resident := g.number("awk '/^VmRSS/ { print $2 }' " + process + "/status")
	t.Logf("idle: %d kB resident, awake in %d of 20 seconds", resident, busy)
	if resident > 15_000 {
		t.Errorf("the idle daemon holds %d kB", resident)
	}
	// There are two or three pings, and each may straddle two seconds.
	if busy < 1 || busy > 6 {
		t.Errorf("the idle daemon woke in %d of 20 seconds", busy)
	}
}

func TestReload(t *testing.T) {
	g := fresh(t)
	daemon := g.run(daemonPID)
	g.configure("mode = \"observe\"\n")
	alice := g.console(aliceConsole)
	alice.sudo(g.impostor.types(alicePassword)).succeeds()

	g.write("/etc/keyrhythm/config.toml", "mode = \"enforce\"\nstrictnes = \"strict\"\n")
	g.refuses("systemctl reload keyrhythmd")
	g.match(g.run("journalctl --sync; journalctl -u keyrhythmd"), `config.toml\D+2\b.*strictnes.*hint`)
	alice.sudo(g.impostor.types(alicePassword)).succeeds()
	if g.run(daemonPID) != daemon {
		t.Error("reloading restarted the daemon")
	}
	g.run("systemctl restart keyrhythmd")
	g.match(g.refuses("keyrhythm doctor"), "strictnes")

	g.configure("")
	alice.sudo(g.impostor.types(alicePassword)).refused()
}

func TestNothingSecretIsKept(t *testing.T) {
	g := fresh(t)
	g.ownerPasses(alicePassword)
	g.impostorFails(alicePassword)
	g.console(aliceConsole).pastePassword("sudo true").giveCode(aliceCodes[0]).succeeds()
	g.run("keyrhythm pause alice --for 1h; journalctl --sync")
	g.match(g.run("journalctl -o export KEYRHYTHM_ACTION=pause"), "KEYRHYTHM_ACCOUNT=alice")

	secrets := []string{alicePassword.text, alicePhrase.text}
	for _, code := range aliceCodes {
		secrets = append(secrets, code, strings.ReplaceAll(code, "-", ""))
	}
	g.write("/root/secrets", strings.Join(secrets, "\n"))
	const noMatch = 1
	if found := g.try("journalctl -o export | grep -rF -f /root/secrets - /var/lib/keyrhythm"); found.Status != noMatch {
		t.Errorf("the search for secrets ended with status %d:\n%s", found.Status, found.Output)
	}
	// Key codes or timings would be a run of numbers.
	said := g.run("journalctl -o export -u keyrhythmd | grep -a -e ^MESSAGE= -e ^KEYRHYTHM_")
	g.lacks(said, `(\d+(\.\d+)?[\s,;]+){4}`)
}
