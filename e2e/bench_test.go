//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"keyrhythm/account"
	"keyrhythm/cli/client"
	"keyrhythm/e2e/rig"
	"keyrhythm/internal/wire"
	"keyrhythm/profile"
	"keyrhythm/rhythm/simulate"
)

// The benchmarks look accounts up through the real C library, so they borrow two that every system has.
var (
	nobody     = client.Account{Name: "nobody", UID: 65534}
	unenrolled = "daemon"
)

type samples []time.Duration

func (s *samples) add(took time.Duration) { *s = append(*s, took) }

// quantile is in milliseconds.
func (s *samples) quantile(q float64) float64 {
	slices.Sort(*s)
	return (*s)[int(q*float64(len(*s)-1))].Seconds() * 1000
}

// report gives the median, in place of a mean that would include the rig's own work.
func (s *samples) report(b *testing.B, name string) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(s.quantile(0.5), name+"-ms")
}

// bench is a machine whose profiles all have a full history.
type bench struct {
	*machine
	password string
	phrase   typist
}

func newBench(b *testing.B, length, profiles int) bench {
	m := bench{newMachine(b), strings.Repeat("m4Rlin-qu9", 7)[:length], simulate.Owner(len(rig.Phrase)).Type}
	m.owner, m.impostor = simulate.Owner(length).Type, simulate.Impostor(length).Type
	m.SystemAccounts = true
	m.must(m.SetPassword(nobody.Name, m.password))
	m.must(m.SetPassword(unenrolled, m.password))
	m.must(m.Service("permit", "auth requisite "+m.PasswordModule()+"\nauth required pam_permit.so"))
	m.must(m.Restart())
	person := m.atKeyboard(m.password, m.owner)
	person.Phrase, person.NextPhrase = rig.Phrase, m.phrase
	_, err := m.Enroll(nobody, person)
	m.must(err)
	for i := range 300 {
		if i%3 == 0 {
			m.expect(rig.Success, m.byPhrase(), nil)
		} else {
			m.expect(rig.Success, m.as(console()), m.owner)
		}
	}
	m.settle()
	m.copyProfile(profiles)
	return m
}

// copyProfile gives the profile of nobody to further accounts, until there are so many.
func (m *machine) copyProfile(profiles int) {
	m.Stop(syscall.SIGTERM)
	store, codes := profile.OpenStore(m.storePath()), profile.OpenCodes(filepath.Join(m.Root.State(), "codes"), profile.SetSize)
	record, err := store.Get(nobody.Name)
	m.must(err)
	accounts, sets := []client.Account{nobody}, map[string]profile.CodeSet{}
	var records []*profile.Record
	for i := 1; i < profiles; i++ {
		other := *record
		other.Identity = account.Identity{Name: fmt.Sprintf("user%05d", i), UID: uint32(100_000 + i)}
		accounts, sets[other.Name] = append(accounts, client.Account(other.Identity)), codes.Get(nobody.Name)
		records = append(records, &other)
	}
	for some := range slices.Chunk(records, 1000) {
		m.must(store.Put(some...))
	}
	store.Close()
	_, err = codes.Merge(sets)
	m.must(err)
	m.must(m.SetAccounts(accounts...))
	m.must(m.Start())
}

func (m bench) as(call rig.Call) rig.Call {
	call.User, call.Password = nobody.Name, m.password
	return call
}

// byPhrase is a login whose password was pasted.
func (m bench) byPhrase() rig.Call {
	call := m.as(console())
	call.Answer = func(string) string {
		time.Sleep(3 * time.Millisecond) // a person takes seconds, in which the daemon saves
		m.must(m.Keyboard.Type(rig.Phrase, m.phrase()))
		return rig.Phrase
	}
	return call
}

// settle waits for what the daemon does after its reply, as the seconds between real logins do.
func (m bench) settle() {
	_, err := m.Status(nobody)
	m.must(err)
	time.Sleep(3 * time.Millisecond)
}

func (m bench) do(action wire.Action) {
	m.must(client.Do(m.Request(nobody, wire.Command{Action: action}, rig.Person{})))
}

func eachSize(b *testing.B, run func(*testing.B, bench)) {
	for _, size := range [][2]int{{8, 1}, {64, 1}, {8, 10_000}, {64, 10_000}} {
		b.Run(fmt.Sprintf("keys=%d/profiles=%d", size[0], size[1]), func(b *testing.B) { run(b, newBench(b, size[0], size[1])) })
	}
}

// derivation times Argon2 in this process, with memory prepared as the daemon's is.
func derivation(prepare func()) time.Duration {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	prepare()
	seal := profile.NewSeal()
	start := time.Now()
	seal.Derive([]byte(rig.Password))
	return time.Since(start)
}

