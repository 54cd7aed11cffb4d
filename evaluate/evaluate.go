// Package evaluate measures a policy's error rates on recorded typing. It runs
// the same policy as the daemon, and never scores a row against a history that holds it.
package evaluate

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"time"

	"keyrhythm/internal/hint"
	"keyrhythm/policy"
	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"
)

const maxPassword = rhythm.MaxLength

// Run evaluates one file.
func Run(data *Data, options Options) (*Result, error) {
	start := time.Now()
	if err := options.check(data); err != nil {
		return nil, err
	}
	e := experiment{Options: options, data: data, path: policy.Keyboard}
	if options.PressesOnly {
		e.path = policy.Terminal
	}
	e.recorded, e.timed = e.shape(data)
	owners, err := e.owners()
	if err != nil {
		return nil, err
	}
	result := summarize(data, e.playAll(owners))
	if result.Impostors.Entries == 0 {
		return nil, hint.New(data.Name+" has no usable rows for an impostor", "use a file with two or more subjects")
	}
	result.Protocol, result.Seconds = options.Protocol, time.Since(start).Seconds()
	if options.Subject == "" {
		result.ShortSubjects = len(data.Subjects) - len(owners)
	}
	return result, nil
}

type experiment struct {
	Options
	data     *Data
	path     policy.Path
	recorded []Subject // with only the keys asked for
	timed    []Subject // as the path sees them
}

func seeded(seed int) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(seed), 2009))
}

func (e *experiment) shape(data *Data) (recorded, timed []Subject) {
	for i, subject := range data.Subjects {
		subject.Rows = mapRows(subject.Rows, e.crop)
		recorded = append(recorded, subject)
		timed = append(timed, Subject{subject.ID, e.time(subject.Rows, seeded(i))})
	}
	return recorded, timed
}

// crop ends an entry with a blank Enter wherever the protocol has no use for the last key as one.
func (e *experiment) crop(entry rhythm.Entry) rhythm.Entry {
	switch {
	case e.From != nil:
		return slices.Concat(entry, rhythm.Blank(1))
	case e.Keys > 0 && e.Keys < len(entry):
		return slices.Concat(entry[:e.Keys], rhythm.Blank(1))
	}
	return entry
}

func (e *experiment) time(rows []Row, random *rand.Rand) []Row {
	if !e.PressesOnly {
		return rows
	}
	return mapRows(rows, func(entry rhythm.Entry) rhythm.Entry { return simulate.OverSSH(entry, random) })
}

func mapRows(rows []Row, change func(rhythm.Entry) rhythm.Entry) []Row {
	changed := make([]Row, len(rows))
	for i, row := range rows {
		changed[i] = Row{row.Number, change(row.Entry)}
	}
	return changed
}

func entriesOf(rows []Row) []rhythm.Entry {
	entries := make([]rhythm.Entry, len(rows))
	for i, row := range rows {
		entries[i] = row.Entry
	}
	return entries
}

// owners lists the subjects with rows enough to enroll and then be tested.
func (e *experiment) owners() ([]int, error) {
	var owners []int
	most := -1
	for i, subject := range e.timed {
		if e.Subject != "" && e.Subject != subject.ID {
			continue
		}
		kept := (len(subject.Rows) + e.Every - 1) / e.Every
		if e.Protocol == Split && kept >= 2 && e.Enroll >= 2 || e.Protocol != Split && kept > e.Enroll {
			owners = append(owners, i)
		}
		most = max(most, kept)
	}
	if most < 0 {
		return nil, hint.New(fmt.Sprintf("%s has no subject %q", e.data.Name, e.Subject), fmt.Sprintf("name one from its first column, such as %q", e.timed[0].ID))
	}
	if len(owners) == 0 {
		return nil, hint.New(
			fmt.Sprintf("%s: nobody has a row left to test after enrolling %d (the most usable rows is %d, with --every %d)", e.data.Name, e.Enroll, most, e.Every),
			fmt.Sprintf("try --enroll %d, or a smaller --every", max(most/2, 1)))
	}
	if e.From != nil {
		owners = slices.DeleteFunc(owners, func(i int) bool { return len(e.oldRows(i)) == 0 })
		if len(owners) == 0 {
			return nil, hint.New(fmt.Sprintf("%s and %s have no subject in common", e.From.Name, e.data.Name), "give --from a file of the same people")
		}
	}
	return owners, nil
}

func (e *experiment) playAll(owners []int) []*game {
	games := make([]*game, len(owners))
	var group sync.WaitGroup
	var mutex sync.Mutex
	done, cores := 0, make(chan struct{}, runtime.GOMAXPROCS(0))
	for i, owner := range owners {
		cores <- struct{}{}
		group.Go(func() {
			games[i] = e.play(owner)
			<-cores
			mutex.Lock()
			defer mutex.Unlock()
			if done++; e.Progress != nil {
				e.Progress(done, len(owners))
			}
		})
	}
	group.Wait()
	return games
}
