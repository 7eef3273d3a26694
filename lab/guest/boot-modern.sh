# shellcheck shell=bash
# The first process of `modern`: two sshds and an engine, with no service manager.
set -euo pipefail
# shellcheck source=lab/guest/first-boot.sh
source /opt/lab/first-boot.sh

set_up_host

# The engine needs the network's settings. The rest of /proc/sys is the real machine's.
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,rw /proc/sys/net
mount --make-rshared /

# Under cgroup v2, only a cgroup with no processes can hand its controllers to containers.
if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then
    mkdir /sys/fs/cgroup/init
    echo $$ >/sys/fs/cgroup/init/cgroup.procs
fi

mkdir -p /run/sshd
/usr/sbin/sshd -E /var/log/sshd.log
/usr/sbin/sshd -E /var/log/sshd-2222.log -p 2222 -o PidFile=/run/sshd-2222.pid \
    -o AllowTcpForwarding=no -o AllowStreamLocalForwarding=no -o MaxSessions=2 \
    -o Banner=/opt/lab/banner.txt

setsid --fork dockerd --bip 172.18.0.1/16 --default-address-pool base=10.68.0.0/14,size=24
exec tini -- sleep infinity
