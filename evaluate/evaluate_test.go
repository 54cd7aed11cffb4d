package evaluate_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"keyrhythm/detector"
	"keyrhythm/evaluate"
	"keyrhythm/policy"
	"keyrhythm/rhythm"
)

func options(tb testing.TB, protocol evaluate.Protocol, name string) evaluate.Options {
	tb.Helper()
	d, _ := detector.ByName(name)
	o, err := evaluate.Preset(protocol, policy.Policy{Detector: d, Strictness: policy.Balanced})
	if err != nil {
		tb.Fatal(err)
	}
	return o
}

func run(tb testing.TB, data *evaluate.Data, o evaluate.Options) *evaluate.Result {
	tb.Helper()
	result, err := evaluate.Run(data, o)
	if err != nil {
		tb.Fatal(err)
	}
	return result
}

// simulated is a file of people who differ plainly, each at ten keys.
func simulated(subjects, rows int) *evaluate.Data { return simulatedText(10, subjects, rows) }

func simulatedText(keys, subjects, rows int) *evaluate.Data {
	random := rand.New(rand.NewPCG(uint64(keys/2), 6))
	vary := func(time rhythm.Millis, spread float64) rhythm.Millis {
		return time * rhythm.Millis(math.Exp(spread*random.NormFloat64()))
	}
	data := &evaluate.Data{Name: "simulated.csv", Keys: strings.Split("abcdefghijklmnopqrstuvwxyz0123456789"[:keys], "")}
	for s := range subjects {
		subject, habit := evaluate.Subject{ID: fmt.Sprint("s", s)}, rhythm.Blank(len(data.Keys))
		for k := range habit {
			habit[k] = rhythm.Key{Hold: vary(100, 0.4), Gap: vary(200, 0.5)}
		}
		habit[len(habit)-1].Gap = rhythm.Missing()
		for number := range rows {
			entry := slices.Clone(habit)
			for k, key := range habit {
				entry[k] = rhythm.Key{Hold: vary(key.Hold, 0.08), Gap: vary(key.Gap, 0.08)}
			}
			subject.Rows = append(subject.Rows, evaluate.Row{Number: number + 1, Entry: entry})
		}
		data.Subjects = append(data.Subjects, subject)
	}
	return data
}

// written returns the rows of one of the CSV outputs that are about s0's profile and one typist, from the fourth column on.
func written(t *testing.T, write func(io.Writer, []*evaluate.Result) error, r *evaluate.Result, typist string) (rows [][]string) {
	t.Helper()
	var text bytes.Buffer
	err := write(&text, []*evaluate.Result{r})
	all, readErr := csv.NewReader(&text).ReadAll()
	if err != nil || readErr != nil {
		t.Fatal(err, readErr)
	}
	for _, row := range all {
		if row[1] == "s0" && row[2] == typist {
			rows = append(rows, row[3:])
		}
	}
	return rows
}

// scored lists entry:history for what one typist tried against s0.
func scored(t *testing.T, r *evaluate.Result, typist string) string {
	t.Helper()
	var rows []string
	for _, row := range written(t, evaluate.WriteScores, r, typist) {
		rows = append(rows, row[0]+":"+row[1])
	}
	return strings.Join(rows, " ")
}

func TestClassicFreezesTheHistory(t *testing.T) {
	o := options(t, evaluate.Classic, detector.Default)
	o.Enroll, o.Impostors = 12, evaluate.Impostors{Source: evaluate.Last, Count: 2}
	r := run(t, simulated(3, 15), o)
	if own, other := scored(t, r, "s0"), scored(t, r, "s2"); own != "13:12 14:12 15:12" || other != "14:12 15:12" || r.EER != 0 {
		t.Errorf("owner %s; impostor %s; EER %v", own, other, r.EER)
	}
}

