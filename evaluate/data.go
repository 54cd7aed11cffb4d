package evaluate

import (
	"bufio"
	"cmp"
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
	"sync"
	"unicode"
	"unicode/utf8"

	"keyrhythm/internal/hint"
	"keyrhythm/rhythm"
)

const (
	maxFileSize = 256 << 20
	maxLineSize = 64 << 10
	maxRows     = 2_000_000
	stuckHold   = 10_000

	layoutHint = "the header is subject,sessionIndex,rep,H.a,DD.a.b,UD.a.b,…,H.z, in UTF-8, and times are in seconds, such as 0.125"
)

// Data is one file: several people typing the same text.
type Data struct {
	Name     string
	Keys     []string // as the header names them
	Subjects []Subject
	Skipped  int // impossible rows
}

// Characters spells the text, with utf8.RuneError for a key whose name is no character.
func (d *Data) Characters() []rune {
	named := map[string]rune{"space": ' ', "period": '.', "comma": ','}
	characters := make([]rune, len(d.Keys))
	for i, key := range d.Keys {
		key = strings.ToLower(key)
		if characters[i] = cmp.Or(named[key], utf8.RuneError); utf8.RuneCountInString(key) == 1 {
			characters[i], _ = utf8.DecodeRuneInString(key)
		}
	}
	return characters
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
		return nil, unreadable(err)
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > maxFileSize {
		return nil, tooLarge(path)
	}
	return Read(path, file)
}

func unreadable(err error) error { return hint.New(err.Error(), "name a CSV file of recorded typing") }

func tooLarge(name string) error {
	return hint.New(fmt.Sprintf("%s is over the limit of %d MiB or %d rows", name, maxFileSize>>20, maxRows), "split it by subject")
}

