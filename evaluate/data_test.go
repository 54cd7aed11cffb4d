package evaluate_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyrhythm/evaluate"
)

const (
	header = "subject,sessionIndex,rep,H.a,DD.a.a,UD.a.a,H.a\n"
	clean  = header + "s1,1,1,0.125,0.25,0.125,0.5\ns2,1,1,0.25,0.125,-0.125,0.125\ns1,1,2,0,0.25,0.25,0.5\ns1,1,3,0.5,-1,-1.5,0.5\ns1,1,4,0.5,1,0.5,0.25\n"
)

func TestReadGivesTheSameHoweverTheFileWasSaved(t *testing.T) {
	const want = "[a a] [{s1 [{1 [{125 250} {500 NaN}]} {4 [{500 1000} {250 NaN}]}]} {s2 [{1 [{250 125} {125 NaN}]}]}] 2"
	for name, text := range map[string]string{
		"clean":            clean,
		"semicolons":       strings.ReplaceAll(clean, ",", ";"),
		"tabs":             strings.ReplaceAll(clean, ",", "\t"),
		"spaces":           strings.ReplaceAll(clean, ",", ", "),
		"byte-order mark":  "\ufeff" + clean,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"blank lines":      "\n" + strings.ReplaceAll(clean, "\n", "\n\n  \n,,,,,,\n"),
		"a title":          "Typing study, May\nsubjects: 2\n\n" + strings.ReplaceAll(clean, ",", ";"),
		"decimal commas":   strings.NewReplacer(",", ";", "0.", "0,", "1.", "1,").Replace(clean),
		"capitals":         strings.Replace(clean, "subject,sessionIndex,rep,H.a,DD", "SUBJECT,SESSION,REP,h.a,dd", 1),
		"trailing comma":   strings.ReplaceAll(clean, "\n", ",\n"),
		"aligned columns":  "  " + strings.NewReplacer(",", "    ", "\n", " \n ").Replace(clean),
		"another label":    strings.NewReplacer("subject,", ",subject,", "s1,", "7,s1,", "s2,", "8,s2,").Replace(clean),
		"a label last":     strings.ReplaceAll(clean, "\n", ",note\n"),
		"labels reordered": strings.NewReplacer("subject,sessionIndex", "sessionIndex,subject", "s1,1", "1,s1", "s2,1", "1,s2").Replace(clean),
		"quotes":           strings.NewReplacer("subject", `"subject"`, "s1", `"s1"`).Replace(clean),
	} {
		data, err := evaluate.Read("f", strings.NewReader(text))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := fmt.Sprint(data.Keys, data.Subjects, data.Skipped); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestReadNamesTheFault(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "no header",
		header:                                   "no rows",
		clean[1:]:                                `line 1: the header has no "subject"`,
		"subject,a,b,H.a,UD.a.b,DD.a.b,H.b\n":    "line 1: column 5",
		"subject,a,b,H.a,DD.a\n":                 "line 1: the header names 1 keys",
		"subject,a,b,H.a,DD.a,UD.a,H.b,DD.b\n":   "line 1: the header's timings should end",
		header + "\ns,1,1,0.1,0.2\n":             "line 3: there are 5 values",
		header + ",1,1,0.1,0.2,0.1,0.1\n":        `line 2: column 1 ("subject") holds ""`,
		strings.ReplaceAll(clean, "\n", "\r"):    "not in CR alone",
		header + "Total,9,9,1,2,1,1\n":           "line 2: a row of totals",
		header + strings.Repeat(",", 1<<16):      "line 2 is over 64 KiB",
		header + "s,1,1,0.1,x,0.1,0.1\n":         `line 2: column 5 ("DD.a.a") holds "x"`,
		header + "s,1,1,0.1,NaN,0.1,0.1\n":       `holds "NaN"`,
		header + "s,1,1,0.1,1e300,0.1,0.1\n":     `holds "1e300"`,
		header + "s,1,1,\"0,1.2\",0.2,0.1,0.1\n": `holds "0,1.2"`,
		header + "s,1,1,\"0.1\"x,0.2,0.1,0.1\n":  "line 2",
		header + "s,1,1,100,200,100,100\n":       "cannot be in seconds",
	} {
		if _, err := evaluate.Read("f", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestAnEmptyCellIsAMissingTiming(t *testing.T) {
	for _, separator := range []string{",", ";", "\t"} {
		data, err := evaluate.Read("f", strings.NewReader(strings.ReplaceAll(header+"s,1,1,0.125,,,0.5\ns,1,2,,0.25,,\n", ",", separator)))
		if err != nil || fmt.Sprint(data.Subjects) != "[{s [{1 [{125 NaN} {500 NaN}]} {2 [{NaN 250} {NaN NaN}]}]}]" {
			t.Errorf("with %q: %v, %v", separator, data, err)
		}
	}
}

func TestAnOversizedFileIsRefusedUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "large.csv")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, 257<<20)); err != nil {
		t.Fatal(err)
	}
	if _, err := evaluate.Load(path); err == nil || !strings.Contains(err.Error(), "256 MiB") {
		t.Errorf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(clean))
	f.Add([]byte("\ufeff" + strings.ReplaceAll(clean, ",", ";")))
	f.Fuzz(func(t *testing.T, text []byte) {
		data, err := evaluate.Read("f", bytes.NewReader(text))
		if err != nil {
			return
		}
		for _, subject := range data.Subjects {
			for _, row := range subject.Rows {
				if len(row.Entry) != len(data.Keys) || row.Entry[0].Hold <= 0 {
					t.Fatalf("%d keys, but the entry %v", len(data.Keys), row.Entry)
				}
			}
		}
		for _, protocol := range []evaluate.Protocol{evaluate.Classic, evaluate.Daily} {
			o := options(t, protocol, "scaled-manhattan")
			o.Enroll, o.Every = 1, 1
			if result, err := evaluate.Run(data, o); err == nil && !(result.EER >= 0 && result.EER <= 1) {
				t.Fatalf("the EER is %v", result.EER)
			}
		}
	})
}

func TestTheHeaderSpellsTheText(t *testing.T) {
	data := evaluate.Data{Keys: []string{"period", "t", "T", "Space", "comma", "five", "Shift.r", "k1", "é", "Return", ""}}
	if got, want := string(data.Characters()), ".tt ,\ufffd\ufffd\ufffdé\ufffd\ufffd"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
