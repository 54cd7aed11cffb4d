//go:build vm

// Command agent runs in the guest: "agent serve", or "agent remap DEVICE".
package main

import (
	"log"
	"net/rpc"
	"net/rpc/jsonrpc"
	"os"
	"time"

	"keyrhythm/e2e/guest/agent"
)

func main() {
	if os.Args[1] == "remap" {
		log.Fatal(remap(os.Args[2]))
	}
	if err := rpc.Register(&agent.Agent{}); err != nil {
		log.Fatal(err)
	}
	// The port appears late, and reads as ended until the host connects.
	for ; ; time.Sleep(100 * time.Millisecond) {
		if port, err := os.OpenFile("/dev/virtio-ports/"+agent.Port, os.O_RDWR, 0); err == nil {
			// Unlike gob, JSON keeps no state that restoring a snapshot would lose.
			jsonrpc.ServeConn(port)
		}
	}
}
