# shellcheck shell=bash
# Builds the recipes in lab/recipes once and keeps the results.

# cached NAME: prints the folder that lab/recipes/NAME.sh filled, building it if need be.
# The folder is named after the recipe's files (NAME.*), so a changed recipe gets a new one.
cached() {
    local name=$1 dir
    dir=$QM_CACHE/lab/$name-$(cd "$REPO" && fingerprint "lab/recipes/$name".*)
    mkdir -p "$QM_CACHE/lab"
    (
        flock 9
        [[ -d $dir && -e $dir.done ]] && exit
        say "Building $name (once; log in $dir.log)"
        rm -rf --one-file-system "$dir" "$dir.done"
        mkdir "$dir"
        # Built in place, as a venv cannot be moved; the marker says that it is whole.
        # The mount namespace keeps an interrupted debootstrap from leaving mounts behind.
        if ! unshare --mount "$REPO/lab/recipes/$name.sh" "$dir" >"$dir.log" 2>&1; then
            tail -n 20 "$dir.log" >&2
            die "could not build $name"
        fi
        touch "$dir.done"
    ) 9>"$dir.lock"
    echo "$dir"
}