func TestDailyLearnsAndIsAttackedEveryTwentyLogins(t *testing.T) {
	o := options(t, evaluate.Daily, detector.Default)
	o.Impostors.Count = 1
	r := run(t, simulated(3, 160), o)
	if own, other := scored(t, r, "s0"), scored(t, r, "s1"); !strings.HasPrefix(own, "51:10 56:11 61:12") || other != "1:10 1:30" {
		t.Errorf("owner %s; impostor %s", own, other)
	}
	if *r.Logins != (evaluate.Logins{Owner: 3 * 22, Impostor: 3 * 2 * 2}) {
		t.Errorf("%+v", r.Logins)
	}
}

func TestDailyRetriesAreTheFollowingRows(t *testing.T) {
	data := simulated(2, 100)
	for row := 50; row < 54; row++ { // the first login starts with four bad tries
		data.Subjects[0].Rows[row].Entry = data.Subjects[1].Rows[row].Entry
	}
	o := options(t, evaluate.Daily, detector.Default)
	o.Subject = "s0"
	r := run(t, data, o)
	if r.Logins.OverOne != 0.1 || r.Logins.OverThree != 0.1 || r.Owners.Reasons[policy.Replay] > 0 || r.Owners.Entries != 10 {
		t.Errorf("%+v, %+v", r.Logins, r.Owners)
	}
}

func TestDailyLearnsNoStrangersTryHoweverTheStreakIsCut(t *testing.T) {
	for every, want := range map[int]string{1: "11:10 12:10", 2: "21:10 23:11", 5: "51:10 56:11"} {
		data, o := simulated(2, 60), options(t, evaluate.Daily, detector.Default)
		o.Subject, o.Every = "s0", every
		data.Subjects[0].Rows[10*every].Entry = data.Subjects[1].Rows[0].Entry
		if got := scored(t, run(t, data, o), "s0"); !strings.HasPrefix(got, want) {
			t.Errorf("with every %d, scored %s, want %s first", every, got, want)
		}
	}
}

func TestFutureRowsChangeNoEarlierScore(t *testing.T) {
	whole, cut := simulated(3, 120), simulated(3, 120)
	cut.Subjects[0].Rows = cut.Subjects[0].Rows[:80]
	o := options(t, evaluate.Daily, detector.Default)
	o.Subject, o.PressesOnly = "s0", true
	for _, typist := range []string{"s0", "s1"} {
		all, early := written(t, evaluate.WriteScores, run(t, whole, o), typist), written(t, evaluate.WriteScores, run(t, cut, o), typist)
		if len(early) == 0 || !slices.EqualFunc(all[:len(early)], early, slices.Equal) {
			t.Errorf("%s: %v became %v", typist, early, all)
		}
	}
}

func TestSplitHoldsOutThirtyPercent(t *testing.T) {
	o := options(t, evaluate.Split, "pnn")
	o.Subject = "s0"
	if r := run(t, simulated(5, 40), o); r.Owners.Entries != 12 || r.Impostors.Entries != 6 || r.Owners.Accepted != 1 || r.Impostors.Accepted != 0 {
		t.Errorf("%+v, %+v", r.Owners, r.Impostors)
	}
}

func TestCarryOverJudgesWithNoNewEntries(t *testing.T) {
	data, old := simulated(4, 20), simulated(4, 20)
	for i := range data.Subjects {
		old.Subjects[i].Rows, data.Subjects[i].Rows = old.Subjects[i].Rows[:10], data.Subjects[i].Rows[10:]
	}
	o := options(t, evaluate.Classic, detector.Default)
	o.Enroll, o.From = 0, old
	if r := run(t, data, o); r.EER != 0 || r.Owners.Entries != 40 {
		t.Errorf("EER %v over %d entries", r.EER, r.Owners.Entries)
	}
}

