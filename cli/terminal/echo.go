package terminal

import (
	"os"
	"strings"

	"keyrhythm/internal/keystroke"
	"keyrhythm/rhythm"
)

// ReadShown is ReadEntry for a line that may be seen. It draws show(r) for each rune r.
func ReadShown(prompt string, show func(rune) rune) (text []byte, entry rhythm.Entry, err error) {
	var drawn []rune
	return replayed(read(prompt, 0, func(tty *os.File, keys []keystroke.Keystroke) {
		text, _ := keystroke.Replay(keys)
		line := []rune(strings.Map(show, strings.ToValidUTF8(string(text), "")))
		same := 0
		for same < min(len(line), len(drawn)) && line[same] == drawn[same] {
			same++
		}
		// If the terminal has gone, the next read says so.
		_, _ = tty.WriteString(strings.Repeat("\b \b", len(drawn)-same) + string(line[same:]))
		drawn = line
	}))
}
