# Shell functions that install what the checks need.

TOOLS=${LATENTSWEEP_CI_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/latentsweep-ci}

step() {
    printf '\n=== %s (at %d s)\n' "$1" "$SECONDS"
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
