# shellcheck shell=bash
# Starts, finds and ends a lab's processes. Each one lives under the lab's cgroup, so no
# process id is ever stored, and none that the system has reused can be mistaken for ours.

CGROUP=qm-lab-$QM_LAB_NAME
if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then
    TRACKED=/sys/fs/cgroup/$CGROUP
else
    TRACKED=/sys/fs/cgroup/pids/$CGROUP
fi

# join PART: moves this shell, and so all that it starts, into the lab's cgroup.
join() {
    mkdir -p "$TRACKED/parts/$1"
    echo "$BASHPID" >"$TRACKED/parts/$1/cgroup.procs"
}

# spawn PART COMMAND...: starts a daemon that outlives the caller and inherits nothing from it.
spawn() (
    join "$1"
    exec env --ignore-environment --default-signal --chdir=/ PATH=/usr/sbin:/usr/bin:/sbin:/bin \
        setsid --fork "${@:2}" </dev/null >>"$QM_LAB/logs/$1.log" 2>&1 9>&-
)

# Prints the id of one process of PART, or fails if it has none.
pid_of() { grep -s -m1 . "$TRACKED/parts/$1/cgroup.procs"; }

is_running() { pid_of "$1" >/dev/null; }

# await PART CHECK...: waits until CHECK passes, and shows the part's log if it never does.
await() {
    local part=$1 deadline=$((SECONDS + 120))
    until "${@:2}" &>/dev/null; do
        if ((SECONDS > deadline)) || ! is_running "$part"; then
            tail -n 25 "$QM_LAB/logs/$part.log" >&2
            die "$part did not start; the logs are in $QM_LAB/logs"
        fi
        sleep 0.1
    done
}

# together FUNCTION...: runs them all at once, and fails if any of them did.
together() {
    local step pid pids=() failed=0
    for step; do
        "$step" &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid" || failed=1; done
    return "$failed"
}

# Lists the lab's cgroups in every hierarchy, children first.
lab_cgroups() {
    find /sys/fs/cgroup/{,*/}"$CGROUP" -depth -type d 2>/dev/null || true
}

end_processes() {
    local deadline=$((SECONDS + 60)) cgroups cgroup pids
    while mapfile -t cgroups < <(lab_cgroups) && ((${#cgroups[@]})); do
        ((SECONDS < deadline)) || die "some processes under $TRACKED would not end"
        mapfile -t pids < <(sort -u <(cat "${cgroups[@]/%//cgroup.procs}" 2>/dev/null) | grep -vx 0)
        ((${#pids[@]} == 0)) || kill -KILL "${pids[@]}" 2>/dev/null || true
        # Under cgroup v1, a paused container takes the signal only once it is thawed.
        for cgroup in "${cgroups[@]}"; do
            if [[ -e $cgroup/freezer.state ]]; then
                echo THAWED 2>/dev/null >"$cgroup/freezer.state" || true
            fi
        done
        rmdir "${cgroups[@]}" 2>/dev/null || sleep 0.1
    done
}
