package train

import (
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"keyrhythm/detector/network"
	"keyrhythm/rhythm"
)

// Longer times than these are thinking, or a release that the recorder lost.
const (
	longestEssayGap  = 1500
	longestEssayHold = 600
)

// writer is one person's essay, less what they erased.
type writer struct {
	id    string
	keys  []network.Key
	times rhythm.Entry // a gap is missing wherever anything came between two keys
	pace  times        // how they differ from the population

	places []int32                              // in keys, grouped by the pair that starts there and then in order
	starts [network.Keys*network.Keys + 1]int32 // of each pair's group
}

// placesOf returns where the writer typed a pair with both of its times.
func (w *writer) placesOf(first, second network.Key) []int32 {
	pair := network.Pair(first, second)
	return w.places[w.starts[pair]:w.starts[pair+1]]
}

// placesOfKey is the same for a key with any other after it.
func (w *writer) placesOfKey(key network.Key) []int32 {
	return w.places[w.starts[network.Pair(key, 0)]:w.starts[network.Pair(key+1, 0)]]
}

func (w *writer) index() {
	pairAt := func(place int32) int { return network.Pair(w.keys[place], w.keys[place+1]) }
	var whole []int32
	for i, key := range w.times {
		if !isIncomplete(key) {
			whole = append(whole, int32(i))
			w.starts[pairAt(int32(i))+1]++
		}
	}
	for pair := range len(w.starts) - 1 {
		w.starts[pair+1] += w.starts[pair]
	}
	next := w.starts
	w.places = make([]int32, len(whole))
	for _, place := range whole {
		w.places[next[pairAt(place)]] = place
		next[pairAt(place)]++
	}
}

func loadEssays(path string) ([]*writer, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var writers []*writer
	plain, err := gzip.NewReader(file)
	if err == nil {
		writers, err = readEssays(plain)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return writers, nil
}

// readEssays reads rows of "writer,key,gap,hold", in milliseconds. A gap runs from the press of the row before.
func readEssays(file io.Reader) (writers []*writer, err error) {
	rows := csv.NewReader(file)
	rows.ReuseRecord, rows.FieldsPerRecord = true, 4
	if header, err := rows.Read(); err != nil || !slices.Equal(header, []string{"writer", "key", "gap", "hold"}) {
		return nil, errors.New("the header is not writer,key,gap,hold")
	}
	w, follows := &writer{}, false // the row before was the last of w.keys
	for {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if len(writers) == 0 || row[0] != w.id {
			w, follows = &writer{id: row[0]}, false
			writers = append(writers, w)
		}
		gap, gapErr := readMillis(row[2], 0, longestEssayGap)
		hold, holdErr := readMillis(row[3], 1, longestEssayHold)
		if err := errors.Join(gapErr, holdErr); err != nil {
			line, _ := rows.FieldPos(0)
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		follows = w.add(row[1], follows, gap, hold)
	}
	for _, w := range writers {
		w.index()
	}
	return writers, nil
}

// add takes one row, and reports whether it was a character.
func (w *writer) add(name string, follows bool, gap, hold rhythm.Millis) bool {
	switch name {
	case "backspace":
		kept := max(len(w.keys)-1, 0)
		if w.keys, w.times = w.keys[:kept], w.times[:kept]; kept > 0 {
			w.times[kept-1].Gap = rhythm.Missing()
		}
		return false
	case "shift", "other":
		return false
	case "space":
		name = " "
	case "comma":
		name = ","
	}
	var key network.Key
	if len(name) == 1 {
		key = network.KeyOf(rune(name[0]))
	}
	if follows && (name != " " || w.keys[len(w.keys)-1] != key) { // a run of spaces is an indent
		w.times[len(w.times)-1].Gap = gap
	}
	w.keys, w.times = append(w.keys, key), append(w.times, rhythm.Key{Hold: hold, Gap: rhythm.Missing()})
	return true
}

// readMillis takes an empty cell, or a time out of range, for one that is missing.
func readMillis(cell string, least, most int) (rhythm.Millis, error) {
	if cell == "" {
		return rhythm.Missing(), nil
	}
	time, err := strconv.Atoi(cell)
	if err != nil || time < least || time > most {
		return rhythm.Missing(), err
	}
	return rhythm.Millis(time), nil
}