// compare times a PAM path in turn with its baseline, so that both meet the same machine.
func (m bench) compare(b *testing.B, name string, baseline func() time.Duration, path func() rig.Outcome) {
	b.Run(name, func(b *testing.B) {
		// As in the daemon. Otherwise the runtime gives Argon2's memory back, and the baseline pays to get it again.
		defer debug.SetGCPercent(debug.SetGCPercent(-1))
		var took, base, over, loading samples
		for b.Loop() {
			outcome := path()
			m.settle()
			baseTook := baseline()
			took.add(outcome.Took)
			loading.add(outcome.Loading)
			base.add(baseTook)
			over.add(outcome.Took - baseTook)
		}
		took.report(b, "pam")
		base.report(b, "baseline")
		over.report(b, "over")
		loading.report(b, "pam_start")
	})
}

func BenchmarkPAM(b *testing.B) {
	needRoot(b)
	eachSize(b, func(b *testing.B, m bench) {
		// Or the runtime gives the baseline's memory back between derivations, and page faults flatter the comparison.
		defer debug.SetGCPercent(debug.SetGCPercent(-1))
		stranger := m.as(console())
		stranger.User = unenrolled
		permitted := stranger
		permitted.Service = "permit"
		permit := func() time.Duration { return m.expect(rig.Success, permitted, nil).Took }
		derive := func() time.Duration { return derivation(runtime.GC) }
		owner := func(call rig.Call) func() rig.Outcome {
			return func() rig.Outcome { return m.expect(rig.Success, m.as(call), m.owner) }
		}

		m.compare(b, "pam_permit", permit, func() rig.Outcome { return m.expect(rig.Success, permitted, nil) })
		m.compare(b, "unenrolled", permit, func() rig.Outcome { return m.expect(rig.Ignored, stranger, nil) })
		m.compare(b, "login", derive, owner(console()))
		m.compare(b, "phrase", derive, func() rig.Outcome { return m.expect(rig.Success, m.byPhrase(), nil) })
		m.compare(b, "both texts", derive, func() rig.Outcome {
			return m.expect(rig.Success, m.byPhrase(), simulate.Impostor(len(m.password)).Type)
		})
		m.must(m.SetSeat(nobody.UID))
		unprivileged := locker()
		unprivileged.RealUID = nobody.UID
		m.compare(b, "locker", derive, owner(unprivileged))
		m.compare(b, "ssh", derive, func() rig.Outcome { return m.expect(rig.Success, m.as(overSSH(m.owner)), nil) })
		m.compare(b, "rejected", derive, func() rig.Outcome {
			defer m.do(wire.ActionUnlock)
			return m.expect(rig.AuthError, m.as(console()), m.impostor)
		})
		m.compare(b, "code", derive, func() rig.Outcome {
			m.do(wire.ActionUnlock)
			codes, err := rig.Codes(m.Request(nobody, wire.Command{Action: wire.ActionRecovery}, rig.Person{}))
			m.must(err)
			return m.expect(rig.Success, answering(m.as(rig.SSH("")), codes[0]), nil)
		})
		m.cli("pause", nobody.Name, "--for", "1h")
		m.compare(b, "observed", permit, func() rig.Outcome {
			defer time.Sleep(60 * time.Millisecond)
			return m.expect(rig.Ignored, m.as(console()), m.owner)
		})
		m.do(wire.ActionResume)
		m.compare(b, "passwd", derive, func() rig.Outcome {
			to := strings.NewReplacer("m", "M", "M", "m").Replace(m.password)
			call := m.as(m.passwd(to, m.owner))
			call.RealUID = nobody.UID
			newPassword, byPhrase := call.Answer, m.byPhrase().Answer
			call.Answer = func(prompt string) string {
				if strings.HasPrefix(prompt, "Phrase") {
					return byPhrase(prompt)
				}
				return newPassword(prompt)
			}
			for range 10 { // with only two entries of the last new password, the owner may need a second try
				if outcome := m.login(call, m.owner); outcome.Result == rig.Success {
					m.password = to
					return outcome
				}
			}
			b.Fatal("the owner was rejected ten times")
			return rig.Outcome{}
		})
		unwaited := func(call rig.Call) func() rig.Outcome {
			return func() rig.Outcome {
				defer func() { m.must(m.Settle()) }()
				return m.expect(rig.Ignored, call, nil)
			}
		}
		m.must(m.Configure(`auto_enroll = "somebody"`))
		m.compare(b, "no member", permit, unwaited(stranger))
		m.must(m.Configure(`auto_enroll = "` + unenrolled + `"`))
		m.compare(b, "learning", permit, unwaited(stranger))
		m.must(m.Configure(`require = "` + unenrolled + `"`))
		m.compare(b, "required", permit, unwaited(stranger))
	})
}

