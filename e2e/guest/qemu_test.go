//go:build vm

package guest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"keyrhythm/e2e/guest/agent"
)

// The emulated TSC runs on when a snapshot is restored, so the guest keeps time by the HPET.
// Without bochs the console stays in text mode, which is quick to emulate.
const kernelArguments = "root=/dev/vda rw console=ttyS0 quiet mitigations=off cryptomgr.notests " +
	"tsc=unstable clocksource=hpet modprobe.blacklist=bochs"

// qemu is the running emulator and its monitor.
type qemu struct {
	process *exec.Cmd
	monitor net.Conn
	replies *json.Decoder
	agent   net.Conn
}

// startQemu boots the image. The agent's binary becomes the second disk, and
// the serial console is written to scratch/serial.log.
func startQemu(image string, memory int, agentBinary, scratch string) (*qemu, error) {
	monitor, monitorEnd, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer monitorEnd.Close()
	port, portEnd, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer portEnd.Close()

	process := exec.Command("qemu-system-x86_64",
		"-accel", "tcg", "-M", "q35", "-m", strconv.Itoa(memory), "-nodefaults", "-nic", "none", "-display", "none",
		"-device", "VGA", "-device", "virtio-rng-pci", "-device", "qemu-xhci", "-device", "virtio-serial-pci",
		"-kernel", filepath.Join(image, "kernel"), "-initrd", filepath.Join(image, "initrd"),
		"-append", kernelArguments+" "+*bootOptions,
		"-drive", "format=raw,if=virtio,snapshot=on,file="+filepath.Join(image, "root.img"),
		"-drive", "format=raw,if=virtio,readonly=on,file="+agentBinary,
		"-serial", "file:"+filepath.Join(scratch, "serial.log"),
		"-chardev", "socket,id=monitor,fd=3", "-mon", "chardev=monitor,mode=control",
		"-chardev", "socket,id=agent,fd=4", "-device", "virtserialport,chardev=agent,name="+agent.Port)
	process.ExtraFiles = []*os.File{monitorEnd, portEnd}
	process.Stderr = os.Stderr
	process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := process.Start(); err != nil {
		return nil, err
	}
	q := &qemu{process, monitor, json.NewDecoder(monitor), port}
	_, err = q.execute("qmp_capabilities", "{}")
	return q, err
}

func socketPair() (ours net.Conn, theirs *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	file := os.NewFile(uintptr(fds[0]), "ours")
	defer file.Close()
	ours, err = net.FileConn(file)
	return ours, os.NewFile(uintptr(fds[1]), "theirs"), err
}

func (q *qemu) stop() {
	_ = q.process.Process.Kill()
	_ = q.process.Wait()
}

// execute runs a QMP command, whose arguments are a JSON object.
func (q *qemu) execute(command, arguments string) (json.RawMessage, error) {
	if err := q.monitor.SetDeadline(time.Now().Add(patience)); err != nil {
		return nil, err
	}
	if _, err := fmt.Fprintf(q.monitor, `{"execute":%q,"arguments":%s}`, command, arguments); err != nil {
		return nil, err
	}
	for {
		var reply struct{ Return, Error json.RawMessage } // events have neither
		switch err := q.replies.Decode(&reply); {
		case err != nil:
			return nil, fmt.Errorf("qemu: %s: %w", command, err)
		case reply.Error != nil:
			return nil, fmt.Errorf("qemu: %s: %s", command, reply.Error)
		case reply.Return != nil:
			return reply.Return, nil
		}
	}
}

// ask runs a command of the human monitor and returns what it printed.
func (q *qemu) ask(line string) (printed string, err error) {
	reply, err := q.execute("human-monitor-command", fmt.Sprintf(`{"command-line":%q}`, line))
	if err == nil {
		err = json.Unmarshal(reply, &printed)
	}
	return strings.TrimSpace(printed), err
}

// order runs a command of the human monitor that prints only when it fails.
func (q *qemu) order(line string) error {
	printed, err := q.ask(line)
	if printed != "" {
		return errors.New("qemu: " + line + ": " + printed)
	}
	return err
}

// agentListens reports whether the guest has the agent's port open.
func (q *qemu) agentListens() bool {
	var devices []struct {
		Label string
		Open  bool `json:"frontend-open"`
	}
	reply, err := q.execute("query-chardev", "{}")
	if err != nil || json.Unmarshal(reply, &devices) != nil {
		return false
	}
	for _, device := range devices {
		if device.Label == "agent" {
			return device.Open
		}
	}
	return false
}

// send presses or releases a key on the keyboard that was plugged in last.
func (q *qemu) send(event keyEvent) error {
	_, err := q.execute("input-send-event", fmt.Sprintf(
		`{"events":[{"type":"key","data":{"down":%t,"key":{"type":"qcode","data":%q}}}]}`, event.down, event.key))
	return err
}
