# shellcheck shell=bash
# The hosts `modern` and `systemd`. They run under runc and not on a lab engine, so that
# no test sees them among its containers or can remove them.

# create_host NAME ADDRESS
create_host() {
    local name=$1 address=$2 dir=$QM_LAB/$1 tree
    tree=$(cached host-tree)
    mkdir -p "$dir"/{upper,work,root}
    mount -t overlay -o "lowerdir=$tree,upperdir=$dir/upper,workdir=$dir/work,volatile" \
        overlay "$dir/root"

    ip netns add "$name"
    ip link add "to-$name" type veth peer name eth0 netns "$name"
    ip link set "to-$name" master lab0 up
    ip -netns "$name" -batch - <<END
link set lo up
address add $address/24 dev eth0
link set eth0 up
route add default via $QM_LAB_GATEWAY
neighbour add $QM_LAB_SILENT lladdr 02:00:00:00:00:fe dev eth0 nud permanent
END

    cp -r "$REPO/lab/guest" "$dir/root/opt/lab"
    chmod -R u=rwX,go=rX "$dir/root/opt/lab"
    cp "$QM_LAB/ssh/id_ed25519.pub" "$dir/root/opt/lab/authorized_keys"
    make_host_keys "$dir/root" "$address"
    sed -e "s|@NAME@|$name|g" -e "s|@CGROUP@|$CGROUP|g" "$REPO/lab/config/host.json" \
        >"$dir/config.json"
    mkdir "$dir"/{run,docker}
}

# boot_host NAME: boots it unless it is running, and waits until it answers.
boot_host() {
    is_running "$1" || spawn "$1" nsenter --target "$(pid_of namespace)" --net --mount \
        "$REPO/lab/supervise" "$1" "$QM_LAB/$1"
    await "$1" "$1_ready"
}

# over_ssh HOST ARGS...
over_ssh() { inside ssh -n -F "$QM_LAB/ssh/config" -o BatchMode=yes -o ConnectTimeout=20 "$@"; }

modern_ready() { engine_ready modern && over_ssh modern true && over_ssh -p 2222 modern true; }

systemd_ready() { over_ssh systemd systemctl is-active --quiet multi-user.target; }

start_modern() {
    create_host modern "$QM_LAB_MODERN"
    ln -s run/docker.sock "$QM_LAB/modern/docker.sock"
    start_modern_registry
    boot_host modern
    import_images modern
}

start_systemd() {
    create_host systemd "$QM_LAB_SYSTEMD"
    boot_host systemd
}
