package main

import (
	"time"

	"keyrhythm/internal/config"
	"keyrhythm/internal/hint"
)

// parseSince reads a length of time or a past date as a length of time.
func parseSince(text string) (time.Duration, error) {
	for _, layout := range []string{time.DateOnly, "2006-01-02 15:04", time.DateTime, time.RFC3339} {
		if moment, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return max(time.Since(moment), 1), nil
		}
	}
	duration, err := config.ParseDuration(text)
	if err != nil {
		return 0, hint.New(err.Error()+" or a date", `write 2h, 3d, 2027-01-31 or "2027-01-31 14:00"`)
	}
	return max(duration, 1), nil
}
