package train

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"keyrhythm/detector/network"
	"keyrhythm/rhythm"
)

const (
	wordKeys    = 10
	leastRepeat = 6  // enough for a short history and a login
	mostWords   = 12 // of which each has from leastPeople to mostPeople
	leastPeople = 8
	mostPeople  = 60
)

// repeatedWords finds the runs of keys that the most writers typed again and again.
// They are real entries of one text, with known keys, by many people.
func repeatedWords(writers []*writer) (groups []Group) {
	words := map[string]map[string][]rhythm.Entry{}
	for _, w := range writers {
		for word, rows := range w.runs() {
			if len(rows) < leastRepeat {
				continue
			}
			if words[word] == nil {
				words[word] = map[string][]rhythm.Entry{}
			}
			if len(words[word]) < mostPeople {
				words[word][w.id] = rows
			}
		}
	}
	var chosen []string
	for _, word := range slices.SortedFunc(maps.Keys(words), func(a, b string) int { return cmp.Or(len(words[b])-len(words[a]), cmp.Compare(a, b)) }) {
		overlaps := func(other string) bool { return strings.Contains(other, word[3:wordKeys-3]) }
		if len(chosen) < mostWords && len(words[word]) >= leastPeople && !slices.ContainsFunc(chosen, overlaps) {
			chosen = append(chosen, word)
			groups = append(groups, Group{every: 1, texts: []text{text{[]rune(word), words[word]}.onOneKeyboard()}})
		}
	}
	return groups
}

// onOneKeyboard halves the differences in people's mean hold. The writers had their own machines, but an impostor uses the owner's.
func (t text) onOneKeyboard() text {
	paces := map[string]times{}
	var all []times
	for _, id := range slices.Sorted(maps.Keys(t.rows)) {
		var typed []times
		for _, row := range t.rows[id] {
			for _, key := range row[:wordKeys-1] {
				typed = append(typed, timesOf(key))
			}
		}
		paces[id] = meanOf(typed)
		all = append(all, paces[id])
	}
	return text{t.characters, t.change(func(id string, _ int, row rhythm.Entry) rhythm.Entry {
		row = slices.Clone(row)
		scale(row, times{hold: (meanOf(all).hold - paces[id].hold) / 2})
		return row
	})}
}

// runs returns each run of wordKeys known keys that was typed without a pause or a correction, by its text.
func (w *writer) runs() map[string][]rhythm.Entry {
	runs, spelled, clean := map[string][]rhythm.Entry{}, make([]byte, len(w.keys)), 0
	for i, key := range w.keys {
		if key == 0 {
			clean = 0
			continue
		}
		spelled[i] = network.Alphabet[key-1]
		if clean++; clean >= wordKeys {
			word := string(spelled[i+1-wordKeys : i+1])
			runs[word] = append(runs[word], w.times[i+1-wordKeys:i+1])
		}
		if isIncomplete(w.times[i]) {
			clean = 0
		}
	}
	return runs
}
