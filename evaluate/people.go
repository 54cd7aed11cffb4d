package evaluate

import (
	"math/rand/v2"
	"slices"

	"keyrhythm/policy"
	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"
)

// texts is in the order in which they are typed when all come at once.
var texts = [...]policy.Text{policy.Name, policy.Phrase, policy.Password}

// person is one subject's typing of all the texts, or a script's.
type person struct {
	id      string
	moments []moment
}

// moment is the rows that have the same number in each text's file.
type moment struct {
	number  int
	entries [len(texts)]rhythm.Entry // by policy.Text, and nil for a text with no file
}

// files returns each text's file, by policy.Text.
func (o Options) files(data *Data) [len(texts)]*Data {
	return [...]*Data{policy.Password: data, policy.Phrase: o.Phrase, policy.Name: o.Name}
}

// join returns the password file's subjects, and how many of its rows lack a partner in another file.
func (o Options) join(data *Data) (people []person, unpaired int) {
	var rowsOf [len(texts)]map[string][]Row
	for text, file := range o.files(data) {
		if file != nil {
			rowsOf[text] = map[string][]Row{}
			for _, subject := range file.Subjects {
				rowsOf[text][subject.ID] = subject.Rows
			}
		}
	}
	for _, subject := range data.Subjects {
		p := person{id: subject.ID}
		for _, row := range subject.Rows {
			m, whole := moment{number: row.Number}, true
			for _, text := range texts {
				rows := rowsOf[text][subject.ID]
				if at, found := slices.BinarySearchFunc(rows, row.Number, func(r Row, number int) int { return r.Number - number }); found {
					m.entries[text] = o.crop(text, rows[at].Entry)
				} else if rowsOf[text] != nil {
					whole = false
				}
			}
			if whole {
				p.moments = append(p.moments, m)
			}
		}
		people, unpaired = append(people, p), unpaired+len(subject.Rows)-len(p.moments)
	}
	return people, unpaired
}

// keysKept is how many of a text's keys are the text. The rest are dropped, or stand for Enter.
func (o Options) keysKept(text policy.Text, keys int) int {
	switch {
	case text == policy.Password && o.From != nil:
	case text == policy.Password && o.Keys > 0 && o.Keys < keys:
		return o.Keys
	case o.Protocol == Daily: // a login is judged before Enter is released
		return keys - 1
	}
	return keys
}

// crop ends an entry with a blank Enter wherever the protocol has no use for the last key as one.
func (o Options) crop(text policy.Text, entry rhythm.Entry) rhythm.Entry {
	if kept := o.keysKept(text, len(entry)); kept < len(entry) || text == policy.Password && o.From != nil {
		return slices.Concat(entry[:kept], rhythm.Blank(1))
	}
	return entry
}

// overSSH returns the moments as a terminal over ssh would time them.
func overSSH(moments []moment, random *rand.Rand) []moment {
	return mapEntries(moments, func(_ policy.Text, entry rhythm.Entry) rhythm.Entry { return simulate.OverSSH(entry, random) })
}

func mapEntries(moments []moment, change func(policy.Text, rhythm.Entry) rhythm.Entry) []moment {
	changed := slices.Clone(moments)
	for i := range changed {
		for _, text := range texts {
			if entry := &changed[i].entries[text]; *entry != nil {
				*entry = change(text, *entry)
			}
		}
	}
	return changed
}

func entriesOf(moments []moment, text policy.Text) []rhythm.Entry {
	entries := make([]rhythm.Entry, len(moments))
	for i, m := range moments {
		entries[i] = m.entries[text]
	}
	return entries
}

// everyNth returns the first moment and each nth after it.
func everyNth(moments []moment, n int) (kept []moment) {
	for chunk := range slices.Chunk(moments, n) {
		kept = append(kept, chunk[0])
	}
	return kept
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 2009)) }
