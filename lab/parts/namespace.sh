# shellcheck shell=bash
# The lab's main network and mount namespaces. One sleeping process holds them and nothing
# is mounted outside them, so they vanish with the lab's processes.

start_namespace() {
    spawn namespace unshare --net --mount --propagation slave sleep infinity
    await namespace namespace_ready
}

# The holder becomes `sleep` only after it has left the machine's namespaces.
namespace_ready() {
    local pid
    pid=$(pid_of namespace) && [[ $(<"/proc/$pid/comm") == sleep ]]
}

# enter COMMAND...: replaces this shell with a command inside the lab, in the same folder.
enter() {
    namespace_ready || die "the lab '$QM_LAB_NAME' is not up: run scripts/lab up"
    join commands
    # shellcheck disable=SC2016 # The inner shell expands these.
    exec nsenter --target "$(pid_of namespace)" --net --mount \
        /bin/sh -c 'cd "$1" && shift && exec "$@"' lab "$PWD" "$@" 9>&-
}

inside() (enter "$@")

is_inside() { namespace_ready && [[ /proc/self/ns/mnt -ef /proc/$(pid_of namespace)/ns/mnt ]]; }

# set_up_mounts COMPOSE: COMPOSE is the plugin that the Docker CLI is to find.
set_up_mounts() {
    # Hides the machine's own sockets: its engine, its containerd, its systemd.
    mount -t tmpfs -o mode=755 tmpfs /run
    mkdir /run/sshd

    mkdir -p /etc/docker
    mount -t tmpfs -o mode=755 tmpfs /etc/docker

    # System-wide, so that a test with a HOME of its own still has Compose.
    mkdir -p "$QM_LAB/lib/docker/cli-plugins" "$QM_LAB/bin"
    ln -s "$1" "$QM_LAB/lib/docker/cli-plugins/docker-compose"
    mount -t overlay -o "lowerdir=$QM_LAB/lib:/usr/local/lib" overlay /usr/local/lib
    ln -s /usr/bin/docker "$QM_LAB/bin/docker"
}

# There is no default route and no link to the machine: no packet can leave.
set_up_network() {
    ip link set lo up
    ip link add lab0 address 02:00:00:00:00:01 type bridge
    ip address add "$QM_LAB_GATEWAY/24" dev lab0
    ip link set lab0 up
    # The engine makes the forwarding policy DROP, which would part the hosts from each other.
    iptables --append FORWARD --in-interface lab0 --out-interface lab0 --jump ACCEPT
    # Known hardware that is not there: connections to it time out instead of being refused.
    ip neighbour add "$QM_LAB_SILENT" lladdr 02:00:00:00:00:fe dev lab0 nud permanent
}
