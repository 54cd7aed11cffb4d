#!/bin/sh
# Builds the guest's kernel, initrd and disk: build.sh RELEASE FOLDER [VARIANT].
# FOLDER is kept, and built again only when this script or the variant's recipe changes.
#
# A variant's recipe is VARIANT.sh beside this script. It may add to $packages,
# set $disk, and define customize, which is given the root of the new system.
set -eu

release=$1 out=$2 recipe=${3:+$(dirname "$0")/$3.sh}
stamp=$(cat "$0" ${recipe:+"$recipe"} | sha256sum)
[ "$(cat "$out/stamp" 2>/dev/null)" != "$stamp" ] || exit 0

mkdir -p "$out"
[ "$(id -u)" = 0 ] || exec sudo "$0" "$@"

# shellcheck disable=SC2016 # apt expands it
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Created-By: Packages' | head -n 1)
packages="linux-image-amd64 tiny-initramfs kmod systemd systemd-sysv udev dbus dbus-user-session
	libpam-systemd libpam-modules libpam-runtime login passwd sudo openssh-server openssh-client
	tmux procps kbd console-data vlock polkitd pkexec pamtester"
disk=2G
customize() { :; }
# shellcheck disable=SC1090 # each recipe is checked by itself
[ -z "$recipe" ] || . "$recipe"

root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"
echo "Building a Debian $release guest in $out"
# shellcheck disable=SC2016 # mmdebstrap gives each hook the root as $1
unshare -m mmdebstrap --quiet --mode=root --variant=apt --architectures=amd64 --include="$packages" \
	--aptopt='Acquire::Check-Valid-Until "false"' --aptopt='Acquire::Retries "3"' \
	--customize-hook='chroot "$1" mktirfs -o /initrd -m no -M no \
		--include-modules=virtio_pci,virtio_blk,crc32c_generic,ext4 "$(ls "$1/lib/modules")"' \
	"$release" "$root" "${mirror:-http://deb.debian.org/debian}"

echo guest >"$root/etc/hostname"
echo '127.0.0.1 localhost guest' >"$root/etc/hosts"
printf '%s\n' evdev uinput virtio_console >"$root/etc/modules-load.d/e2e.conf"
# Nothing but the tests may use the guest's one processor.
for timer in apt-daily apt-daily-upgrade dpkg-db-backup e2scrub_all fstrim systemd-tmpfiles-clean; do
	ln -s /dev/null "$root/etc/systemd/system/$timer.timer"
done

# The agent arrives as the whole of the second disk, so a new one needs no new image.
# It is a plain service, or its commands would inherit a login's identity.
cat >"$root/etc/systemd/system/agent.service" <<'UNIT'
[Unit]
Wants=dev-vdb.device
After=dev-vdb.device systemd-user-sessions.service

[Service]
ExecStartPre=install /dev/vdb /usr/local/bin/agent
ExecStart=/usr/local/bin/agent serve
UNIT
ln -s ../agent.service "$root/etc/systemd/system/multi-user.target.wants/"
customize "$root"

rm -f "$out/stamp" "$out/root.img"
install -m 644 "$root"/boot/vmlinuz-* "$out/kernel"
install -m 644 "$root/initrd" "$out/initrd"
PATH=$PATH:/usr/sbin mke2fs -q -t ext4 -E lazy_itable_init=0 -d "$root" "$out/root.img" "$disk"
echo "$stamp" >"$out/stamp"