// BenchmarkFirstLogin is a login to a daemon that has been idle and has given its memory back.
func BenchmarkFirstLogin(b *testing.B) {
	m := newBench(b, 8, 1)
	var took, base samples
	for b.Loop() {
		for range 10 {
			time.Sleep(2200 * time.Millisecond)
			took.add(m.expect(rig.Success, m.as(console()), m.owner).Took)
			time.Sleep(300 * time.Millisecond)
			base.add(derivation(func() { debug.FreeOSMemory(); time.Sleep(200 * time.Millisecond) }))
		}
	}
	took.report(b, "pam")
	base.report(b, "baseline")
}

// BenchmarkStartWithANewGroup rewrites every record and marker. The accounts are nss_wrapper's.
func BenchmarkStartWithANewGroup(b *testing.B) {
	m := newMachine(b)
	_, err := m.Enroll(nobody, m.atKeyboard(rig.Password, m.owner))
	m.must(err)
	m.copyProfile(15_000)
	var took samples
	for b.Loop() {
		for _, settings := range []string{"mode_for.group.users = 'observe'", ""} {
			start := time.Now()
			m.must(m.Configure(settings))
			took.add(time.Since(start))
		}
	}
	took.report(b, "ready")
}

func BenchmarkIdle(b *testing.B) {
	for _, profiles := range []int{1, 10_000} {
		b.Run(fmt.Sprint("profiles=", profiles), func(b *testing.B) { idle(b, newBench(b, 8, profiles)) })
	}
}

func idle(b *testing.B, m bench) {
	m.expect(rig.Success, m.as(console()), m.owner)
	switches := func() (total int) {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", m.Daemon.Process.Pid))
		for _, thread := range threads {
			status, _ := os.ReadFile(thread)
			count, _ := strconv.Atoi(string(regexp.MustCompile(`\nvoluntary_ctxt_switches:\s+(\d+)`).FindSubmatch(status)[1]))
			total += count
		}
		return total
	}
	time.Sleep(12 * time.Second) // past the wipe of the look-back
	before := switches()
	for b.Loop() {
		time.Sleep(20 * time.Second)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(switches()-before), "wakeups-in-20s")
	b.ReportMetric(m.megabytes("VmRSS"), "resident-MB")
}

func BenchmarkCLI(b *testing.B) {
	eachSize(b, func(b *testing.B, m bench) {
		all, one := m.Root.Join("/all.txt"), m.Root.Join("/one.txt")
		m.cli("export", nobody.Name, "-o", one)
		for _, line := range []string{
			"--version", "list", "list --json", "report", "report --json", "report --prometheus", "status nobody", "log", "log nobody", "doctor", "unlock nobody", "grant nobody",
			"pause nobody --for 1h", "resume nobody", "set nobody --strictness balanced", "recovery nobody", "recovery nobody --escrow",
			"export nobody", "export -o " + all, "import " + all, "delete nobody", "import " + one,
		} {
			b.Run(strings.ReplaceAll(line, string(m.Root)+"/", ""), func(b *testing.B) {
				var took samples
				for b.Loop() {
					if line == "delete nobody" {
						m.cli("import", one)
					} else if strings.HasSuffix(line, one) {
						_ = m.CLI(rig.Root, "delete", nobody.Name).Run() // it may be gone already
					}
					start := time.Now()
					if err := m.CLI(rig.Root, strings.Fields(line)...).Run(); err != nil && line != "doctor" {
						b.Fatal(err)
					}
					took.add(time.Since(start))
				}
				took.report(b, "command")
			})
		}
		// These prompt, so the wait is from the last Enter to the command's end.
		for _, line := range []string{"test nobody", "enroll nobody --add", "enroll nobody --no-phrase", "setup nobody"} {
			b.Run(line, func(b *testing.B) {
				var took samples
				for b.Loop() {
					s := m.sit(rig.Root, strings.Fields(line)...)
					s.enter("Password for nobody: ", m.password, m.owner)
					for i := 1; i <= 10 && line != "test nobody"; i++ {
						s.enter(" of 10: ", m.password, m.owner)
					}
					if line == "setup nobody" {
						s.enter("Phrase 1 of 5: ", "", nil)
					}
					start := time.Now()
					s.ends(true, "")
					took.add(time.Since(start))
				}
				took.report(b, "command")
			})
		}
	})
}
