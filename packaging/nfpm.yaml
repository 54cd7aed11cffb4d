# package.sh stages the files and sets the variables.
name: keyrhythm
version: ${VERSION}
version_schema: none
arch: ${ARCH}
maintainer: ${MAINTAINER}
license: MIT
section: admin
priority: optional
description: |
  PAM module that checks the rhythm in which a password is typed
  A stolen password is not enough for an enrolled account: it must also be
  typed the way its owner types it. It covers console logins, sudo, su,
  screen lockers and ssh. Installing it changes nothing for anyone until
  they enroll, or until an administrator has them enrolled.

contents:
  - { src: "${STAGE}/usr", dst: /usr, type: tree, expand: true }
  - { src: "${STAGE}/etc/keyrhythm/config.toml", dst: /etc/keyrhythm/config.toml, type: config|noreplace, expand: true }
  - { src: "${STAGE}/etc/pam.d/keyrhythm", dst: /etc/pam.d/keyrhythm, type: config|noreplace, expand: true }
  - { dst: /etc/keyrhythm/conf.d, type: dir, file_info: { mode: 0755 } }
  - { dst: /etc/keyrhythm, type: dir, packager: rpm }
  - { src: LICENSE, dst: /usr/share/licenses/keyrhythm/LICENSE, type: license, packager: rpm }

scripts:
  postinstall: packaging/scripts/activate.sh
  preremove: packaging/scripts/deactivate.sh
  postremove: packaging/scripts/forget.sh

overrides:
  deb:
    depends: ["libc6 (>= 2.34)", "libpam0g (>= 1.4.0)", libpam-runtime, systemd]
  rpm:
    depends: ["glibc >= 2.34", "pam >= 1.4.0", systemd, findutils, grep]
