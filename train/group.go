package train

import (
	"maps"
	"slices"

	"keyrhythm/evaluate"
	"keyrhythm/rhythm"
)

// Group is held-out people who typed the same one or two texts.
type Group struct {
	every int // rows for each login
	texts []text
}

type text struct {
	characters []rune
	rows       map[string][]rhythm.Entry // by person
}

// crop keeps so many keys, and takes the next for Enter.
func (t text) crop(keys int) text {
	return text{t.characters[:keys], t.change(func(_ string, _ int, row rhythm.Entry) rhythm.Entry {
		return slices.Concat(row[:keys], rhythm.Blank(1))
	})}
}

// join makes a longer text of two.
func (t text) join(next text) text {
	return text{slices.Concat(t.characters, next.characters), t.change(func(id string, i int, row rhythm.Entry) rhythm.Entry {
		if i >= len(next.rows[id]) {
			return nil
		}
		return slices.Concat(row, next.rows[id][i])
	})}
}

// change maps each row, in a fixed order. It drops those that become nil.
func (t text) change(to func(id string, i int, row rhythm.Entry) rhythm.Entry) map[string][]rhythm.Entry {
	changed := map[string][]rhythm.Entry{}
	for _, id := range slices.Sorted(maps.Keys(t.rows)) {
		for i, row := range t.rows[id] {
			if row = to(id, i, row); row != nil {
				changed[id] = append(changed[id], row)
			}
		}
	}
	return changed
}

// averageWithout returns everyone else's median rhythm, from a sample of their rows.
func (t text) averageWithout(owner string) rhythm.Entry {
	var sample []rhythm.Entry
	for id, rows := range t.rows {
		for i := 0; i < len(rows) && id != owner; i += 1 + len(rows)/20 {
			sample = append(sample, rows[i])
		}
	}
	return evaluate.Median(sample)
}
