package train

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"keyrhythm/detector/network"
)

const essayHeader = "writer,key,gap,hold\n"

// simulatedWriters type one sentence again and again. A hold is 100 ms and the number of the sentence.
func simulatedWriters(t *testing.T, count int) []*writer {
	file, random := []byte(essayHeader), rand.New(rand.NewPCG(1, 1))
	for id := range count {
		for sentence := range 40 {
			for _, character := range "a quick brown fox " {
				name := strings.Replace(string(character), " ", "space", 1)
				file = fmt.Appendf(file, "%d,%s,%d,%d\n", id, name, 100+10*id+random.IntN(80), 100+sentence)
			}
		}
	}
	writers, err := readEssays(strings.NewReader(string(file)))
	if err != nil {
		t.Fatal(err)
	}
	return writers
}

func TestAnEssayKeepsOnlyTheTimesOfUnbrokenTyping(t *testing.T) {
	rows := "1,shift,0,\n1,I,80,90\n1,space,200,91\n1,space,30,92\n1,a,210,93\n1,x,220,94\n1,backspace,300,95\n1,m,230,96\n" +
		"1,comma,1501,97\n1,other,100,\n1,o,240,0\n1,k,-5,98\n1,.,250,99\n2,backspace,0,90\n2,b,100,90\n"
	writers, err := readEssays(strings.NewReader(essayHeader + rows))
	if err != nil || len(writers) != 2 {
		t.Fatalf("%d writers: %v", len(writers), err)
	}
	const want = "[0 27 27 1 13 29 15 11 28] [{90 200} {91 NaN} {92 210} {93 NaN} {96 NaN} {97 NaN} {NaN NaN} {98 250} {99 NaN}] [0 7 2]"
	if got := fmt.Sprintf("%v %v %v", writers[0].keys, writers[0].times, writers[0].places); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestABadEssayIsRefusedWithItsCause(t *testing.T) {
	for file, cause := range map[string]string{
		"":                           "header",
		"writer,key,hold,gap\n":      "header",
		essayHeader + "1,a,0.1,90\n": `line 2: strconv.Atoi: parsing "0.1"`,
		essayHeader + "1,a,100\n":    "line 2: wrong number of fields",
	} {
		if _, err := readEssays(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: %v", file, err)
		}
	}
}

func FuzzReadEssays(f *testing.F) {
	f.Add("1,a,0,90\n1,space,100,80\n1,backspace,90,\n1,b,1,1\n1,c,1,1\n2,other,0,\n")
	f.Fuzz(func(t *testing.T, rows string) {
		writers, _ := readEssays(strings.NewReader(essayHeader + rows))
		for _, w := range writers {
			for _, place := range w.places {
				if isIncomplete(w.times[place]) || !slices.Contains(w.placesOf(w.keys[place], w.keys[place+1]), place) {
					t.Fatalf("place %d of %v is indexed wrongly", place, w.times)
				}
			}
		}
		populationOf(writers[:min(len(writers), 1)])
	})
}

func TestAHistoryAndItsLaterEntriesComeFromDifferentPartsOfTheEssay(t *testing.T) {
	w, d := simulatedWriters(t, 1)[0], dice{rand.New(rand.NewPCG(1, 1))}
	for size := 3; size < 13; size++ {
		var keys []network.Key
		for _, c := range w.chunks(30, size, d) {
			if len(c.earlier) < size || len(c.later) < laterEntries || slices.Max(c.earlier) >= slices.Min(c.later) || keys != nil && keys[len(keys)-1] != c.keys[0] {
				t.Fatalf("after %v comes %+v", keys, c)
			}
			keys = append(keys[:max(len(keys)-1, 0)], c.keys...)
		}
		if len(keys) != 31 {
			t.Fatalf("the text is %v", keys)
		}
	}
}

func TestThePopulationIsTheWritersMedian(t *testing.T) {
	people := populationOf(simulatedWriters(t, 3))
	q, u := network.KeyOf('q'), network.KeyOf('u')
	typed, never := network.Pair(q, u), network.Pair(u, q)
	if people.Holds[q] != 119 || people.Gaps[typed] < 140 || people.Gaps[typed] > 160 || people.Frequency[typed] <= 0 {
		t.Errorf("q is held for %v, and u follows in %v", people.Holds[q], people.Gaps[typed])
	}
	if people.Gaps[never] != people.Gaps[0] || people.Frequency[never] != 0 {
		t.Errorf("a pair that nobody typed takes %v", people.Gaps[never])
	}
}
