package train

import (
	"math"

	"keyrhythm/detector/network"
	"keyrhythm/rhythm"
)

// populationOf finds the writers' median times. An unknown key, or a pair that is too rare to say, gets the median of all.
func populationOf(writers []*writer) (people network.Population) {
	const fewest = 30
	type histogram [longestEssayGap + 1]int
	holds, gaps := make([]histogram, len(people.Holds)), make([]histogram, len(people.Gaps))
	for _, w := range writers {
		for _, place := range w.places {
			key, pair := w.times[place], network.Pair(w.keys[place], w.keys[place+1])
			holds[w.keys[place]][int(key.Hold)]++
			holds[0][int(key.Hold)]++
			gaps[0][int(key.Gap)]++
			if w.keys[place] != 0 && w.keys[place+1] != 0 {
				gaps[pair][int(key.Gap)]++
			}
		}
	}
	medians := func(into []rhythm.Millis, histograms []histogram, frequency []float32) {
		for i := range histograms {
			total := 0
			for _, count := range histograms[i] {
				total += count
			}
			if into[i] = into[0]; total < fewest {
				continue
			}
			time := 0
			for below := histograms[i][0]; 2*below < total; below += histograms[i][time] {
				time++
			}
			if into[i] = rhythm.Millis(time); frequency != nil && i > 0 {
				frequency[i] = float32(math.Log(float64(total)/fewest) / 10)
			}
		}
	}
	medians(people.Holds[:], holds, nil)
	medians(people.Gaps[:], gaps, people.Frequency[:])
	return people
}

// findPace sets the writer's pace, from a sample of their keys.
func (w *writer) findPace(people *network.Population) {
	var differences [][]times
	for i := 0; i < len(w.places); i += 1 + len(w.places)/300 {
		place := int(w.places[i])
		differences = append(differences, []times{timesOf(w.times[place]).plus(timesOf(people.At(w.keys, place)), -1)})
	}
	w.pace = medianOf(differences)[0]
}
