package caller

import (
	"regexp"
	"slices"
)

// What particular programs can show and ask. docs/desktops.md has the same for users.

const polkit = "polkit-1"

var displayManagers = regexp.MustCompile(`^(gdm|sddm|lightdm|lxdm|xdm|greetd|cosmic-greeter|plasmalogin|ly)(-|$)`)

func (c *Caller) isDisplayManager() bool { return c.Root && displayManagers.MatchString(c.Service) }

func (c *Caller) isLightDM() bool { return c.Service == "lightdm" }

func (c *Caller) isPlasmaLocker() bool { return c.Service == "kde" }

// AsksForName reports whether a person may have typed the login name just before the password.
func (c *Caller) AsksForName() bool { return c.Root && c.Service == "login" || c.isDisplayManager() }

// MayBeScripted reports whether the caller's own prompts may be reading from a script.
func (c *Caller) MayBeScripted() bool {
	return slices.Contains([]string{"sudo", "sudo-i", "su", "su-l"}, c.Service)
}

// CanAsk reports whether the caller can put a further question to a person. sudo and su
// with no terminal may be reading a pipe that never answers, and the others repeat the password.
func (c *Caller) CanAsk() bool {
	if c.MayBeScripted() {
		return c.Terminal
	}
	return !slices.Contains([]string{"sddm", "plasmalogin", "i3lock", "swaylock"}, c.Service)
}

// ShowsOnlyPrompt is true of xsecurelock, which shows a message for a second and a prompt on one
// line. Each distribution gives it another service name, so it is known by the host that it claims.
func (c *Caller) ShowsOnlyPrompt() bool { return !c.PeerIsRoot && c.RemoteHost == "localhost" }

// FailsOnLastMessage is true of polkit, whose agent takes a pass for a failure
// if it has yet to read a message when the helper exits.
func (c *Caller) FailsOnLastMessage() bool { return c.Service == polkit }

// HidesErrors is true of LightDM, whose greeter puts its own text in place of an error message.
func (c *Caller) HidesErrors() bool { return c.isLightDM() }

// HidesPrompt is true of LightDM's greeter and Plasma's locker, which show messages only.
func (c *Caller) HidesPrompt() bool { return c.isLightDM() || c.isPlasmaLocker() }

// KeepsAnswer is true of Plasma's locker, which leaves each answer in its box at the next prompt.
func (c *Caller) KeepsAnswer() bool { return c.isPlasmaLocker() }
