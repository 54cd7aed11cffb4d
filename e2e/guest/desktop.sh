# shellcheck shell=sh disable=SC2034 # build.sh reads this file
# The desktop variant: every greeter and locker that the tests drive.

packages="$packages
	xserver-xorg-core xserver-xorg-input-libinput xserver-xorg-video-fbdev xinit x11-xserver-utils
	openbox xterm fonts-dejavu-core i3lock xsecurelock sway swaylock
	lightdm lightdm-gtk-greeter sddm sddm-theme-breeze plasma-desktop
	gdm3 gnome-shell gnome-session gnome-keyring libpam-gnome-keyring"
disk=5G

# Each test starts the display manager that it needs.
customize() {
	ln -sf /usr/lib/systemd/system/multi-user.target "$1/etc/systemd/system/default.target"
	rm -f "$1/etc/systemd/system/display-manager.service"
}
