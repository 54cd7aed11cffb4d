#!/bin/sh
# Builds the .deb and the .rpm from what "make install" lays out. Run it as "make package".
set -eu
umask 022

ARCH=$(go env GOARCH)
STAGE=$BUILD/stage
export ARCH STAGE
trap 'rm -rf "$STAGE"' EXIT
mkdir -p "$DIST"

stage() {
	rm -rf "$STAGE"
	make --no-print-directory -s install VERSION="$VERSION" BUILD="$BUILD" DESTDIR="$STAGE" PREFIX=/usr "$@"
}

stage FAMILY=debian PAMDIR="/usr/lib/$(uname -m)-linux-gnu/security"
doc=$STAGE/usr/share/doc/keyrhythm
install -D -m 644 LICENSE "$doc/copyright"
install -m 644 docs/*.md "$doc"
install -D -m 644 packaging/lintian-overrides "$STAGE/usr/share/lintian/overrides/keyrhythm"
gzip -9n >"$doc/changelog.gz" <<CHANGELOG
keyrhythm ($VERSION) unstable; urgency=medium

  * Release $VERSION. CHANGELOG.md in the source lists what changed.

 -- $MAINTAINER  $(date -R -r Makefile)
CHANGELOG
"$NFPM" package --config packaging/nfpm.yaml --packager deb --target "$DIST"

stage FAMILY=fedora PAMDIR=/usr/lib64/security SBINDIR=/usr/bin
"$NFPM" package --config packaging/nfpm.yaml --packager rpm --target "$DIST"
