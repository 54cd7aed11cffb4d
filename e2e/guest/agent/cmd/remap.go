//go:build vm

package main

import (
	"encoding/binary"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// From linux/input.h and linux/uinput.h.
const (
	eviocGrab   = 0x40044590
	uiDevCreate = 0x5501
	uiSetEvBit  = 0x40045564
	uiSetKeyBit = 0x40045565
)

// uinputUserDev is struct uinput_user_dev.
type uinputUserDev struct {
	Name [80]byte
	Bus  uint16
	_    [3]uint16
	_    [1 + 4*64]int32
}

// remap does what keyd and its kind do: it takes the keyboard for itself, and
// types every event again on a virtual one.
func remap(device string) error {
	keyboard, err := os.Open(device)
	if err != nil {
		return err
	}
	virtual, err := os.OpenFile("/dev/uinput", os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	description := uinputUserDev{Bus: unix.BUS_VIRTUAL}
	copy(description.Name[:], "remapper")
	set := func(file *os.File, request uint, value int) {
		err = errors.Join(err, unix.IoctlSetInt(int(file.Fd()), request, value))
	}
	err = binary.Write(virtual, binary.NativeEndian, description)
	set(virtual, uiSetEvBit, unix.EV_KEY)
	for key := 1; key < 128; key++ {
		set(virtual, uiSetKeyBit, key)
	}
	set(keyboard, eviocGrab, 1)
	set(virtual, uiDevCreate, 0)
	if err != nil {
		return err
	}
	// The wrappers keep io.Copy to plain reads and writes of whole events.
	_, err = io.Copy(struct{ io.Writer }{virtual}, struct{ io.Reader }{keyboard})
	return err
}
