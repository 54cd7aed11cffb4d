#!/bin/sh
# Runs before the files go: the PAM line first, the daemon last.
set -e

# dpkg says "remove" and rpm counts the versions left. Anything else is an upgrade.
[ "$1" = remove ] || [ "$1" = 0 ] || exit 0

if command -v pam-auth-update >/dev/null; then
	pam-auth-update --package --remove keyrhythm keyrhythm-early
fi

# A required module that is missing fails every login, enrolled or not.
# libpam reads no backup copies, such as common-auth.pam-old or sudo~.
users=$(grep -Rls '^[^#]*pam_keyrhythm\.so' /etc/pam.d | grep -Ev '(~|\.(pam-old|bak|orig|dpkg-.*|rpm.*))$' | xargs)
if [ -n "$users" ]; then
	echo "keyrhythm: not removed, since nobody could then log in through $users" >&2
	if [ -d /etc/authselect/custom/keyrhythm ]; then
		echo 'hint: go back to your former profile with "authselect select", and try again' >&2
	else
		echo "hint: delete the pam_keyrhythm.so lines there, or disable their pam-auth-update profile, and try again" >&2
	fi
	exit 1
fi

systemctl --quiet disable keyrhythmd.service || true
if [ -d /run/systemd/system ]; then
	systemctl stop keyrhythmd.socket keyrhythmd.service || true
fi
