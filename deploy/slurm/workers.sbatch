#!/usr/bin/env bash
# Trains for the job of coordinator.sbatch whose number it is given, following it from node to node.
#
#   sbatch --array=0-7 --dependency=after:JOB workers.sbatch JOB [flags of `worker`]
#
# Give sbatch --gres=gpu:1 for workers with a card, and `worker` --allow-commands for a trainer of your own.
#
#SBATCH --job-name=latentsweep-worker
#SBATCH --output=worker-%A_%a.log
#SBATCH --open-mode=append
#SBATCH --array=0-3
#SBATCH --cpus-per-task=8
#SBATCH --time=4:00:00
#SBATCH --requeue
#SBATCH --signal=B:USR1@120
set -euo pipefail
# shellcheck source-path=SCRIPTDIR
source ./job.sh

# How long to hold a node while the coordinator is away.
: "${PATIENCE:=300}"

[[ ${1:-} =~ ^[0-9]+ ]] || fail "give the number of the coordinator's job"
coordinator=${BASH_REMATCH[0]}
shift

address() {
    cat "state/$coordinator.address" 2>/dev/null || true
}

give_up() {
    if has_gone "$coordinator"; then fail "the coordinator's job, $coordinator, has gone"; fi
    requeue
}

seen_at=$SECONDS
until [[ $signal ]]; do
    url=$(address)
    if [[ $url == ended ]]; then
        exit 0
    elif [[ $url == failed ]]; then
        fail "the coordinator's job, $coordinator, ended with the campaign unfinished; its log says why"
    elif [[ $url ]]; then
        start worker "$@" --coordinator "$url" --token-file state/token --give-up-after "$PATIENCE"
        while is_running && [[ ! $signal && $(address) == "$url" ]]; do nap; done
        stop
        seen_at=$SECONDS
        # Status 1 is from a coordinator out of reach or a stuck thread, which another start may mend.
        case $status in
            0 | 143) ;;
            1) give_up ;;
            *) exit "$status" ;;
        esac
    elif ((SECONDS - seen_at >= PATIENCE)); then
        give_up
    else
        nap
    fi
done
requeue
