#!/bin/sh
# Runs after the files have gone. Profiles are kept unless the package is purged.
set -e

if [ "$1" = purge ]; then
	rm -rf /var/lib/keyrhythm
	rm -f /etc/keyrhythm/disabled
fi
# dpkg says "remove" and rpm counts the versions left.
if { [ "$1" = remove ] || [ "$1" = 0 ]; } && semodule --list-modules 2>/dev/null | grep -qx keyrhythm; then
	semodule --priority=200 --remove keyrhythm
	restorecon -iR /var/lib/keyrhythm /run/keyrhythm
fi
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
fi
