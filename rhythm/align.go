package rhythm

import (
	"slices"
	"unicode"
)

// Unmatched marks a character that was left out or mistyped.
const Unmatched = -1

// Align maps a typed line on to the text that was wanted. Both entries have a
// position for each character and one for Enter, and times are blank wherever
// the two differ. It fails as Match does. With a nil entry, only ok is set.
func Align(typed []rune, entry Entry, want []rune) (aligned Entry, ok bool) {
	sources, ok := Match(typed, want)
	defer clear(sources)
	if !ok || entry == nil {
		return nil, ok
	}
	if len(entry) != len(typed)+1 {
		return nil, false
	}
	return entry.Select(sources), true
}

// Match returns the index in typed of each character of want, or Unmatched.
// It ignores case and stray spaces, and fails if more than a quarter of want
// would have to be edited.
func Match(typed, want []rune) (sources []int, ok bool) {
	kept := withoutStraySpaces(typed)
	defer clear(kept)
	allowed := len(want) / 4
	if len(want) == 0 || len(kept) < len(want)-allowed || len(kept) > len(want)+allowed {
		return nil, false
	}
	folded := make([]rune, len(want))
	defer clear(folded)
	for j, character := range want {
		folded[j] = unicode.ToLower(character)
	}

	// edits[i*width+j] is the Levenshtein distance from kept[:i] to want[:j].
	// It is wiped because the line may have been a password.
	width := len(want) + 1
	edits := make([]int32, (len(kept)+1)*width)
	defer clear(edits)
	for j := range width {
		edits[j] = int32(j)
	}
	for i, source := range kept {
		above, row := edits[i*width:][:width], edits[(i+1)*width:][:width]
		character := unicode.ToLower(typed[source])
		row[0] = int32(i + 1)
		for j, wanted := range folded {
			if character == wanted {
				row[j+1] = above[j]
			} else {
				row[j+1] = 1 + min(above[j], above[j+1], row[j])
			}
		}
		// No later edit undoes those on the diagonal that ends in the last cell.
		if j := i + 1 + len(want) - len(kept); j >= 0 && int(row[j]) > allowed {
			return nil, false
		}
	}

	sources = slices.Repeat([]int{Unmatched}, len(want))
	for i, j := len(kept), len(want); i > 0 && j > 0; {
		switch here := i*width + j; {
		case unicode.ToLower(typed[kept[i-1]]) == folded[j-1]:
			i, j = i-1, j-1
			sources[j] = kept[i]
		case edits[here] == edits[here-width]+1:
			i--
		case edits[here] == edits[here-1]+1:
			j--
		default:
			i, j = i-1, j-1
		}
	}
	return sources, true
}

// withoutStraySpaces returns the indexes of all but leading, trailing and repeated spaces.
func withoutStraySpaces(typed []rune) []int {
	kept := make([]int, 0, len(typed))
	for i, character := range typed {
		if character != ' ' || len(kept) > 0 && i+1 < len(typed) && typed[i+1] != ' ' {
			kept = append(kept, i)
		}
	}
	return kept
}

// Select returns the positions that sources name, and then Enter. A gap is
// kept only between positions that were already neighbours.
func (e Entry) Select(sources []int) Entry {
	selected, enter := Blank(len(sources)+1), len(e)-1
	selected[len(sources)].Hold = e[enter].Hold
	for i, source := range sources {
		if source == Unmatched {
			continue
		}
		next := enter
		if i+1 < len(sources) {
			next = sources[i+1]
		}
		selected[i].Hold = e[source].Hold
		if next == source+1 {
			selected[i].Gap = e[source].Gap
		}
	}
	return selected
}
