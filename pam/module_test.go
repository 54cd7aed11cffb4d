//go:build linux

package pam_test

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyrhythm/internal/rig"
)

func TestModuleIsAPlainPipe(t *testing.T) {
	module, err := elf.Open(programs.Module())
	if err != nil {
		t.Fatal(err)
	}
	symbols, _ := module.DynamicSymbols()
	var exported []string
	for _, symbol := range symbols {
		if symbol.Section != elf.SHN_UNDEF {
			exported = append(exported, symbol.Name)
		} else if slices.Contains([]string{"fork", "pthread_create", "sigaction", "signal", "printf", "puts", "stdout"}, symbol.Name) {
			t.Errorf("the module uses %s", symbol.Name)
		}
	}
	slices.Sort(exported)
	if want := []string{"pam_sm_authenticate", "pam_sm_chauthtok", "pam_sm_setcred"}; !slices.Equal(exported, want) {
		t.Errorf("exports %q, want %q", exported, want)
	}
}

func TestReplyParserUnderSanitizers(t *testing.T) {
	t.Parallel()
	fuzzer := filepath.Join(t.TempDir(), "fuzz")
	for _, command := range [][]string{
		{"clang", "-g", "-Wall", "-Wextra", "-Werror", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all",
			"testdata/fuzz_reply.c", "wire.c", "-o", fuzzer},
		// Older ASan runtimes crash at random under the wide address randomisation of newer kernels.
		{"setarch", "-R", fuzzer, "-seed=1", "-runs=500000", "-max_len=600", "-artifact_prefix=" + t.TempDir() + "/"},
	} {
		if output, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", command[0], err, output)
		}
	}
}

func TestBadRepliesNeverPass(t *testing.T) {
	m := enrolled(t)
	const pass = "\x00\x00\x00\x03\x01\x07\x01"
	m.impersonate(pass)
	m.expect(rig.Success, console(), nil)
	for _, reply := range []string{
		"", pass[:6], "\x00\x00\x00\x00", "\xff\xff\xff\xff" + pass,
		"\x00\x00\x00\x03\x01\x07\x00", "\x00\x00\x00\x03\x01\x07\x09", "\x00\x00\x00\x04\x01\x07\x01\x01",
		"\x00\x00\x00\x04\x01\x03\x1bc" + pass, strings.Repeat("\x00\x00\x00\x03\x01\x03x", 200) + pass,
	} {
		m.impersonate(reply)
		m.expect(rig.Unavailable, console(), nil)
	}
}

func TestSetcredIsIgnored(t *testing.T) {
	m := enrolled(t)
	call := console()
	call.Words = []string{"setcred"}
	m.expect(rig.Ignored, call, nil)

	m.must(m.Service("login", "auth requisite "+m.PasswordModule()+"\nauth required "+m.Module()))
	call.Words = []string{"auth", "setcred"}
	m.expect(rig.Success, call, m.owner)
}

func TestPasswordIsLeftForTheKeyring(t *testing.T) {
	m := enrolled(t)
	m.must(m.Service("login", "auth requisite "+m.PasswordModule()+"\nauth required "+m.Module()+"\nauth required "+m.PasswordModule()))
	if outcome := m.expect(rig.Success, console(), m.owner); len(outcome.Asked) > 0 {
		t.Errorf("asked %q", outcome.Asked)
	}
}

func TestMarkersThatMakeNoSenseEnforce(t *testing.T) {
	m := enrolled(t)
	m.cli("set", "alice", "--mode", "observe")
	m.Stop(9)
	for _, text := range []string{"", "observe", "OBSERVE 0 61001 alice\n", "pause 5 61001 alice\n", "pause x", "\x00\x00"} {
		m.must(m.Write("/var/lib/keyrhythm/markers/name-alice", text))
		m.expect(rig.Unavailable, console(), nil)
	}
}

func TestOnlyRootsDisabledFileCounts(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	m.must(m.Write("/etc/keyrhythm/disabled", ""))
	m.expect(rig.Ignored, console(), m.impostor)
	m.must(os.Chown(m.Root.Disabled(), int(rig.Bob.UID), 100))
	m.expect(rig.AuthError, console(), m.impostor)
}

func TestAPasswordTooLongToSendIsRefused(t *testing.T) {
	m := enrolled(t)
	long := rig.Password + strings.Repeat("x", 5000)
	m.must(m.SetPassword("alice", long))
	m.expect(rig.Unavailable, withPassword(console(), long), nil)
}

func TestUnknownUsersAreNotOurBusiness(t *testing.T) {
	m := enrolled(t)
	for _, name := range []string{"virtual", "../markers/name-alice", strings.Repeat("n", 300)} {
		m.must(m.Service("imap", "auth required "+m.Module()))
		m.expect(rig.Ignored, rig.Call{Service: "imap", User: name}, nil)
	}
}
