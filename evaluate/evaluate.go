// Package evaluate measures a policy's error rates on recorded typing. It plays logins
// through policy.Login, as the daemon does, and never scores a row against a history that holds it.
package evaluate

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"keyrhythm/detector"
	"keyrhythm/internal/hint"
	"keyrhythm/policy"
)

// maxScores bounds the memory of a run to about 1 GiB. Every subject attacks
// every other, so the scores grow with the square of the subjects.
const maxScores = 20_000_000

// Run evaluates one file.
func Run(data *Data, options Options) (*Result, error) {
	start := time.Now()
	if err := options.check(data); err != nil {
		return nil, err
	}
	e := newExperiment(data, options)
	owners, err := e.owners()
	if err != nil {
		return nil, err
	}
	if count := e.countScores(owners); count > maxScores {
		return nil, hint.New(
			fmt.Sprintf("%s would give %d scores, and the limit is %d", data.Name, count, maxScores),
			"split it by subject, or give --subject, or fewer rows with --impostors first:N")
	}
	result := e.summarize(e.playAll(owners))
	if result.Impostors.Entries == 0 {
		return nil, hint.New(data.Name+" has no usable rows for an impostor", "use a file with two or more subjects")
	}
	if options.Subject == "" {
		result.ShortSubjects = len(data.Subjects) - len(owners)
	}
	result.Seconds = time.Since(start).Seconds()
	return result, nil
}

type experiment struct {
	Options
	data       *Data
	path       policy.Path
	recorded   []person            // with only the keys asked for
	timed      []person            // as the path sees them
	before     map[string][]moment // of the old password, by id
	unpaired   int
	characters [len(texts)][]rune // by policy.Text
}

func newExperiment(data *Data, options Options) *experiment {
	e := &experiment{Options: options, data: data, path: policy.Keyboard}
	if options.PressesOnly {
		e.path = policy.Terminal
	}
	if learned, ok := options.Policy.Detector.(detector.Learned); ok {
		e.Policy.Detector = cached{learned}
	}
	for text, file := range options.files(data) {
		if file != nil {
			e.characters[text] = file.Characters()[:options.keysKept(policy.Text(text), len(file.Keys))]
		}
	}
	e.recorded, e.unpaired = options.join(data)
	e.timed = e.time(e.recorded)
	if options.From != nil {
		old, _ := Options{From: options.From}.join(options.From)
		e.before = map[string][]moment{}
		for _, p := range e.time(old) {
			e.before[p.id] = p.moments
		}
	}
	return e
}

func (e *experiment) time(recorded []person) []person {
	if !e.PressesOnly {
		return recorded
	}
	timed := make([]person, len(recorded))
	for i, p := range recorded {
		timed[i] = person{p.id, overSSH(p.moments, seeded(i))}
	}
	return timed
}

func (e *experiment) kept(owner int) int {
	if moments := len(e.timed[owner].moments); moments > 0 {
		return (moments-1)/e.Every + 1
	}
	return 0
}

// owners lists the subjects with rows enough to enroll and then be tested.
func (e *experiment) owners() ([]int, error) {
	var owners []int
	most := -1
	for i, p := range e.timed {
		if e.Subject != "" && e.Subject != p.id {
			continue
		}
		kept := e.kept(i)
		if e.Protocol == Split && kept >= 2 && e.Enroll >= 2 || e.Protocol != Split && kept > e.Enroll {
			owners = append(owners, i)
		}
		most = max(most, kept)
	}
	switch {
	case most < 0:
		return nil, hint.New(fmt.Sprintf("%s has no subject %q", e.data.Name, e.Subject), fmt.Sprintf("name one from its subject column, such as %q", e.timed[0].id))
	case most == 0 && e.unpaired > 0:
		return nil, hint.New(e.data.Name+" has no subject in common with the other texts", "give --phrase and --name files of the same people, under the same ids")
	case len(owners) == 0:
		return nil, hint.New(
			fmt.Sprintf("%s: nobody has a row left to test after enrolling %d (the most usable rows is %d, with --every %d)", e.data.Name, e.Enroll, most, e.Every),
			fmt.Sprintf("try --enroll %d, or a smaller --every", max(most/2, 1)))
	}
	if e.From != nil {
		owners = slices.DeleteFunc(owners, func(i int) bool { return len(e.before[e.timed[i].id]) == 0 })
		if len(owners) == 0 {
			return nil, hint.New(fmt.Sprintf("%s and %s have no subject in common", e.From.Name, e.data.Name), "give --from a file of the same people")
		}
	}
	return owners, nil
}

// countScores returns about how many scores and logins the owners' games will record.
func (e *experiment) countScores(owners []int) int {
	perAttack := scripts * (policy.MaxRejections + 1)
	if !e.Impostors.scripted() {
		perAttack = 0
		for _, p := range e.timed {
			perAttack += min(len(p.moments), e.Impostors.Count) + 1
		}
	}
	count := 0
	for _, owner := range owners {
		attacks := 1
		if e.Protocol == Daily {
			attacks += (e.kept(owner) - e.Enroll - 1) / attackEvery
		}
		count += attacks*perAttack + e.kept(owner)
	}
	return count
}

func (e *experiment) playAll(owners []int) []record {
	records := make([]record, len(owners))
	var group sync.WaitGroup
	var mutex sync.Mutex
	done, cores := 0, make(chan struct{}, runtime.GOMAXPROCS(0))
	for i, owner := range owners {
		cores <- struct{}{}
		group.Go(func() {
			records[i] = e.play(owner)
			<-cores
			mutex.Lock()
			defer mutex.Unlock()
			if done++; e.Progress != nil {
				e.Progress(done, len(owners))
			}
		})
	}
	group.Wait()
	return records
}
