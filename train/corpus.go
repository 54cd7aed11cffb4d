package train

import (
	"cmp"
	"hash/fnv"
	"math"
	"path/filepath"
	"slices"

	"keyrhythm/evaluate"
	"keyrhythm/rhythm"
)

const iiitbh = "iiitbh.csv"

// Folds is the number of ways in which people are held out.
const Folds = 2

// study is one group of people, and the files of the texts that they typed.
type study struct {
	files   []string
	heldOut func(person string, fold uint) bool
}

// studies are the only recordings that are trained on. Their licences let the weights be shipped.
//
// BKSD's two groups have no person in common, and each is held out whole, so that
// its owners meet all of its impostors on a text that training never saw.
var studies = []study{
	{[]string{"bksd-phrase-arabic.csv", "bksd-phrase-english.csv"}, func(_ string, fold uint) bool { return fold == 1 }},
	{[]string{"bksd-password-arabic.csv", "bksd-password-english.csv"}, func(_ string, fold uint) bool { return fold == 2 }},
	{[]string{"keyrecs.csv"}, func(person string, fold uint) bool { return third(person) == fold }},
	{[]string{iiitbh}, func(_ string, fold uint) bool { return fold > 0 }},
}

// third returns 1, 2 or 3.
func third(person string) uint {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(person))
	return uint(hash.Sum32())%3 + 1
}

// Corpus is the recorded typing to learn from. With none, only simulated typists are used.
type Corpus []*recording

// recording is one file.
type recording struct {
	people  []*person // from the fastest to the slowest
	median  []times
	pace    times      // of the median
	sibling *recording // the same people's other text, or else this one
}

// person is one person's rows of a recording.
type person struct {
	id     string
	rows   [][]times
	pace   times   // over all the rows
	paces  []times // the mean time around each row
	habits []times // how each position differs from everyone's, apart from the pace
	rank   int     // in recording.people
}

// Load reads the training files from a folder, and holds out one fold's people, or none for fold 0.
func Load(folder string, fold uint) (corpus Corpus, heldOut []*evaluate.Data, err error) {
	for _, study := range studies {
		first := len(corpus)
		for _, name := range study.files {
			data, err := evaluate.Load(filepath.Join(folder, name))
			if err != nil {
				return nil, nil, err
			}
			held := evaluate.Data{Name: name, Keys: data.Keys}
			var kept []evaluate.Subject
			for _, subject := range data.Subjects {
				if study.heldOut(subject.ID, fold) {
					held.Subjects = append(held.Subjects, subject)
				} else {
					kept = append(kept, subject)
				}
			}
			if len(held.Subjects) > 0 {
				heldOut = append(heldOut, &held)
			}
			if r := newRecording(kept); r != nil {
				corpus = append(corpus, r)
			}
		}
		for i := first; i < len(corpus); i++ {
			corpus[i].sibling = corpus[first+len(corpus)-1-i]
		}
	}
	return corpus, heldOut, nil
}

// newRecording returns nil unless two people have rows enough for an episode.
func newRecording(subjects []evaluate.Subject) *recording {
	r := &recording{}
	var all [][]times
	for _, subject := range subjects {
		if p := newPerson(subject); len(p.rows) >= 100 {
			r.people, all = append(r.people, p), append(all, p.rows...)
		}
	}
	if len(r.people) < 2 {
		return nil
	}
	slices.SortStableFunc(r.people, func(a, b *person) int { return cmp.Compare(a.pace.gap, b.pace.gap) })
	r.median = medianOf(all)
	r.pace = paceOf(r.median)
	for rank, p := range r.people {
		p.rank, p.habits = rank, medianOf(p.rows)
		shift(p.habits, r.median, -1)
		shift(p.habits, slices.Repeat([]times{paceOf(p.habits)}, len(p.habits)), -1)
	}
	return r
}

func newPerson(subject evaluate.Subject) *person {
	// A hold that is missing or longer than this is a release that the recorder lost.
	const longestHold = 2000
	p := &person{id: subject.ID}
	var paces []times
	for _, row := range subject.Rows {
		if slices.ContainsFunc(row.Entry, func(key rhythm.Key) bool { return !(key.Hold <= longestHold) }) {
			continue
		}
		performed := make([]times, len(row.Entry))
		for i, key := range row.Entry {
			performed[i].hold = math.Log(float64(key.Hold+4) / usualHold)
			if key.Gap.Known() {
				performed[i].gap = math.Log(float64(key.Gap+5) / usualGap)
			}
		}
		p.rows, paces = append(p.rows, performed), append(paces, paceOf(performed))
	}
	p.pace = meanOf(paces)
	for i := range paces {
		p.paces = append(p.paces, meanOf(paces[max(0, i-2):min(len(paces), i+3)]))
	}
	return p
}

// pick draws a recording, with a chance in proportion to its people. Those who typed two texts count for less in each.
func (c Corpus) pick(d dice) *recording {
	var picked *recording
	total := 0.0
	for _, r := range c {
		weight := float64(len(r.people))
		if r.sibling != r {
			weight *= 0.75
		}
		if total += weight; d.chance(weight / total) {
			picked = r
		}
	}
	return picked
}
