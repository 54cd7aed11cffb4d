package detector

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// The range of smoothing factors, and the genetic algorithm's settings.
const (
	leastSmoothing = 0.08
	mostSmoothing  = 2

	population   = 16
	generations  = 15
	mutationRate = 0.3
)

// genome picks a division of the range for the owner's class and for the impostors'.
type genome [2]int

// fitness is better when lower. Likelihood breaks the many ties between error rates.
type fitness struct{ errorRate, surprise float64 }

func (f fitness) compare(other fitness) int {
	return cmp.Or(cmp.Compare(f.errorRate, other.errorRate), cmp.Compare(f.surprise, other.surprise))
}

// search evolves the smoothing factors that best classify each pattern from all the others.
func (d PNN) search(owner, impostors class) Smoothing {
	trial := newLeaveOneOut(d, owner, impostors)
	random := rand.New(rand.NewPCG(2, 2))
	conceive := func(gene func(class int) int) genome {
		first := gene(0)
		if d.OneFactor {
			return genome{first, first}
		}
		return genome{first, gene(1)}
	}
	fitter := func(a, b genome) int { return trial.fitness(a).compare(trial.fitness(b)) }

	genomes := make([]genome, population)
	for i := range genomes {
		genomes[i] = conceive(func(int) int { return random.IntN(d.Divisions) })
	}
	for range generations {
		slices.SortFunc(genomes, fitter)
		tournament := func() genome { return genomes[min(random.IntN(population), random.IntN(population))] }
		next := []genome{genomes[0]} // the best always survives
		for len(next) < population {
			mother, father := tournament(), tournament()
			next = append(next, conceive(func(class int) int {
				gene := float64(mother[class]) + random.Float64()*float64(father[class]-mother[class])
				if random.Float64() < mutationRate {
					gene += random.NormFloat64() * float64(d.Divisions) / 8
				}
				return min(max(int(math.Round(gene)), 0), d.Divisions-1)
			}))
		}
		genomes = next
	}
	best := slices.MinFunc(genomes, fitter)
	return Smoothing{Owner: float32(d.smoothing(best[0])), Impostor: float32(d.smoothing(best[1]))}
}

func (d PNN) smoothing(division int) float64 {
	return leastSmoothing * math.Pow(mostSmoothing/leastSmoothing, (float64(division)+0.5)/float64(d.Divisions))
}

// leaveOneOut rates genomes. A class's side depends only on its own gene, so each is worked out once.
type leaveOneOut struct {
	pnn       PNN
	classes   [2]class
	timings   float64
	distances [2][][]float64 // to each class's patterns, from every pattern
	sides     [2][][]float64 // for each class and division, at every pattern
	rated     map[genome]fitness
}

func newLeaveOneOut(d PNN, owner, impostors class) *leaveOneOut {
	l := &leaveOneOut{pnn: d, classes: [2]class{owner, impostors}, rated: map[genome]fitness{}}
	for _, value := range owner.patterns[0] {
		if !math.IsNaN(value) {
			l.timings++
		}
	}
	for to, target := range l.classes {
		l.sides[to] = make([][]float64, d.Divisions)
		for from, source := range l.classes {
			for i, x := range source.patterns {
				distances := target.distances(x)
				if from == to && len(distances) > 1 {
					distances = slices.Delete(distances, i, i+1)
				}
				l.distances[to] = append(l.distances[to], distances)
			}
		}
	}
	return l
}

func (l *leaveOneOut) side(class, division int) []float64 {
	sides := &l.sides[class][division]
	if *sides == nil {
		smoothing := l.pnn.smoothing(division)
		for _, distances := range l.distances[class] {
			*sides = append(*sides, l.classes[class].side(distances, l.timings, smoothing))
		}
	}
	return *sides
}

func (l *leaveOneOut) fitness(g genome) fitness {
	if f, ok := l.rated[g]; ok {
		return f
	}
	sides := [2][]float64{l.side(0, g[0]), l.side(1, g[1])}
	var f fitness
	first := 0
	for class, c := range l.classes {
		wrong, size := 0.0, float64(len(c.patterns))
		for i := first; i < first+len(c.patterns); i++ {
			if sides[class][i] <= sides[1-class][i] {
				wrong++
			}
			f.surprise -= sides[class][i] / size
		}
		f.errorRate += wrong / size
		first += len(c.patterns)
	}
	l.rated[g] = f
	return f
}
