# shellcheck shell=sh disable=SC2034 # build.sh reads this file
# The SELinux variant: Debian's default policy, enforcing.

packages="$packages selinux-policy-default policycoreutils"

customize() {
	sed -i 's/^SELINUX=.*/SELINUX=enforcing/' "$1/etc/selinux/config"
	chroot "$1" setfiles -F /etc/selinux/default/contexts/files/file_contexts /
}
