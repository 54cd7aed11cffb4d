// Package passwd reads the local accounts.
package passwd

import (
	"os"
	"strconv"
	"strings"

	"keyrhythm/internal/paths"
)

// UIDs reads /etc/passwd once, where a look-up for each name would read it each time.
func UIDs(root paths.Root) map[string]uint32 {
	uids := map[string]uint32{}
	text, _ := os.ReadFile(root.Join("/etc/passwd"))
	for line := range strings.Lines(string(text)) {
		if fields := strings.Split(line, ":"); len(fields) > 2 {
			uid, err := strconv.ParseUint(fields[2], 10, 32)
			if _, seen := uids[fields[0]]; err == nil && !seen {
				uids[fields[0]] = uint32(uid)
			}
		}
	}
	return uids
}