// Read is Load for an open file. UD is DD less H, so its columns are checked only for being numbers.
func Read(name string, file io.Reader) (*Data, error) {
	malformed := func(err error) error { return hint.New(fmt.Sprintf("%s: %v", name, err), layoutHint) }
	limited := &io.LimitedReader{R: file, N: maxFileSize + 1}
	lines := bufio.NewScanner(limited)
	lines.Buffer(nil, maxLineSize)
	p, line := parser{data: &Data{Name: name}, subjects: map[string]int{}}, 1
	for ; lines.Scan(); line++ {
		if limited.N == 0 || p.rows == maxRows {
			return nil, tooLarge(name)
		}
		if err := p.readLine(strings.TrimPrefix(lines.Text(), "\ufeff")); err != nil {
			return nil, malformed(fmt.Errorf("line %d: %w", line, err))
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, malformed(fmt.Errorf("line %d is over %d KiB", line, maxLineSize>>10))
	case err != nil:
		return nil, unreadable(err)
	case p.header == nil:
		return nil, malformed(errors.New(`there is no header with a "subject" column and timing columns`))
	case len(p.data.Subjects) == 0:
		return nil, malformed(errors.New("there are no rows of timings"))
	case p.stuck > p.rows/2:
		return nil, malformed(errors.New("most rows hold a key for over 10 s, so the times cannot be in seconds"))
	}
	return p.data, nil
}

type parser struct {
	data      *Data
	buffer    bufio.Reader // lent to each line's csv.Reader
	separator rune
	header    []string
	subject   int   // its column
	timings   []int // their columns: H, DD, UD, H and so on

	subjects map[string]int // where each is in data.Subjects
	seen     []int          // rows of each so far
	rows     int
	stuck    int // rows whose first key is held implausibly long
}

func (p *parser) readLine(line string) error {
	switch {
	case strings.Trim(line, " \t,;\"") == "":
		return nil
	case strings.Contains(strings.TrimRight(line, "\r"), "\r"):
		return errors.New("lines must end in LF or CRLF, not in CR alone")
	case p.header == nil:
		return p.readHeader(line)
	}
	cells, err := p.split(line)
	if err != nil {
		return err
	}
	return p.readRow(cells)
}

func (p *parser) split(line string) ([]string, error) {
	p.buffer.Reset(strings.NewReader(strings.Trim(line, " ")))
	reader := csv.NewReader(&p.buffer)
	reader.Comma, reader.TrimLeadingSpace = p.separator, p.separator != '\t' // which would swallow an empty cell
	cells, err := reader.Read()
	if fault, ok := errors.AsType[*csv.ParseError](err); ok {
		err = fault.Err // its line is always the first
	}
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells, err
}

// readHeader passes over titles, which are lines that name no pair of timing columns.
func (p *parser) readHeader(line string) error {
	between := headerPattern().FindStringSubmatch(line)
	if between == nil {
		return nil
	}
	p.separator = ' '
	if at := strings.IndexAny(between[1], ",;\t"); at >= 0 {
		p.separator = rune(between[1][at])
	}
	cells, err := p.split(line)
	if err != nil {
		return err
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	if p.subject = slices.IndexFunc(cells, func(cell string) bool { return strings.EqualFold(cell, "subject") }); p.subject < 0 {
		return errors.New(`the header has no "subject" column`)
	}
	kinds := []string{"H", "DD", "UD"}
	for i, cell := range cells {
		kind, key, dotted := strings.Cut(cell, ".")
		if !dotted || !slices.Contains(kinds, strings.ToUpper(kind)) {
			continue // a label
		}
		want := kinds[len(p.timings)%len(kinds)]
		if !strings.EqualFold(kind, want) {
			return fmt.Errorf("column %d is %.30q, where a name that starts with %q belongs", i+1, cell, want+".")
		}
		if p.timings = append(p.timings, i); want == "H" {
			p.data.Keys = append(p.data.Keys, key)
		}
	}
	if keys := len(p.data.Keys); keys < 2 || keys > rhythm.MaxLength+1 {
		return fmt.Errorf("the header names %d keys, but 2 to %d are needed", keys, rhythm.MaxLength+1)
	}
	if len(p.timings)%len(kinds) != 1 {
		return errors.New("the header's timings should end with the last key's H column")
	}
	p.header = cells
	return nil
}

// headerPattern captures what stands before a DD or UD column's name: the separator, and any padding.
var headerPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)( *[,;\t ] *)"?[DU]D\.`) })

func (p *parser) readRow(cells []string) error {
	if len(cells) < len(p.header) || slices.ContainsFunc(cells[len(p.header):], func(cell string) bool { return cell != "" }) {
		return fmt.Errorf("there are %d values, but the header has %d columns", len(cells), len(p.header))
	}
	id := cells[p.subject]
	if id == "" || strings.ContainsFunc(id, unicode.IsControl) {
		return fmt.Errorf("column %d (%.30q) holds %.30q, which cannot name a subject", p.subject+1, p.header[p.subject], id)
	}
	if strings.EqualFold(id, "total") || strings.EqualFold(cells[0], "total") {
		return errors.New("a row of totals is nobody's typing")
	}
	entry, err := p.readTimes(cells)
	if err != nil {
		return err
	}
	at, found := p.subjects[id]
	if !found {
		at, id = len(p.seen), strings.Clone(id) // or it would keep its whole line
		p.subjects[id], p.seen = at, append(p.seen, 0)
		p.data.Subjects = append(p.data.Subjects, Subject{ID: id})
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

// readTimes takes an empty cell for a timing that was not observed.
func (p *parser) readTimes(cells []string) (rhythm.Entry, error) {
	entry := rhythm.Blank(len(p.data.Keys))
	for i, column := range p.timings {
		cell := cells[column]
		if cell == "" {
			continue
		}
		seconds, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64) // no time has thousands
		if err != nil || math.IsNaN(seconds) || math.Abs(seconds) > 1e12 {
			return nil, fmt.Errorf("column %d (%.30q) holds %.30q, which is not a number of seconds", column+1, p.header[column], cell)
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
