# shellcheck shell=bash
# The first process of `systemd`, on every boot.
set -euo pipefail
# shellcheck source=lab/guest/first-boot.sh
source /opt/lab/first-boot.sh
# shellcheck source=lab/guest/apt-repository.sh
source /opt/lab/apt-repository.sh

# As on a real machine, nothing in /run survives a reboot.
mount -t tmpfs -o mode=755 tmpfs /run

# The kernel's boot id would stay the same, and hide the reboot from clients and the journal.
cat /proc/sys/kernel/random/uuid >/run/boot_id
mount --bind /run/boot_id /proc/sys/kernel/random/boot_id

if [[ ! -e /opt/lab/booted ]]; then
    set_up_host
    set_up_apt_repository
    # This is the host without an engine. The other units need a console, a kernel or a network.
    for unit in docker.service docker.socket containerd.service getty.target \
        systemd-modules-load.service sys-kernel-{config,debug,tracing}.mount \
        sys-fs-fuse-connections.mount dev-hugepages.mount apt-daily{,-upgrade}.timer; do
        ln -sf /dev/null "/etc/systemd/system/$unit"
    done
    touch /opt/lab/booted
fi

# This systemd needs cgroup v2, whatever the machine uses.
umount --recursive /sys/fs/cgroup
mount -t cgroup2 cgroup2 /sys/fs/cgroup
exec /sbin/init
