package main

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"keyrhythm/internal/hint"
)

// parseDuration is time.ParseDuration with days and weeks.
func parseDuration(text string) (time.Duration, error) {
	hoursIn := map[byte]float64{'d': 24, 'w': 7 * 24}
	plain := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	plain = regexp.MustCompile(`[0-9]*\.?[0-9]+[dw]`).ReplaceAllStringFunc(plain, func(part string) string {
		number, _ := strconv.ParseFloat(part[:len(part)-1], 64) // the pattern admits only numbers
		return strconv.FormatFloat(number*hoursIn[part[len(part)-1]], 'f', -1, 64) + "h"
	})
	duration, err := time.ParseDuration(plain)
	if err != nil || duration <= 0 {
		return 0, hint.New(fmt.Sprintf("%q is not a length of time", text), "write a number and a unit, such as 90m, 12h, 3d or 2w")
	}
	return duration, nil
}

// parseSince reads a length of time or a past date as a length of time.
func parseSince(text string) (time.Duration, error) {
	for _, layout := range []string{time.DateOnly, "2006-01-02 15:04", time.DateTime, time.RFC3339} {
		if moment, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return max(time.Since(moment), 1), nil
		}
	}
	duration, err := parseDuration(text)
	if err != nil {
		return 0, hint.New(err.Error()+" or a date", `write 2h, 3d, 2027-01-31 or "2027-01-31 14:00"`)
	}
	return duration, nil
}
