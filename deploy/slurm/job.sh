# shellcheck shell=bash
# What the .sbatch scripts share. They find it in the folder that they are submitted from.

# Modules, a virtual environment, or anything else that latentsweep or your trainer needs on a node.
if [[ -e setup.sh ]]; then
    # Such scripts often read variables that are not set.
    set +u
    # shellcheck source=/dev/null
    source ./setup.sh
    set -u
fi

# Settings, which may also come from the environment of sbatch.
: "${LATENTSWEEP:=latentsweep}"
: "${LOCAL_DISK:=${SLURM_TMPDIR:-${TMPDIR:-/tmp}}}"
: "${SAVE_EVERY:=600}"
: "${MAX_REQUEUES:=100}"
: "${RETRY_FOR:=120}"

export LATENTSWEEP_THREADS=${SLURM_CPUS_PER_TASK:-1}
# Many sites do not hide a node's cards from a job that asked for none.
[[ ${SLURM_JOB_GPUS:-}${SLURM_GPUS_ON_NODE:-} ]] || export LATENTSWEEP_GPUS=${LATENTSWEEP_GPUS:-none}

# An array's last task has the array's own number, which Slurm's commands would take for all of its tasks.
job=${SLURM_ARRAY_JOB_ID:-${SLURM_JOB_ID:?submit this script with sbatch}}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}

# USR1 warns of the time limit. TERM means that Slurm is cancelling or requeuing the job itself.
signal=
trap 'signal=${signal:-USR1}' USR1
trap 'signal=TERM' TERM

mkdir -p state

log() {
    printf '%(%F %T)T job %s: %s\n' -1 "$job" "$*" >&2
}

fail() {
    log "$@"
    exit 1
}

# TERM also reaches the sleep.
nap() {
    sleep 1 || true
}

# Repeats a command of Slurm's, whose controller may be busy or restarting, until Slurm ends this job.
persist() {
    local deadline=$((SECONDS + RETRY_FOR)) pause=1
    until "$@"; do
        [[ $signal != TERM ]] || exit 130
        ((SECONDS < deadline)) || return 1
        sleep $pause || true
        pause=$((pause < 8 ? 2 * pause : pause))
    done
}

# Sets `answer` to field $2 of job $1, or to nothing if the job has left the queue. Fails if Slurm does not say.
ask_queue() {
    local complaints=state/$job.squeue complaint
    answer=$(SLURM_TIME_FORMAT=%s squeue --noheader --jobs "$1" --states all --format "$2" 2>"$complaints") ||
        complaint="squeue failed: $(<"$complaints")"
    rm -f "$complaints"
    # Slurm calls the number of a job that it has forgotten invalid.
    [[ ${complaint:-} && $complaint != *'Invalid job id'* ]] || return 0
    log "$complaint"
    return 1
}

# Only Slurm's own word counts, since a job that is wrongly taken for gone loses its store to another.
has_gone() {
    persist ask_queue "$1" %t && [[ $answer =~ ^(|BF|CA|CD|DL|F|NF|OOM|PR|TO)$ ]]
}

start() {
    "$LATENTSWEEP" "$@" &
    child=$!
}

is_running() {
    kill -0 "$child" 2>/dev/null
}

# Has the child save its trials and exit, and sets `status` to how it ended.
stop() {
    kill -TERM "$child" 2>/dev/null || true
    # Any signal would cut `wait` short.
    while is_running; do nap; done
    status=0
    wait "$child" || status=$?
}

requeue() {
    [[ $signal != TERM ]] || exit 130
    ((${SLURM_RESTART_COUNT:-0} < MAX_REQUEUES)) || fail "not done after $MAX_REQUEUES requeues; submit it again"
    log "requeuing"
    persist scontrol requeue "$job" || fail "could not requeue; submit it again, and it continues"
    exit 130
}

# Sets `store` to a file on this node's disk that starts as a copy of state/$1.db, if there is one.
restore() {
    local owner
    saved=state/$1.db
    owner=$(cat "state/$1.job" 2>/dev/null) || true
    if [[ $owner && $owner != "$job" ]] && ! has_gone "$owner"; then
        fail "job $owner is still using $saved, or squeue cannot say that it has ended"
    fi
    echo "$job" >"state/$1.job"
    folder=$(mktemp -d "$LOCAL_DISK/latentsweep.XXXXXX")
    store=$folder/store.db
    if [[ -e $saved ]]; then
        "$LATENTSWEEP" backup "$store" --store "$saved"
    fi
}

# The saved store is replaced in one step, and only by a whole copy.
save() {
    rm -f "$saved.new"
    "$LATENTSWEEP" backup "$saved.new" --store "$store" && mv -f "$saved.new" "$saved"
}

# Returns when the child ends or a signal comes. Saving meanwhile bounds what a dead node can lose.
keep_saving() {
    local saved_at=$SECONDS
    while is_running && [[ ! $signal ]]; do
        if ((SECONDS - saved_at >= SAVE_EVERY)); then
            save || log "could not save; trying again in $SAVE_EVERY s"
            saved_at=$SECONDS
        fi
        nap
    done
}

# Follows `stop`. It returns only if `run` has ended for good, with `status` saying how.
save_and_requeue_if_interrupted() {
    # The second try is for a copy that a signal interrupted.
    if [[ -e $store ]] && ! save && ! save; then
        fail "could not save $saved; the store is still at $(hostname):$store"
    fi
    rm -rf "$folder"
    # 143 is from a TERM that came before `run` was listening for it.
    if ((status == 130 || status == 143)); then requeue; fi
}
