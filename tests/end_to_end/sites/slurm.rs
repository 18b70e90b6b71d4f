//! The Slurm scripts, when Slurm's own commands fail. `deploy/slurm/test` runs them on a real Slurm.

use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

use crate::support::{ENDLESS, Lab, Output, Process, TRIVIAL};

const TIMED_OUT: &str = "echo 'slurm_load_jobs error: Socket timed out on send/recv operation' >&2; exit 1";
const FORGOTTEN: &str = "echo 'slurm_load_jobs error: Invalid job id specified' >&2; exit 1";

/// A folder with the scripts, as a user sets it up.
fn site() -> Lab {
    let lab = Lab::new();
    for script in ["job.sh", "coordinator.sbatch", "workers.sbatch", "shards.sbatch"] {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("deploy/slurm").join(script);
        fs::copy(source, lab.path(script)).unwrap();
    }
    fs::create_dir(lab.path("state")).unwrap();
    lab
}

fn program(lab: &Lab, name: &str, script: &str) {
    lab.write(name, format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(lab.path(name), fs::Permissions::from_mode(0o755)).unwrap();
}

/// Runs `line`, which may start with variables, as the only task of job 8.
fn job(lab: &Lab, line: &str) -> Output {
    let mut command = Command::new("env");
    command.current_dir(lab.path("")).env_clear();
    command.env("PATH", format!("{}:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", lab.path("").display()));
    command.env("LATENTSWEEP", env!("CARGO_BIN_EXE_latentsweep")).env("LOCAL_DISK", lab.path(""));
    let variables = "SLURM_JOB_ID=8 SLURM_ARRAY_TASK_COUNT=1 SLURM_ARRAY_TASK_MAX=0 RETRY_FOR=0";
    Process::spawn(command.args(variables.split(' ')).args(line.split(' '))).finish()
}

#[test]
#[ignore = "needs bash 4.4"]
fn a_store_is_taken_over_only_on_slurms_word_that_its_job_has_ended() {
    let lab = site();
    let shard = format!("SLURM_ARRAY_TASK_ID=0 bash shards.sbatch {TRIVIAL}");
    let owned_by_job_7 = |squeue: &str, line: &str| {
        lab.write("state/shard-0-of-1.job", "7");
        program(&lab, "squeue", squeue);
        job(&lab, line)
    };
    for squeue in [TIMED_OUT, "echo R", "echo RQ"] {
        owned_by_job_7(squeue, &shard).exited(1).says("job 7 is still using");
    }
    assert!(!lab.path("state/shard-0-of-1.db").exists());
    for squeue in [FORGOTTEN, "echo CD", "true"] {
        owned_by_job_7(squeue, &shard).exited(0);
    }
    let fails_once = format!("[ -e asked ] && exit; touch asked; {TIMED_OUT}");
    owned_by_job_7(&fails_once, &format!("RETRY_FOR=100 {shard}")).exited(0).says("Socket timed out");
}

#[test]
#[ignore = "needs root"]
fn workers_succeed_only_if_the_campaign_is_done() {
    let lab = site();
    program(&lab, "squeue", "echo R");
    program(&lab, "scontrol", TIMED_OUT);
    // The coordinator listens on every address, so it gets a network of its own.
    program(&lab, "alone", r#"exec unshare --net sh -c 'ip link set lo up && exec "$@"' sh "$@""#);
    job(&lab, &format!("alone bash coordinator.sbatch {ENDLESS} --max-time 1"))
        .exited(1)
        .says("could not requeue");
    job(&lab, "bash workers.sbatch 8").exited(1).says("campaign unfinished");

    job(&lab, &format!("alone bash coordinator.sbatch {TRIVIAL}")).exited(0);
    job(&lab, "bash workers.sbatch 8").exited(0);
}

#[test]
#[ignore = "needs bash 4.4"]
fn a_worker_that_cannot_ask_after_its_coordinator_requeues() {
    let lab = site();
    program(&lab, "scontrol", "true");
    program(&lab, "squeue", TIMED_OUT);
    job(&lab, "PATIENCE=0 bash workers.sbatch 7").exited(130).says("requeuing");
    program(&lab, "squeue", FORGOTTEN);
    job(&lab, "PATIENCE=0 bash workers.sbatch 7").exited(1).says("has gone");
}

#[test]
#[ignore = "needs bash 4.4"]
fn a_job_has_the_users_environment_and_only_the_cards_that_it_was_given() {
    let lab = site();
    lab.write("setup.sh", "export VIRTUAL_ENV=mine$UNSET\n");
    lab.write("state/7.address", "http://127.0.0.1:1");
    program(&lab, "spy", r#"echo "$VIRTUAL_ENV ${LATENTSWEEP_GPUS:-auto} $1 $2"; exit 9"#);
    let seen = |variables| {
        job(&lab, &format!("{variables} bash workers.sbatch 7 --allow-commands")).exited(9).stdout
    };
    assert_eq!(seen("LATENTSWEEP=spy"), "mine none worker --allow-commands\n");
    assert_eq!(seen("LATENTSWEEP=spy SLURM_JOB_GPUS=0"), "mine auto worker --allow-commands\n");
}
