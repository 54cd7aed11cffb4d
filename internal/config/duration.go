package config

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"keyrhythm/internal/hint"
)

// ParseDuration is time.ParseDuration with days and weeks, and no negative lengths.
func ParseDuration(text string) (time.Duration, error) {
	hoursIn := map[byte]float64{'d': 24, 'w': 7 * 24}
	plain := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	plain = regexp.MustCompile(`[0-9]*\.?[0-9]+[dw]`).ReplaceAllStringFunc(plain, func(part string) string {
		number, _ := strconv.ParseFloat(part[:len(part)-1], 64) // the pattern admits only numbers
		return strconv.FormatFloat(number*hoursIn[part[len(part)-1]], 'f', -1, 64) + "h"
	})
	duration, err := time.ParseDuration(plain)
	if err != nil || duration < 0 {
		return 0, hint.New(fmt.Sprintf("%q is not a length of time", text), "write a number and a unit, such as 90m, 12h, 3d or 2w")
	}
	return duration, nil
}
