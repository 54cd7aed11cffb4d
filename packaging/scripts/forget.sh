#!/bin/sh
# Runs after the files have gone. Profiles are kept unless the package is purged.
set -e

if [ "$1" = purge ]; then
	rm -rf /var/lib/keyrhythm
	rm -f /etc/keyrhythm/disabled
fi
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
fi
