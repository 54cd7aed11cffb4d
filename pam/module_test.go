//go:build linux

package pam_test

import (
	"debug/elf"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

func TestModuleIsAPlainPipe(t *testing.T) {
	build := t.TempDir()
	path := filepath.Join(build, "pam_keyrhythm.so")
	if output, err := exec.Command("make", "-C", "..", "BUILD="+build, path).CombinedOutput(); err != nil {
		t.Fatalf("make: %v\n%s", err, output)
	}
	module, err := elf.Open(path)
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
