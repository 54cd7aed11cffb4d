package train

import (
	"hash/fnv"
	"path/filepath"
	"slices"
	"strings"

	"keyrhythm/evaluate"
	"keyrhythm/rhythm"
)

const iiitbh = "iiitbh.csv"

// files are the only recordings that are trained on. Their licences let the weights be shipped.
var files = []string{
	"bksd-password-arabic.csv", "bksd-password-english.csv",
	"bksd-phrase-arabic.csv", "bksd-phrase-english.csv",
	iiitbh,
}

// Corpus is the recorded typing to learn from. With none, only simulated typists are used.
type Corpus []*evaluate.Data

// Load reads the training files from a folder.
func Load(folder string) (Corpus, error) {
	var corpus Corpus
	for _, name := range files {
		data, err := evaluate.Load(filepath.Join(folder, name))
		if err != nil {
			return nil, err
		}
		data.Name = name // Split and the reports go by it
		corpus = append(corpus, usable(data))
	}
	return corpus, nil
}

// usable drops the rows in which the recorder lost a release, and people left with too few for an episode.
func usable(data *evaluate.Data) *evaluate.Data {
	for i := range data.Subjects {
		subject := &data.Subjects[i]
		subject.Rows = slices.DeleteFunc(subject.Rows, func(row evaluate.Row) bool {
			return slices.ContainsFunc(row.Entry, func(key rhythm.Key) bool { return key.Hold > 2000 })
		})
	}
	data.Subjects = slices.DeleteFunc(data.Subjects, func(s evaluate.Subject) bool { return len(s.Rows) < 100 })
	return data
}

// Folds is the number of parts that BKSD's people are divided into.
const Folds = 3

// Split holds out one fold of BKSD's people, from 1 to Folds, in both their languages, and
// all of IIITBh's, so that settings are also tried on a study that training never saw.
func (c Corpus) Split(fold uint) (training, heldOut Corpus) {
	for _, data := range c {
		kept, held := *data, *data
		kept.Subjects, held.Subjects = nil, nil
		for _, subject := range data.Subjects {
			person := fnv.New32a()
			_, _ = person.Write([]byte(strings.Trim(subject.ID, "Ssae"))) // S12a and S12e are one person
			if data.Name != iiitbh && uint(person.Sum32())%Folds+1 != fold {
				kept.Subjects = append(kept.Subjects, subject)
			} else {
				held.Subjects = append(held.Subjects, subject)
			}
		}
		if len(kept.Subjects) > 1 {
			training = append(training, &kept)
		}
		heldOut = append(heldOut, &held)
	}
	return training, heldOut
}

// pick draws a file, with a chance in proportion to its people.
func (c Corpus) pick(d dice) *evaluate.Data {
	var picked *evaluate.Data
	people := 0
	for _, data := range c {
		people += len(data.Subjects)
		if d.IntN(people) < len(data.Subjects) {
			picked = data
		}
	}
	return picked
}
