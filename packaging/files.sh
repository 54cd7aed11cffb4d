#!/bin/sh
# The one list of installed files: files.sh install|remove. The Makefile sets the folders.
set -eu
umask 022
action=$1

# A stack that names a module which libpam cannot find refuses everyone.
if [ "$action" = install ] && [ -z "$DESTDIR" ] && [ ! -e "$PAMDIR/pam_permit.so" ]; then
	echo "keyrhythm: $PAMDIR is not where this system keeps PAM modules; nothing was installed" >&2
	echo "hint: set PAMDIR to the folder that holds pam_permit.so" >&2
	exit 1
fi

# place MODE TARGET COMMAND... installs what the command prints.
place() {
	mode=$1 target=$DESTDIR$2
	shift 2
	if [ "$action" = remove ]; then
		rm -f "$target"
		return
	fi
	mkdir -p "${target%/*}"
	# Renamed into place, so that a login in progress never loads half a module.
	"$@" >"$target.new"
	chmod "$mode" "$target.new"
	mv -f "$target.new" "$target"
}

# offer TARGET SOURCE installs a file that then belongs to the administrator.
offer() {
	if [ ! -e "$DESTDIR$1" ] || cmp -s "$2" "$DESTDIR$1"; then
		place 644 "$1" cat "$2"
	fi
}

# link TARGET NAME installs a symbolic link to a neighbour.
link() {
	rm -f "$DESTDIR$1"
	[ "$action" = remove ] || ln -s "$2" "$DESTDIR$1"
}

place 755 "$BINDIR/keyrhythm" cat "$BUILD/keyrhythm"
link "$BINDIR/keyrhythm-ssh" keyrhythm
place 755 "$SBINDIR/keyrhythmd" cat "$BUILD/keyrhythmd"
place 644 "$PAMDIR/pam_keyrhythm.so" cat "$BUILD/pam_keyrhythm.so"
place 644 "$UNITDIR/keyrhythmd.service" sed "s|/usr/sbin/|$SBINDIR/|" systemd/keyrhythmd.service
place 644 "$UNITDIR/keyrhythmd.socket" cat systemd/keyrhythmd.socket
place 644 "$PREFIX/lib/sysusers.d/keyrhythm.conf" cat systemd/keyrhythm.sysusers
place 644 /usr/share/selinux/packages/keyrhythm.cil cat packaging/selinux/keyrhythm.cil
offer /etc/keyrhythm/config.toml packaging/config.toml
[ "$action" = remove ] || mkdir -p "$DESTDIR/etc/keyrhythm/conf.d"
offer /etc/pam.d/keyrhythm "packaging/pam.d/$FAMILY"

zsh=site-functions
if [ "$FAMILY" = debian ]; then
	place 644 /usr/share/pam-configs/keyrhythm cat packaging/pam-auth-update
	# A profile has one place in a stack, and SSSD's "sufficient" line ends the stack before that place.
	# This one's priority is below pam_unix's, whose options change unless it comes first.
	place 644 /usr/share/pam-configs/keyrhythm-early cat packaging/pam-auth-update-early
	[ "$PREFIX" != /usr ] || zsh=vendor-completions
fi
place 644 "$DATADIR/bash-completion/completions/keyrhythm" "$BUILD/keyrhythm" completion bash
place 644 "$DATADIR/zsh/$zsh/_keyrhythm" "$BUILD/keyrhythm" completion zsh
place 644 "$DATADIR/fish/vendor_completions.d/keyrhythm.fish" "$BUILD/keyrhythm" completion fish

for example in packaging/pam-examples/*; do
	place 644 "$DATADIR/doc/keyrhythm/examples/${example##*/}" cat "$example"
done
for page in keyrhythm.1 keyrhythm.toml.5 keyrhythmd.8 pam_keyrhythm.8; do
	place 644 "$DATADIR/man/man${page##*.}/$page.gz" gzip -9nc "packaging/man/$page"
done
link "$DATADIR/man/man1/keyrhythm-ssh.1.gz" keyrhythm.1.gz

[ "$action" != remove ] || rmdir "$DESTDIR/etc/keyrhythm/conf.d" "$DESTDIR/etc/keyrhythm" 2>/dev/null || true
