//go:build vm

package agent

import (
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// A console is a virtual console, by a name such as "tty1".
type console string

func (c console) text() (string, error) {
	number := strings.TrimPrefix(string(c), "tty")
	header, err := os.ReadFile("/dev/vcsa" + number) // it begins with the rows and the columns
	if err != nil {
		return "", err
	}
	columns := int(header[1])
	cells, err := os.ReadFile("/dev/vcs" + number)
	var text strings.Builder
	for row := range slices.Chunk(cells, columns) {
		// A line that fills its row goes on in the next.
		line := strings.TrimRight(string(row), " ")
		if len(line) < columns {
			line += "\n"
		}
		text.WriteString(line)
	}
	return text.String(), err
}

func (c console) clear() error {
	return c.use(func(fd int) error {
		_, err := unix.Write(fd, []byte("\x1b[H\x1b[J"))
		return err
	})
}

// input is a paste: the terminal gets the text, and evdev sees nothing.
func (c console) input(text string) error {
	return c.use(func(fd int) error {
		for _, character := range []byte(text) {
			if err := unix.IoctlSetPointerInt(fd, unix.TIOCSTI, int(character)); err != nil {
				return err
			}
		}
		return nil
	})
}

// use opens the console afresh, since login hangs up on earlier descriptors.
func (c console) use(do func(fd int) error) error {
	fd, err := unix.Open("/dev/"+string(c), unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return do(fd)
}
