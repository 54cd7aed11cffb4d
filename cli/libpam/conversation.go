package libpam

// Conversation is the person whom PAM's modules speak to.
type Conversation interface {
	Show(message string)
	Ask(prompt string, secret bool) ([]byte, error)
}
