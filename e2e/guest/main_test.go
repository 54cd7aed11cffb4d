//go:build vm

package guest

import (
	"flag"
	"fmt"
	"net/rpc"
	"net/rpc/jsonrpc"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

var (
	imageFolder = flag.String("guest", "", "the `folder` made by build.sh")
	variant     = flag.String("variant", "", "the `name` of the variant that build.sh was given")
	memory      = flag.Int("memory", 512, "the guest's memory in `MiB`")
	bootOptions = flag.String("boot", "", "`arguments` to add to the kernel's command line")
	packageFile = flag.String("deb", "", "the `package` to test")
	upgradeFile = flag.String("upgrade", "", "a `package` of a later version")
)

// patience bounds every wait. Only a failing test waits that long.
const patience = 3 * time.Minute

// The one machine that all tests share.
var (
	machine     *qemu
	agentClient *rpc.Client
	scratch     string
)

func TestMain(m *testing.M) {
	flag.Parse()
	if *imageFolder == "" {
		fmt.Println(`these tests need a guest; run "make test-vm"`)
		os.Exit(2)
	}
	status, err := bootAndRun(m)
	if err != nil {
		fmt.Println(err)
		status = 1
	}
	os.Exit(status)
}

func bootAndRun(m *testing.M) (status int, err error) {
	if scratch, err = os.MkdirTemp("", "keyrhythm-vm"); err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)

	agentBinary := filepath.Join(scratch, "agent")
	build := exec.Command("go", "build", "-tags", "vm", "-ldflags", "-s -w", "-o", agentBinary, "./agent/cmd")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("building the agent: %w\n%s", err, output)
	}

	if machine, err = startQemu(*imageFolder, *memory, agentBinary, scratch); err != nil {
		return 0, err
	}
	defer machine.stop()
	agentClient = jsonrpc.NewClient(machine.agent)
	if !eventually(machine.agentListens) {
		serial, _ := os.ReadFile(filepath.Join(scratch, "serial.log"))
		return 0, fmt.Errorf("the guest did not boot:\n%s", serial)
	}
	return m.Run(), nil
}

// needsVariant skips a test whose packages are in another image.
func needsVariant(t *testing.T, name string) {
	t.Helper()
	if *variant != name {
		t.Skipf(`this test needs the %[1]s image; run "make test-%[1]s"`, name)
	}
}

func eventually(holds func() bool) bool {
	for start := time.Now(); time.Since(start) < patience; time.Sleep(50 * time.Millisecond) {
		if holds() {
			return true
		}
	}
	return false
}
