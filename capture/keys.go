package capture

// Key codes, from linux/input-event-codes.h. They name places on the keyboard, whatever the layout.
const (
	keyEscape     = 1
	key1          = 2
	key0          = 11
	keyMinus      = 12
	keyEqual      = 13
	keyBackspace  = 14
	keyTab        = 15
	keyQ          = 16
	keyW          = 17
	keyRightBrace = 27
	keyEnter      = 28
	keyLeftCtrl   = 29
	keyA          = 30
	keyH          = 35
	keyJ          = 36
	keyGrave      = 41
	keyLeftShift  = 42
	keyBackslash  = 43
	keyM          = 50
	keyDot        = 52
	keySlash      = 53
	keyRightShift = 54
	keyLeftAlt    = 56
	keySpace      = 57
	keyCapsLock   = 58
	keyNumLock    = 69
	keyPad1       = 79
	key102nd      = 86
	keyRo         = 89
	keyPadEnter   = 96
	keyRightCtrl  = 97
	keyRightAlt   = 100
	keyHome       = 102
	keyLeft       = 105
	keyRight      = 106
	keyEnd        = 107
	keyDelete     = 111
	keyYen        = 124
	firstButton   = 0x100
)

// mainKeys gives each keypad key the main key that bears the same sign on a US keyboard.
var mainKeys = [...]uint16{
	79: key1, 80: key1 + 1, 81: key1 + 2, 75: key1 + 3, 76: key1 + 4,
	77: key1 + 5, 71: key1 + 6, 72: key1 + 7, 73: key1 + 8, 82: key0,
	55: key1 + 7, 74: keyMinus, 78: keyEqual, 83: keyDot, 98: keySlash, keyPadEnter: keyEnter,
}

func mainKey(code uint16) uint16 {
	if int(code) < len(mainKeys) && mainKeys[code] != 0 {
		return mainKeys[code]
	}
	return code
}

func isCharacter(code uint16) bool {
	return key1 <= code && code <= keyEqual || keyQ <= code && code <= keyRightBrace ||
		keyA <= code && code <= keyGrave || keyBackslash <= code && code <= keySlash ||
		code == keySpace || code == key102nd || code == keyRo || code == keyYen
}

func isDigit(code uint16) bool { return key1 <= code && code <= key0 }

// isModifier reports the keys that neither count in a match nor break a gap.
func isModifier(code uint16) bool {
	switch code {
	case keyLeftShift, keyRightShift, keyCapsLock, keyNumLock, keyLeftAlt, keyRightAlt, keyLeftCtrl, keyRightCtrl:
		return true
	}
	return false
}
