//go:build linux

package e2e

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"keyrhythm/cli/client"
	"keyrhythm/e2e/rig"
	"keyrhythm/internal/wire"
	"keyrhythm/profile"
)

func (m *machine) storePath() string { return filepath.Join(m.Root.State(), "profiles.db") }

func (m *machine) readStore() []byte {
	content, err := os.ReadFile(m.storePath())
	m.must(err)
	return content
}

func (m *machine) damageStore(damage func([]byte) []byte) {
	m.Stop(syscall.SIGTERM)
	m.must(os.WriteFile(m.storePath(), damage(m.readStore()), 0o600))
	m.must(m.Start())
}

// sealOf reads an account's seal while the daemon is stopped.
func (m *machine) sealOf(name string) []byte {
	m.Stop(syscall.SIGTERM)
	store := profile.OpenStore(m.storePath())
	record, err := store.Get(name)
	store.Close()
	m.must(err)
	m.must(m.Start())
	return record.Seal.Current
}

func TestADamagedStoreIsReportedKeptAndLetsNobodyIn(t *testing.T) {
	page := os.Getpagesize()
	for name, damage := range map[string]func([]byte) []byte{
		"cut short":    func(db []byte) []byte { return db[:2*page+100] },
		"no meta page": func(db []byte) []byte { clear(db[:2*page]); return db },
		"noise":        func(db []byte) []byte { _, _ = rand.NewChaCha8([32]byte{}).Read(db[2*page:]); return db },
	} {
		t.Run(name, func(t *testing.T) {
			m := enrolled(t)
			m.damageStore(damage)
			before := m.readStore()
			m.expect(rig.AuthError, console(), m.owner, "cannot be read")
			m.expect(rig.Ignored, rig.Console("bob"), nil)
			m.expect(rig.Success, answering(console(), m.codes[0]), nil)
			m.must(m.Restart())
			m.expect(rig.AuthError, answering(console(), m.codes[0]), nil)

			if health, _ := client.Health(m.Root); health.StoreError == "" || !strings.Contains(m.Journal(), "error: cannot open") {
				t.Errorf("not reported: %+v", health)
			}
			m.cli("delete", "alice")
			m.expect(rig.Ignored, console(), nil)
			if !bytes.Equal(before, m.readStore()) {
				t.Error("the damaged store was written to")
			}
		})
	}
}

func TestADamagedRecordAffectsOnlyItsAccount(t *testing.T) {
	m := enrolled(t)
	_, err := m.Enroll(rig.Bob, m.atKeyboard(rig.Password, m.impostor))
	m.must(err)
	backup := m.Root.Join("/backup.txt")
	m.cli("export", "-o", backup)
	seal := m.sealOf("alice")[:64]
	m.damageStore(func(db []byte) []byte { return bytes.ReplaceAll(db, seal, make([]byte, len(seal))) })

	m.expect(rig.AuthError, console(), m.owner, "cannot be read")
	m.expect(rig.Success, rig.Console("bob"), m.impostor)
	if health, _ := client.Health(m.Root); !slices.Equal(health.Damaged, []string{"alice"}) {
		t.Errorf("health: %+v", health)
	}
	if output := m.cliFails(rig.Root, "left out: alice", "export"); !strings.Contains(output, "\nbob ") || !strings.Contains(output, "\nend\n") {
		t.Errorf("export: %.300s", output)
	}
	m.cliFails(rig.Root, "the others are in "+backup+".partial", "export", "-o", backup)
	m.cli("import", backup)
	m.expect(rig.Success, console(), m.owner)
}

func TestADiskThatTakesNoWrites(t *testing.T) {
	m := enrolled(t)
	// No write can now reach past the codes' states, at the start of their file.
	m.must(unix.Prlimit(m.Daemon.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 64, Max: 64}, nil))
	before := m.readStore()
	m.expect(rig.Success, console(), m.owner)
	m.lockOut()
	m.expect(rig.AuthError, console(), m.owner, "too many rejections")
	m.expect(rig.Success, answering(console(), m.codes[0]), nil)
	m.cliFails(rig.Root, "cannot write", "pause", "alice", "--for", "1h")
	m.cliFails(rig.Root, "cannot write", "delete", "alice")
	if left := m.status().CodesLeft; left != 7 {
		t.Errorf("after a failed delete, %d codes are left", left)
	}
	if !bytes.Equal(before, m.readStore()) {
		t.Fatal("the store was written after all")
	}
	m.must(m.Restart())
	m.forgetKeys()
	m.expect(rig.AuthError, answering(console(), m.codes[0]), nil)
}

func TestKillsLoseNothingThatWasAcknowledged(t *testing.T) {
	const kills = 200
	m := enrolled(t)
	random := rand.New(rand.NewPCG(1, 2))
	var enrolledAccounts, spent []string
	interrupted := 0
	// The delay homes in on the moment of the acknowledgement, where the writes are.
	delays := [2]time.Duration{30 * time.Millisecond, 10 * time.Millisecond}
	for i := range kills {
		if len(m.codes) == 0 {
			codes, err := rig.Codes(m.Request(rig.Alice, wire.Command{Action: wire.ActionRecovery}, rig.Person{}))
			m.must(err)
			m.codes, spent = codes, nil
		}
		delay, daemon := &delays[i%2], m.Daemon.Process
		kill := time.AfterFunc(time.Hour, func() { _ = daemon.Kill() })
		arm := func() { kill.Reset(time.Duration(float64(*delay) * (0.5 + random.Float64()))) }
		var acknowledged bool
		if i%2 == 0 {
			account := client.Account{Name: fmt.Sprint("user", i), UID: uint32(70000 + i)}
			arm()
			_, err := m.Enroll(account, m.atKeyboard(rig.Password, m.owner))
			if acknowledged = err == nil; acknowledged {
				enrolledAccounts = append(enrolledAccounts, account.Name)
			}
		} else {
			code, call := m.codes[0], rig.SSH("alice")
			m.codes, call.Answer = m.codes[1:], func(string) string { arm(); return code }
			if acknowledged = m.login(call, nil).Result == rig.Success; acknowledged {
				spent = append(spent, code)
			}
		}
		if acknowledged {
			*delay = *delay * 8 / 10
		} else {
			*delay, interrupted = *delay*12/10, interrupted+1
		}
		kill.Stop()
		m.Stop(syscall.SIGKILL)
		m.must(m.Start())
		m.forgetKeys()
		if acknowledged && i%2 == 1 {
			m.expect(rig.AuthError, answering(rig.SSH("alice"), spent[len(spent)-1]), nil, "not an unused")
		}
	}

	health, err := client.Health(m.Root)
	m.must(err)
	list := m.cli("list")
	for _, name := range enrolledAccounts {
		if !strings.Contains(list, name+" ") {
			t.Errorf("the enrollment of %s was lost", name)
		}
	}
	if health.StoreError != "" || len(health.Damaged) > 0 || interrupted < kills/10 || interrupted > kills*9/10 {
		t.Errorf("%d of %d kills came before the acknowledgement; health: %+v", interrupted, kills, health)
	}
	t.Logf("%d of %d kills came before the acknowledgement", interrupted, kills)
	m.expect(rig.Success, console(), m.owner)
}
