# shellcheck shell=sh
# Runs one command in a session of its own, apart from any connection. It starts in the job's folder.
# $1 is the folder to run in. Lines before this script set $job, $text and $terminal.
# shellcheck disable=SC2154

# Output goes to files named by their first byte's offset. The first and the last three are kept.
spool() {
    start=0 older='' old=''
    while LC_ALL=C dd bs=16384 count=128 >>"out.$start" 2>reads; do
        count=''
        while IFS='+ ' read -r whole partial what; do
            [ "$what" != 'records in' ] || count=$((whole + partial))
        done <reads
        [ "$count" ] || break
        [ "$count" -lt 128 ] && true >eof && return
        size=$(wc -c <"out.$start") || break
        [ "$size" -lt 2097152 ] && continue
        [ "${older:-0}" = 0 ] || rm -f "out.$older"
        older=$old old=$start start=$((start + size))
    done
    # The disk is full, or the job was collected while a child of its command lives on.
    true >lost
    true >eof
    cat >/dev/null
}

run() {
    trap : TERM HUP
    (
        # After sudo, the login user's home may be closed to this one.
        cd "$1" 2>/dev/null || cd 2>/dev/null || cd / || exit
        # By this, a cancel knows the command's processes even if they leave its session.
        export QUAYMASTER_COMMAND="$job"
        SHELL=$(command -v bash) || SHELL=$(command -v sh)
        if [ "$terminal" ]; then
            export SHELL TERM="${TERM:-xterm}" PAGER=cat
            set -- script -qefc "stty cols 160 rows 50; $text" /dev/null
        else
            set -- "$SHELL" -c "$text"
        fi
        # A shell starts background processes deaf to these signals, and cannot undo that itself.
        if env --default-signal=INT true 2>/dev/null; then
            set -- env --default-signal=INT,QUIT "$@"
        fi
        exec "$@"
    ) 2>&1 5>&-
    echo "$?" >&5
}

# Holding the fifo open lets input come later. USR1 ends the input.
exec 4<>in
exec 6<in
trap 'exec 4>&-' USR1
trap : TERM HUP
true >up
# Deaf before the command starts, as it may signal its whole group at once.
{ trap '' TERM HUP; run "$@" <&6 5<>./exit 6<&- | spool 6<&-; } 4>&- &
exec 6<&-
while ! wait; do :; done
