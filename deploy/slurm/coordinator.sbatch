#!/usr/bin/env bash
# Serves one campaign to workers.sbatch, and trains on its own CPUs too, until the campaign ends.
#
#   sbatch coordinator.sbatch [FILE] [key=value...] [flags of `run`]
#
#SBATCH --job-name=latentsweep-coordinator
#SBATCH --output=coordinator-%j.log
#SBATCH --open-mode=append
#SBATCH --cpus-per-task=2
#SBATCH --time=4:00:00
#SBATCH --requeue
#SBATCH --signal=B:USR1@120
set -euo pipefail
# shellcheck source-path=SCRIPTDIR
source ./job.sh

# By default, coordinators that share a node do not share a port.
: "${COORDINATOR_PORT:=$((20000 + SLURM_JOB_ID % 10000))}"
HANDOVER_SECONDS=20

# It holds a URL, nothing while the coordinator is between nodes, "ended" once the campaign is done, or "failed".
address=state/$job.address
trap 'case $? in 0) echo ended >"$address" ;; 130) ;; *) echo failed >"$address" ;; esac' EXIT

has_other_workers() {
    local workers
    workers=$("$LATENTSWEEP" status --coordinator "http://127.0.0.1:$COORDINATOR_PORT" --token-file state/token \
        --format json | grep -c '"simd"') && ((workers > 1))
}

restore coordinator
[[ -s state/token ]] || (umask 077 && od -An -N32 -tx1 /dev/urandom | tr -d ' \n' >state/token)
start run "$@" --store "$store" --listen "0.0.0.0:$COORDINATOR_PORT" --token-file state/token
echo "http://$(hostname):$COORDINATOR_PORT" >"$address"
keep_saving

# This makes the workers hand in their checkpoints, for which there is time unless Slurm is ending the job.
: >"$address"
deadline=$((SECONDS + HANDOVER_SECONDS))
while [[ $signal == USR1 ]] && ((SECONDS < deadline)) && has_other_workers; do nap; done
stop
save_and_requeue_if_interrupted
exit "$status"
