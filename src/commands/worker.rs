//! `worker`: trains trials for a coordinator.

use std::time::Duration;

use latentsweep_worker::{Commands, Config, Ending, Worker};

use crate::{
    exit::{Exit, Result},
    options::{ConnectArgs, TrainingArgs, seconds},
    signals::Signals,
};

/// A batch job should not hold its machine for ever because its coordinator is gone.
const BATCH_PATIENCE: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    connect: ConnectArgs,
    #[command(flatten)]
    training: TrainingArgs,
    /// Run the programs of campaigns with trainer = "command". Whoever holds the token can then run any program here
    #[arg(long)]
    allow_commands: bool,
    /// Exit once no campaign has had a trial pending or running for this long
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    exit_when_idle: Option<Duration>,
    /// Exit with status 1 once the coordinator has been out of reach for this long and no work would be lost
    /// [default: 60 with --exit-when-idle, otherwise never]
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    give_up_after: Option<Duration>,
}

pub(crate) async fn execute(args: Args) -> Result {
    let signals = Signals::listen()?;
    let Args { exit_when_idle, .. } = args;
    let give_up_after = args.give_up_after.or(exit_when_idle.and(Some(BATCH_PATIENCE)));
    let connector = args.connect.connector()?;
    let commands = if args.allow_commands { Commands::Any } else { Commands::None };
    let worker = Worker::new(Config { commands, exit_when_idle, give_up_after, ..args.training.config()? })?;
    match worker.run(connector, signals.stop.clone()).await? {
        Ending::Idle => Ok(()),
        // A batch system must not take an evicted worker for one that finished the work.
        Ending::Stopped if exit_when_idle.is_some() => Err(Exit::Interrupted),
        Ending::Stopped => signals.service_ending(),
    }
}
