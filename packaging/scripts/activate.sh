#!/bin/sh
# Runs once the files are in place, on install and upgrade: SELinux first, then the daemon, the PAM lines last.
set -e

systemd-sysusers keyrhythm.conf

relabelled=
if [ -e /etc/selinux/config ] && command -v semodule >/dev/null; then
	if semodule --priority=200 --install /usr/share/selinux/packages/keyrhythm.cil; then
		relabelled=$(restorecon -iRv "$(command -v keyrhythmd)" /var/lib/keyrhythm /run/keyrhythm) || true
	else
		echo 'keyrhythm: the SELinux policy module did not load, so SELinux may make logins fail' >&2
		echo 'hint: run "touch /etc/keyrhythm/disabled" before you log out, and report the error above' >&2
	fi
fi

# A unit that is masked or fails must not leave the package half installed.
systemctl --quiet --no-reload enable keyrhythmd.service || true
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
	# A socket keeps the SELinux label that it was made with.
	case $relabelled in */run/keyrhythm*) systemctl restart keyrhythmd.socket || true ;; esac
	# Otherwise the socket stays open meanwhile, so a login waits for the new daemon.
	systemctl restart keyrhythmd.service || true
fi

if command -v pam-auth-update >/dev/null; then
	pam-auth-update --package
fi
if ! grep -Rqs '^[^#]*pam_keyrhythm\.so' /etc/pam.d; then
	echo 'keyrhythm: no PAM service loads pam_keyrhythm.so yet, so no login is checked' >&2
	echo 'hint: add the lines given in "man pam_keyrhythm", then run "keyrhythm doctor"' >&2
fi
