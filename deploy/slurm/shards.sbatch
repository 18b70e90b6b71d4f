#!/usr/bin/env bash
# Trains one shard of a campaign in each task of an array from 0, with no service and no network.
#
#   sbatch --array=0-7 shards.sbatch [FILE] [key=value...] [flags of `run`]
#
#SBATCH --job-name=latentsweep-shard
#SBATCH --output=shard-%A_%a.log
#SBATCH --open-mode=append
#SBATCH --array=0-3
#SBATCH --cpus-per-task=8
#SBATCH --time=4:00:00
#SBATCH --requeue
set -euo pipefail
# shellcheck source-path=SCRIPTDIR
source ./job.sh

# The seconds before the time limit that are kept for copying the store.
: "${MARGIN:=120}"

index=${SLURM_ARRAY_TASK_ID:?submit this script as an array}
count=$SLURM_ARRAY_TASK_COUNT
((SLURM_ARRAY_TASK_MAX == count - 1)) || fail "the array must run from 0 with no gaps, as in --array=0-7"

restore "shard-$index-of-$count"
limit=()
persist ask_queue "$job" %e || fail "squeue does not say when this job must end"
if [[ $answer =~ ^[0-9]+$ ]]; then
    left=$((answer - $(date +%s) - MARGIN))
    ((left > 0)) || fail "the time limit leaves nothing beyond the MARGIN of $MARGIN s"
    limit=(--max-time "$left")
fi
# One shard's rows are mostly pending.
start run "$@" --store "$store" --shard "$index/$count" "${limit[@]}" >/dev/null
keep_saving
stop
save_and_requeue_if_interrupted
exit "$status"