func TestScriptsAndBlanksReachThePolicy(t *testing.T) {
	o := options(t, evaluate.Daily, detector.Default)
	for _, source := range []string{"average", "sweep", "synthetic"} {
		o.Impostors, _ = evaluate.ParseImpostors(source)
		if r := run(t, simulated(6, 60), o); r.Impostors.Entries == 0 || r.Impostors.Reasons[policy.Mismatch] != r.Impostors.Entries {
			t.Errorf("%s: %+v", source, r.Impostors)
		}
	}
	for _, blanking := range []string{"random:12", "slowest:6", "worst:12"} {
		o.Blank, _ = evaluate.ParseBlanking(blanking)
		if r := run(t, simulated(2, 60), o); r.Impostors.Reasons[policy.TooLittle] != r.Impostors.Entries {
			t.Errorf("%s: %+v", blanking, r.Impostors)
		}
	}
}

func TestRunRefusesWhatItCannotMeasure(t *testing.T) {
	for want, change := range map[string]func(*evaluate.Options){
		"nobody has a row left": func(o *evaluate.Options) { o.Enroll = 20 },
		"cannot enroll 0":       func(o *evaluate.Options) { o.Enroll = 0 },
		"cannot enroll 201":     func(o *evaluate.Options) { o.Enroll = 201 },
		"one row in every 0":    func(o *evaluate.Options) { o.Every = 0 },
		"cannot keep 11 keys":   func(o *evaluate.Options) { o.Keys = 11 },
		`no subject "x"`:        func(o *evaluate.Options) { o.Subject = "x" },
		"need a phrase":         func(o *evaluate.Options) { o.Protocol, o.Route = evaluate.Daily, evaluate.ByPaste },
		"apply to whole logins": func(o *evaluate.Options) { o.Route = evaluate.ByLocker },
		"no subject in common":  func(o *evaluate.Options) { o.Phrase = &evaluate.Data{} },
		"only pnn":              func(o *evaluate.Options) { o.Protocol = evaluate.Split },
	} {
		o := options(t, evaluate.Classic, detector.Default)
		change(&o)
		if _, err := evaluate.Run(simulated(2, 20), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTooManyScoresAreRefusedBeforeAnyIsMade(t *testing.T) {
	o := options(t, evaluate.Classic, detector.Default)
	o.Enroll = 2
	if _, err := evaluate.Run(simulatedText(2, 2100, 5), o); err == nil || !strings.Contains(err.Error(), "the limit is") {
		t.Errorf("got %v", err)
	}
}

func TestTheLadderIsPlayed(t *testing.T) {
	password, o := simulated(2, 60), options(t, evaluate.Daily, detector.Default)
	password.Subjects[0].Rows[50].Entry = password.Subjects[1].Rows[50].Entry // a bad day
	o.Subject, o.Phrase = "s0", simulatedText(30, 2, 60)
	r := run(t, password, o)
	if got := fmt.Sprint(written(t, evaluate.WriteLogins, r, "s0")); got != "[[1 1 1] [1 0 1]]" || r.Logins.Phrase != 0.5 || r.Logins.ExtraKeys != 15 {
		t.Errorf("the owner's logins are %s: %+v", got, r.Logins)
	}
	for route, want := range map[evaluate.Route]string{
		evaluate.Plain: "5 5", evaluate.ByPaste: "0 10", evaluate.ByLocker: "10 0", evaluate.PhraseFirst: "10 10",
		evaluate.ByTerminal: "5 5", evaluate.BeforeOwner: "5 5",
	} {
		o.Route = route
		if got := fmt.Sprint(written(t, evaluate.WriteLogins, run(t, password, o), "s1")); got != "[["+want+" 0]]" {
			t.Errorf("%s: the impostor's logins are %s", route, got)
		}
	}
}

func TestClassicJudgesTheTextsOfOneMomentTogether(t *testing.T) {
	password, o := simulated(2, 9), options(t, evaluate.Classic, detector.Default)
	o.Enroll, o.Phrase = 5, simulatedText(30, 2, 9)
	own := &o.Phrase.Subjects[0]
	own.Rows[7].Entry = o.Phrase.Subjects[1].Rows[7].Entry
	own.Rows = slices.Delete(own.Rows, 5, 6) // as if it were impossible
	r := run(t, password, o)
	var scores []float64
	for _, row := range written(t, evaluate.WriteScores, r, "s0") {
		score, _ := strconv.ParseFloat(row[2], 64)
		scores = append(scores, score)
	}
	if got := scored(t, r, "s0"); got != "7:5 8:5 9:5" || r.UnpairedRows != 1 || scores[1] < max(scores[0], scores[2])+2 {
		t.Errorf("scored %s as %v", got, scores)
	}
}

func TestDailyNeverSeesEntersHold(t *testing.T) {
	data, o := simulated(2, 60), options(t, evaluate.Daily, detector.Default)
	before := written(t, evaluate.WriteScores, run(t, data, o), "s0")
	data.Subjects[0].Rows[50].Entry[9].Hold = 400
	if after := written(t, evaluate.WriteScores, run(t, data, o), "s0"); !slices.EqualFunc(before, after, slices.Equal) {
		t.Errorf("%v became %v", before, after)
	}
}

func TestRetrainingAfterACodeEndsTheLockOuts(t *testing.T) {
	data, o := simulated(3, 90), options(t, evaluate.Daily, detector.Default)
	for row := 50; row < 90; row++ { // a hurt hand
		data.Subjects[0].Rows[row].Entry = data.Subjects[2].Rows[row].Entry
	}
	o.Subject = "s0"
	for relearn, want := range map[bool]string{true: "[[10 0 0] [1 0 1]]", false: "[[10 0 0] [10 0 0]]"} {
		o.Relearn = relearn
		if got := fmt.Sprint(written(t, evaluate.WriteLogins, run(t, data, o), "s0")[:2]); got != want {
			t.Errorf("with relearning %t: %s", relearn, got)
		}
	}
}

// Every entry of one owner in six is rejected. Were entries resampled and not people, the interval would be narrow.
func TestIntervalsResamplePeople(t *testing.T) {
	data, o := simulated(6, 100), options(t, evaluate.Daily, detector.Default)
	copy(data.Subjects[0].Rows[50:], data.Subjects[1].Rows[50:])
	o.Relearn, o.Intervals = false, true
	r := run(t, data, o)
	if in := r.Intervals; in.OverOne[0] > 0.05 || in.OverOne[1] < 0.33 || in.PooledEER[0] > r.EER || in.PooledEER[1] < r.EER || in.EER != nil {
		t.Errorf("retries %v around %v; EER %v around %v", in.OverOne, r.Logins.OverOne, in.PooledEER, r.EER)
	}
}

func TestNamesStayText(t *testing.T) {
	data := simulated(2, 60)
	data.Name, data.Subjects[0].ID = "<script>\x1b.csv", "=<script>"
	results := []*evaluate.Result{run(t, data, options(t, evaluate.Daily, detector.Default))}
	var page, scores, table bytes.Buffer
	for _, err := range []error{evaluate.WriteReport(&page, "<script>", results), evaluate.WriteScores(&scores, results), evaluate.WriteTable(&table, results)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if text := page.String(); strings.Contains(text, "<script>") || strings.Contains(text, "NaN") || strings.Count(text, "<figure>") != 3 {
		t.Errorf("the page is\n%s", text)
	}
	if text := scores.String(); !strings.HasPrefix(text, "file,subject,typist,entry,history,score,accepted\n") || strings.Contains(text, ",=") {
		t.Errorf("the scores are\n%s", text)
	}
	if strings.Contains(table.String(), "\x1b") {
		t.Errorf("the table is %q", table.String())
	}
}

// BenchmarkRun shows that time grows in proportion to the rows.
func BenchmarkRun(b *testing.B) {
	for _, protocol := range []evaluate.Protocol{evaluate.Classic, evaluate.Daily} {
		for _, rows := range []int{400, 4000} {
			b.Run(fmt.Sprintf("%s/%d", protocol, rows), func(b *testing.B) {
				data, o := simulated(51, rows), options(b, protocol, detector.Default)
				for b.Loop() {
					run(b, data, o)
				}
			})
		}
	}
}
