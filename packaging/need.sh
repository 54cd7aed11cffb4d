#!/bin/sh
# Installs those of the named Debian or Ubuntu packages that are missing.
# Other systems name their packages differently, so there it does nothing.
set -eu

command -v apt-get >/dev/null && command -v dpkg-query >/dev/null || exit 0

missing=
for package; do
	dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
		missing="$missing $package"
done
[ -n "$missing" ] || exit 0

sudo=
if [ "$(id -u)" != 0 ]; then
	sudo=sudo
	if ! command -v sudo >/dev/null; then
		echo "keyrhythm: these packages are missing:$missing" >&2
		echo "hint: as root, run \"apt-get install$missing\"" >&2
		exit 1
	fi
fi

echo "Installing$missing"
# One unreachable repository fails the update, though the others may have all we need.
$sudo apt-get -qq update || true
# shellcheck disable=SC2086 # one word a package
$sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Acquire::Retries=3 -o DPkg::Lock::Timeout=120 \
	install --no-install-recommends $missing >/dev/null
