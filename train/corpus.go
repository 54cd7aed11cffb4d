package train

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"path/filepath"
	"slices"

	"keyrhythm/detector/network"
	"keyrhythm/evaluate"
	"keyrhythm/rhythm"
)

// study is one group of people who typed the same texts again and again.
type study struct {
	files   []string
	heldOut uint32 // one person in so many
	every   int    // rows for each login, so that a day has about ten
}

// studies and the essays are the only recordings that are trained on. Their licences let the weights be shipped.
// IIITBh alone spans many days, so it is held out whole.
var studies = []study{
	{[]string{"bksd-phrase-english.csv", "bksd-phrase-arabic.csv"}, 3, 5},
	{[]string{"bksd-password-english.csv", "bksd-password-arabic.csv"}, 3, 5},
	{[]string{"keyrecs.csv"}, 3, 5},
	{[]string{"iiitbh.csv"}, 1, 2},
}

const (
	essayFiles     = 4
	heldOutWriters = 6 // one in so many
	shortestEssay  = 300
)

func isHeldOut(person string, oneIn uint32) bool {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(person))
	return hash.Sum32()%oneIn == 0
}

// Corpus is the recorded typing to learn from. With none, only simulated typists are used.
type Corpus struct {
	recordings []*recording
	writers    []*writer // from the fastest to the slowest
	people     network.Population
}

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

// Load reads the training files from a folder, and parts the people to learn from and those who are held out.
func Load(folder string) (corpus *Corpus, heldOut []Group, err error) {
	corpus = &Corpus{}
	for _, study := range studies {
		group, err := corpus.addStudy(folder, study)
		if err != nil {
			return nil, nil, err
		}
		heldOut = append(heldOut, group)
	}
	var parts [essayFiles][]*writer
	var errs [essayFiles]error
	inParallel(essayFiles, func(_, i int) {
		parts[i], errs[i] = loadEssays(filepath.Join(folder, "klicke", fmt.Sprintf("part-%d.csv.gz", i+1)))
	})
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, nil, err
	}
	return corpus, append(heldOut, repeatedWords(corpus.addWriters(slices.Concat(parts[:]...)))...), nil
}

func (c *Corpus) addStudy(folder string, s study) (Group, error) {
	group, first := Group{every: s.every}, len(c.recordings)
	for _, name := range s.files {
		data, err := evaluate.Load(filepath.Join(folder, name))
		if err != nil {
			return Group{}, err
		}
		var kept []evaluate.Subject
		held := text{characters: data.Characters(), rows: map[string][]rhythm.Entry{}}
		for _, subject := range data.Subjects {
			if !isHeldOut(subject.ID, s.heldOut) {
				kept = append(kept, subject)
				continue
			}
			for _, row := range subject.Rows {
				held.rows[subject.ID] = append(held.rows[subject.ID], row.Entry)
			}
		}
		group.texts = append(group.texts, held)
		if r := newRecording(kept); r != nil {
			c.recordings = append(c.recordings, r)
		}
	}
	added := c.recordings[first:]
	for i, r := range added {
		r.sibling = added[len(added)-1-i]
	}
	return group, nil
}

func (c *Corpus) addWriters(writers []*writer) (heldOut []*writer) {
	for _, w := range writers {
		switch {
		case len(w.places) < shortestEssay:
		case isHeldOut(w.id, heldOutWriters):
			heldOut = append(heldOut, w)
		default:
			c.writers = append(c.writers, w)
		}
	}
	c.people = populationOf(c.writers)
	for _, w := range c.writers {
		w.findPace(&c.people)
	}
	slices.SortStableFunc(c.writers, func(a, b *writer) int { return cmp.Compare(a.pace.gap, b.pace.gap) })
	return heldOut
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
			if performed[i] = timesOf(key); !key.Gap.Known() {
				performed[i].gap = 0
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
func (c *Corpus) pick(d dice) *recording {
	var picked *recording
	total := 0.0
	for _, r := range c.recordings {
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
