package accounts

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
)

func TestHoldersOfSeveralAccountsExcludeEachOtherWithoutDeadlock(t *testing.T) {
	const workers, rounds = 8, 300
	names := []string{"a", "b", "c"}
	var l locks
	var wanted [3]int
	var counts [workers + 1][3]int // the last row is shared, and guarded only by the locks
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			random := rand.New(rand.NewPCG(uint64(worker), 1))
			for range rounds {
				first, second := random.IntN(3), random.IntN(3)
				unlock := l.lock(names[first], names[second])
				for _, i := range []int{first, second} {
					before := counts[workers][i]
					runtime.Gosched()
					counts[workers][i], counts[worker][i] = before+1, counts[worker][i]+1
				}
				unlock()
			}
		})
	}
	group.Wait()
	for _, own := range counts[:workers] {
		for i, n := range own {
			wanted[i] += n
		}
	}
	if counts[workers] != wanted {
		t.Errorf("counted %v, want %v", counts[workers], wanted)
	}
}
