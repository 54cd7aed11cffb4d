package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"keyrhythm/internal/config"
	"keyrhythm/internal/paths"
)

// daemonUser is the account that systemd/keyrhythmd.service runs as.
const daemonUser = "keyrhythm"

// expectation is what a file's owner and mode must be, if it exists.
type expectation struct {
	path           string
	owner          int
	mode           fs.FileMode // the usual one
	needed, unsafe fs.FileMode
}

func checkPermissions(root paths.Root) Check {
	check := Check{Name: "permissions"}
	// On a real system these are root and the daemon's user.
	var admin int
	if status, err := os.Stat(string(root)); err == nil {
		admin = owner(status)
	}
	daemon := admin
	if account, err := user.Lookup(daemonUser); err == nil && root == paths.System {
		daemon, _ = strconv.Atoi(account.Uid)
	}

	// Lockers run as their user, and must reach the socket, the markers and the disabled file.
	expectations := []expectation{
		{filepath.Dir(root.Config()), admin, 0o755, 0o001, 0o022},
		{root.ConfigFolder(), admin, 0o755, 0, 0o022},
		{filepath.Dir(root.Socket()), admin, 0o755, 0o001, 0o022},
		{root.Socket(), admin, 0o666, 0o666, 0},
		{root.State(), daemon, 0o711, 0o711, 0o022},
		{filepath.Join(root.State(), "markers"), daemon, 0o711, 0o711, 0o022},
		{filepath.Join(root.State(), "codes"), daemon, 0o700, 0o700, 0o077},
		{filepath.Join(root.State(), "grants"), daemon, 0o700, 0o700, 0o077},
		{filepath.Join(root.State(), "phrase-keys"), daemon, 0o700, 0o700, 0o077},
		{filepath.Join(root.State(), "profiles.db"), daemon, 0o600, 0o600, 0o077},
		{root.PAM(), admin, 0o755, 0, 0o022},
	}
	files, _ := config.Files(root) // checkConfiguration reports the error
	for _, file := range files {
		expectations = append(expectations, expectation{file, admin, 0o644, 0, 0o022})
	}
	if module := modulePath(root); module != "" {
		expectations = append(expectations, expectation{module, admin, 0o644, 0o004, 0o022})
	}
	checked := 0
	for _, e := range expectations {
		status, err := os.Stat(e.path)
		if err == nil {
			checked++
			e.compare(status, &check)
		} else if !errors.Is(err, fs.ErrNotExist) {
			check.add(Warning, "unreadable:"+e.path, err.Error(), runAsRoot)
		}
	}
	check.Summary = fmt.Sprintf("paths checked: %d", checked)
	return check
}

const runAsRoot = `run "sudo keyrhythm doctor"`

func (e expectation) compare(status fs.FileInfo, check *Check) {
	if uid := owner(status); uid != e.owner {
		check.add(Error, "owner:"+e.path, fmt.Sprintf("%s belongs to uid %d, not %d", e.path, uid, e.owner),
			fmt.Sprintf(`run "sudo chown %d %s"`, e.owner, e.path))
	}
	mode, fix := status.Mode().Perm(), fmt.Sprintf(`run "sudo chmod %o %s"`, e.mode, e.path)
	switch {
	case mode&e.unsafe != 0:
		check.add(Error, "mode:"+e.path, fmt.Sprintf("%s has mode %o, which opens it to other users", e.path, mode), fix)
	case mode&e.needed != e.needed:
		check.add(Error, "mode:"+e.path, fmt.Sprintf("%s has mode %o, which shuts out the daemon or screen lockers", e.path, mode), fix)
	}
}

func owner(status fs.FileInfo) int {
	if stat, ok := status.Sys().(*syscall.Stat_t); ok {
		return int(stat.Uid)
	}
	return -1
}

// modulePath returns where libpam will look for the module, which is beside its
// own modules, or "" if they cannot be found.
func modulePath(root paths.Root) string {
	for _, folder := range []string{"/usr/lib/*-linux-*", "/lib/*-linux-*", "/usr/lib64", "/usr/lib", "/lib64", "/lib"} {
		found, _ := filepath.Glob(root.Join(folder + "/security/pam_permit.so"))
		// With several architectures installed, one that has the module will do.
		for i, permit := range found {
			module := filepath.Join(filepath.Dir(permit), ourModule)
			if _, err := os.Stat(module); err == nil || i == len(found)-1 {
				return module
			}
		}
	}
	return ""
}
