//go:build linux

// Command clocked is keyrhythmd with a clock that the rig can set.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"time"

	"keyrhythm/daemon"
	"keyrhythm/internal/clock"
	"keyrhythm/internal/paths"
)

func main() {
	folder := flag.String("root", "", "the rig's folder")
	flag.Parse()
	root := paths.Root(*folder)
	offsets := func() (wall, uptime time.Duration) {
		text, _ := os.ReadFile(root.Join("/clock")) // with no file the clock is right
		_, _ = fmt.Sscan(string(text), &wall, &uptime)
		return wall, uptime
	}
	err := daemon.Run(root, "clocked", clock.Clock{
		Now:    func() time.Time { wall, _ := offsets(); return time.Now().Round(0).Add(wall) },
		Uptime: func() time.Duration { _, uptime := offsets(); return clock.System.Uptime() + uptime },
	})
	if err != nil {
		log.Fatal(err)
	}
}
