#!/bin/sh
# Runs once the files are in place, on install and upgrade: the daemon first, the PAM line last.
set -e

systemd-sysusers keyrhythm.conf

# A unit that is masked or fails must not leave the package half installed.
systemctl --quiet enable keyrhythmd.service || true
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
	# The socket stays open meanwhile, so a login waits for the new daemon.
	systemctl restart keyrhythmd.service || true
fi

if command -v pam-auth-update >/dev/null; then
	pam-auth-update --package
fi
if ! grep -Rqs '^[^#]*pam_keyrhythm\.so' /etc/pam.d; then
	echo 'keyrhythm: no PAM service loads pam_keyrhythm.so yet, so no login is checked' >&2
	echo 'hint: add the two lines given in "man pam_keyrhythm", then run "keyrhythm doctor"' >&2
fi
