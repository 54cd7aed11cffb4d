package exportfile

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"keyrhythm/internal/wire"
)

const sample = "keyrhythm-export 2\nalice AQID\nDOMAIN\\two words BAU=\nend\n"

func TestAFileAsPeopleSaveIt(t *testing.T) {
	want := []wire.Backup{{User: "alice", Profile: []byte{1, 2, 3}}, {User: `DOMAIN\two words`, Profile: []byte{4, 5}}}
	for _, text := range []string{
		sample, "\ufeff\n" + sample, strings.ReplaceAll(sample, "\n", " \r\n\r\n  "), strings.Replace(sample, "e A", "e\t\tA", 1), strings.TrimSpace(sample),
	} {
		if got, err := Read(strings.NewReader(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestNoPartOfAFilePassesForTheWhole(t *testing.T) {
	for end := range len(sample) - 1 {
		if _, err := Read(strings.NewReader(sample[:end])); err == nil {
			t.Errorf("%q was taken", sample[:end])
		}
	}
	for text, want := range map[string]string{
		sample + sample:                                 "line 5 comes after",
		strings.Replace(sample, " 2", " 3", 1):          "line 1 is not",
		strings.Replace(sample, "AQID", "AQ*D", 1):      "line 2 is not",
		strings.Replace(sample, "end", "alice ", 1):     "line 4 is not",
		strings.Replace(sample, "end", "alice AQID", 1): "line 4 is not a new name",
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, text []byte) {
		backups, err := Read(bytes.NewReader(text))
		if err != nil || bytes.Contains(text, []byte("\ufeff")) {
			return
		}
		var again bytes.Buffer
		writer := NewWriter(&again)
		for _, backup := range backups {
			_ = writer.Add(backup)
		}
		_ = writer.Close()
		if reread, err := Read(&again); err != nil || !reflect.DeepEqual(reread, backups) {
			t.Errorf("read %v, and then %v, %v", backups, reread, err)
		}
	})
}
