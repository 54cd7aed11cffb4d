package evaluate

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"keyrhythm/internal/hint"
	"keyrhythm/rhythm"
)

const (
	maxFileSize = 256 << 20
	labels      = 3 // subject, sessionIndex and rep
	stuckHold   = 10_000

	layoutHint = "the header is subject,sessionIndex,rep,H.a,DD.a.b,UD.a.b,…,H.z, and times are in seconds, such as 0.125"
)

// Data is one file: several people typing the same text.
type Data struct {
	Name     string
	Keys     []string // as the header names them
	Subjects []Subject
	Skipped  int // impossible rows
}

// Subject is one person's rows, in typing order.
type Subject struct {
	ID   string
	Rows []Row
}

// Row is one entry of a file.
type Row struct {
	Number int // from 1 within the subject's rows, counting skipped ones
	Entry  rhythm.Entry
}

// Load reads a file in the layout of the CMU benchmark.
func Load(path string) (*Data, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, hint.New(err.Error(), "name a CSV file of recorded typing")
	}
	defer func() { _ = file.Close() }()
	return Read(path, file)
}

// Read is Load for an open file. UD is DD less H, so its columns are checked only for being numbers.
func Read(name string, file io.Reader) (*Data, error) {
	text, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return nil, hint.New(err.Error(), "name a CSV file of recorded typing")
	}
	if len(text) > maxFileSize {
		return nil, hint.New(fmt.Sprintf("%s is over %d MiB", name, maxFileSize>>20), "split it by subject")
	}
	p := parser{data: &Data{Name: name}, subjects: map[string]int{}}
	if err := p.parse(bytes.TrimPrefix(text, []byte("\ufeff"))); err != nil {
		return nil, hint.New(fmt.Sprintf("%s: %v", name, err), layoutHint)
	}
	return p.data, nil
}

type parser struct {
	data     *Data
	header   []string
	subjects map[string]int // where each is in data.Subjects
	seen     []int          // rows of each so far
	rows     int
	stuck    int // rows whose first key is held implausibly long
}

func (p *parser) parse(text []byte) error {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator(text), -1, true
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
		for len(cells) > 0 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		switch {
		case len(cells) == 0:
		case p.header == nil && len(cells) <= labels && !strings.EqualFold(cells[0], "subject"): // a title
		case p.header == nil:
			err = p.readHeader(cells)
		default:
			err = p.readRow(cells)
		}
		if err != nil {
			line, _ := reader.FieldPos(0)
			return fmt.Errorf("line %d: %w", line, err)
		}
	}
	if p.header == nil {
		return errors.New(`line 1: no header that starts with "subject" follows`)
	}
	if len(p.data.Subjects) == 0 {
		return errors.New("there are no rows of timings")
	}
	if p.stuck > p.rows/2 {
		return errors.New("most rows hold a key for over 10 s, so the times cannot be in seconds")
	}
	return nil
}

// separator returns the comma, semicolon or tab after the header's first word.
func separator(text []byte) rune {
	if match := regexp.MustCompile(`(?im)^[ "]*subject[ "]*([,;\t])`).FindSubmatch(text[:min(len(text), 1<<16)]); match != nil {
		return rune(match[1][0])
	}
	return ','
}

func (p *parser) readHeader(cells []string) error {
	if !strings.EqualFold(cells[0], "subject") {
		return fmt.Errorf("the header should start with \"subject\" in UTF-8, not %.30q", cells[0])
	}
	for i := labels; i < len(cells); i++ {
		want := [...]string{"H", "DD", "UD"}[(i-labels)%3]
		kind, key, _ := strings.Cut(cells[i], ".")
		if !strings.EqualFold(kind, want) {
			return fmt.Errorf("column %d is %.30q, where a name that starts with %q belongs", i+1, cells[i], want+".")
		}
		if want == "H" {
			p.data.Keys = append(p.data.Keys, key)
		}
	}
	if keys := len(p.data.Keys); keys < 2 || keys > rhythm.MaxLength+1 {
		return fmt.Errorf("the header names %d keys, but 2 to %d are needed", keys, rhythm.MaxLength+1)
	}
	if (len(cells)-labels)%3 != 1 {
		return errors.New("the header should end with the last key's H column")
	}
	p.header = slices.Clone(cells)
	return nil
}

func (p *parser) readRow(cells []string) error {
	if len(cells) != len(p.header) {
		return fmt.Errorf("there are %d values, but the header has %d columns", len(cells), len(p.header))
	}
	for i, label := range cells[:labels] {
		if label == "" || strings.ContainsFunc(label, unicode.IsControl) {
			return fmt.Errorf("column %d (%.30q) holds %.30q, which cannot name a row", i+1, p.header[i], label)
		}
	}
	if strings.EqualFold(cells[0], "total") {
		return errors.New("a row of totals is nobody's typing")
	}
	entry, err := p.readTimes(cells)
	if err != nil {
		return err
	}
	at, found := p.subjects[cells[0]]
	if !found {
		at = len(p.seen)
		p.subjects[cells[0]], p.seen = at, append(p.seen, 0)
		p.data.Subjects = append(p.data.Subjects, Subject{ID: cells[0]})
	}
	p.seen[at]++
	p.rows++
	if entry[0].Hold > stuckHold {
		p.stuck++
	}
	if slices.ContainsFunc(entry, func(key rhythm.Key) bool { return key.Hold <= 0 || key.Gap < 0 }) {
		p.data.Skipped++
		return nil
	}
	subject := &p.data.Subjects[at]
	subject.Rows = append(subject.Rows, Row{Number: p.seen[at], Entry: entry})
	return nil
}

func (p *parser) readTimes(cells []string) (rhythm.Entry, error) {
	entry := rhythm.Blank(len(p.data.Keys))
	for i, cell := range cells[labels:] {
		seconds, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64) // no time has thousands
		if err != nil || math.IsNaN(seconds) || math.Abs(seconds) > 1e12 {
			return nil, fmt.Errorf("column %d (%.30q) holds %.30q, which is not a number of seconds", labels+i+1, p.header[labels+i], cell)
		}
		switch i % 3 {
		case 0:
			entry[i/3].Hold = rhythm.Millis(1000 * seconds)
		case 1:
			entry[i/3].Gap = rhythm.Millis(1000 * seconds)
		}
	}
	return entry, nil
}
