# Shell functions that install what the checks need.

TOOLS=${LATENTSWEEP_CI_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/latentsweep-ci}

step() {
    printf '\n=== %s (at %d s)\n' "$1" "$SECONDS"
}

# Starts a step that needs a file of ../shared. A public clone has no such folder, and leaves the step out.
has_shared() {
    step "$1"
    [[ -d ../shared ]] && return
    echo "Left out: this step needs ../shared/$2, and there is no ../shared."
    return 1
}

debian_packages() {
    local missing=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *' installed' ]] || missing+=("$package")
    done
    if ((${#missing[@]})); then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
    fi
}

# Puts conda-forge packages on the PATH, from an environment that is kept for the next run.
conda_tools() {
    local prefix
    prefix=$TOOLS/$(sha256sum <<<"$*" | cut -c1-12)
    if [[ ! -e $prefix/.complete ]]; then
        rm -rf "$prefix"
        micromamba create -y -q -p "$prefix" -c conda-forge "$@"
        touch "$prefix/.complete"
    fi
    export PATH=$prefix/bin:$PATH
}

# Each test makes a server of its own, so Debian is told not to make one for the system.
postgresql_programs() {
    compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null && return
    mkdir -p /etc/postgresql-common/createcluster.d
    echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.d/latentsweep-ci.conf
    debian_packages postgresql
    rm /etc/postgresql-common/createcluster.d/latentsweep-ci.conf
}

# Tests clean up after themselves unless they are killed. This clears away their servers and mounts even then.
use_scratch_folder() {
    SCRATCH=$(mktemp -d)
    chmod 755 "$SCRATCH"
    export TMPDIR=$SCRATCH
    trap clear_scratch_folder EXIT
}

clear_scratch_folder() {
    for pid_file in "$SCRATCH"/.tmp*/data/postmaster.pid; do
        if [[ -e $pid_file ]]; then kill -QUIT "$(head -1 "$pid_file")" || true; fi
    done
    for disk in "$SCRATCH"/.tmp*/disk; do
        if mountpoint -q "$disk"; then umount --lazy "$disk"; fi
    done
    rm -rf "$SCRATCH"
}
