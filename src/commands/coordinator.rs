//! `coordinator`: serves a store until it is stopped.

use latentsweep_coordinator::{Config, Coordinator};
use latentsweep_store::Hold;

use crate::{
    exit::{Exit, Result},
    options::{ListenArgs, PolicyArgs, StoreArgs, refuse_network_store},
    signals::Signals,
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Where to serve gRPC, the dashboard, health and metrics
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7411")]
    listen: String,
    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    access: ListenArgs,
    #[command(flatten)]
    policy: PolicyArgs,
}

pub(crate) async fn execute(args: Args) -> Result {
    let signals = Signals::listen()?;
    let location = args.store.location()?;
    refuse_network_store(&location)?;
    let (listener, directions) = args.access.bind(&args.listen).await?;
    let config =
        Config { expects_workers: true, stands_by: true, ..args.policy.config(location, Hold::Sole) };
    let coordinator = Coordinator::open(config).await?;
    directions.iter().for_each(|line| tracing::info!("{line}"));
    let server = listener.serve(&coordinator).map_err(Exit::unfinished)?;
    let failure = signals.stop.run_until_cancelled(coordinator.supervise()).await;
    drop(server);
    coordinator.close().await;
    failure.map_or_else(|| signals.service_ending(), |error| Err(error.into()))
}
