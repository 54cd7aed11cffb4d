package account

// fewCodes is how many recovery codes are left when it is time for new ones.
const fewCodes = 2

// Contents says what a profile holds, as far as that can be known without the password.
type Contents struct {
	HasPhrase       bool `json:"has_phrase,omitzero"`
	PhraseWaived    bool `json:"phrase_suggested,omitzero"` // root has let it go without one
	PasswordChanged bool `json:"password_changed,omitzero"` // to one whose typing it does not hold
}

// Task is something that is left to do. All but LoginTask are done by "keyrhythm setup".
type Task string

// The tasks.
const (
	EnrollTask   Task = "enroll your typing"
	FinishTask   Task = "finish enrolling"
	LoginTask    Task = "log in once, to confirm the enrollment"
	PasswordTask Task = "teach it your new password"
	PhraseTask   Task = "add a phrase"
	CodesTask    Task = "get new recovery codes"
)

// Instruction says how the task is done.
func (t Task) Instruction() string {
	if t == LoginTask {
		return string(t)
	}
	return `run "keyrhythm setup" to ` + string(t)
}

// Tasks lists what is wanting, most pressing first.
func (a *Account) Tasks(has Contents, phrase PhraseUse, codesLeft int) (tasks []Task) {
	switch {
	case a.Learned():
		return []Task{FinishTask}
	case a.Stage == StageLearning:
		return []Task{EnrollTask}
	case a.Stage == StageTrial:
		return []Task{LoginTask}
	}
	if has.PasswordChanged {
		tasks = append(tasks, PasswordTask)
	}
	if !has.HasPhrase && (!has.PhraseWaived || phrase == Always) {
		tasks = append(tasks, PhraseTask)
	}
	if codesLeft <= fewCodes {
		tasks = append(tasks, CodesTask)
	}
	return tasks
}
