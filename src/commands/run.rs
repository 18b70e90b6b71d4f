//! `run`: a coordinator and a worker in one process, joined by the same gRPC as a cluster.

use std::time::Duration;

use latentsweep_common::{Campaign, Sweep, counted};
use latentsweep_coordinator::{Action, Client, Config, Shard, Submission, count_from_other_files};
use latentsweep_proto::Connector;
use latentsweep_store::Hold;
use latentsweep_worker::{Commands, Worker};

use super::results;
use crate::{
    console::notice,
    embedded::Embedded,
    exit::{Exit, Result},
    options::{
        CampaignArgs, ListenArgs, PolicyArgs, ReadCampaign, RowArgs, StoreArgs, Target, TrainingArgs,
        open_store, time_limit,
    },
    progress::{Progress, announce},
    signals::Signals,
};

/// Lets the workers that joined hear that no work is left, so that those told to exit when idle do.
const LINGER: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    campaign: CampaignArgs,
    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    rows: RowArgs,
    #[command(flatten)]
    training: TrainingArgs,
    /// Compute again the outcomes of releases whose arithmetic differed
    #[arg(long)]
    recompute: bool,
    /// Let a stored campaign run its program. One from a file needs no flag
    #[arg(long)]
    allow_commands: bool,
    /// Train only part I of N, where I is from 0 to N-1. `merge` joins the stores of all N
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Save and exit with status 130 within this time, if not done: such as 90s, 2h or Slurm's [D-]H:M:S
    #[arg(long, value_name = "TIME", value_parser = time_limit)]
    max_time: Option<Duration>,
    /// Serve the dashboard at this address, and let more workers join there
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    #[command(flatten)]
    access: ListenArgs,
    #[command(flatten)]
    policy: PolicyArgs,
}

pub(crate) async fn execute(args: Args) -> Result {
    // Before any training, rather than after it.
    args.rows.request()?;
    let signals = Signals::listen()?;
    let mut training = args.training.config()?;
    if let Some(limit) = args.max_time {
        // One drain's time to save the trials, and as much again to close the store.
        training.drain = training.drain.min(limit / 4);
        signals.stop_after(limit - 2 * training.drain);
    }
    let read = args.campaign.read(Some("adhoc"), &Target::Store(args.store.location()?)).await?;
    read.check_trust(args.allow_commands)?;
    let campaign = &read.campaign;
    args.shard.map_or(Ok(()), |shard| shard.check(campaign)).map_err(Exit::BadInput)?;
    if campaign.has_commands() {
        training.commands = Commands::Only(campaign.sweeps().iter().flat_map(Sweep::commands).collect());
    }
    let worker = Worker::new(training)?;
    let listener = match &args.listen {
        Some(address) => Some(args.access.bind(address).await?),
        None => None,
    };
    let config = Config {
        location: args.store.location()?,
        hold: Hold::Shared,
        policy: args.policy.policy(),
        only: Some(campaign.name().to_owned()),
        shard: args.shard,
        expects_workers: listener.is_some(),
        stands_by: false,
    };
    let embedded = signals.interruptible(Embedded::start(config)).await?;
    listener.iter().flat_map(|(_, directions)| directions).for_each(|line| notice(line));
    let _server = listener
        .map(|(listener, _)| listener.serve(&embedded.coordinator))
        .transpose()
        .map_err(Exit::unfinished)?;
    let connector = embedded.connector.clone();
    embedded.serve_during(run(&args, read, worker, connector, &signals)).await
}

async fn run(
    args: &Args,
    read: ReadCampaign,
    worker: Worker,
    connector: Connector,
    signals: &Signals,
) -> Result {
    let mut client = Client::new(connector.clone());
    signals.interruptible(read.files.upload(&mut client)).await?;
    let submission = Submission { source: read.source, recompute: args.recompute, ..Submission::default() };
    let submitted = signals.interruptible(async { Ok(client.submit(submission).await?) }).await?;
    if let Some(shard) = args.shard {
        notice(&format!("counting only shard {shard}; the other trials stay pending until a `merge`"));
    }
    announce(&submitted);
    // Another `run` on this store may submit under the same name at any time.
    let (name, label) = (submitted.campaign.name.clone(), submitted.label());
    signals.interruptible(tell_of_other_files(&read.campaign, &label, &args.store)).await?;
    let status = match submitted.campaign {
        active if active.is_active() => active,
        _ => client.control(&name, Action::Resume).await?,
    };

    let mut progress = Progress::new(status);
    let stop_worker = signals.stop.child_token();
    let following = async {
        let _stop_at_the_end = stop_worker.drop_guard_ref();
        Ok(signals.interruptible(progress.follow(&mut client, args.listen.is_some())).await)
    };
    let working = async {
        tokio::spawn(worker.run(connector, stop_worker.clone()))
            .await
            .map_err(Exit::unfinished)?
            .map_err(Exit::from)
    };
    let result = tokio::try_join!(following, working).and_then(|(followed, _)| followed);
    progress.hide();
    if result.is_err() {
        progress.refresh(&mut client).await;
        return progress.conclude(result);
    }
    let printed = signals
        .interruptible(async { results::print(client.results(&label, args.rows.request()?).await?).await })
        .await;
    if read.campaign.sweeps().iter().any(|sweep| sweep.tuning().is_some()) {
        signals.interruptible(warn_of_edges(&mut client, &label)).await?;
    }
    if args.listen.is_some() {
        tokio::time::sleep(LINGER).await;
    }
    progress.conclude(printed)
}

async fn warn_of_edges(client: &mut Client, name: &str) -> Result {
    if let count @ 1.. = client.findings(name).await?.tuned_at_edge() {
        notice(&format!(
            "warning: in {}, the best candidate is the first or last, so a better one may lie beyond it; \
             see the column `tuned`",
            counted(count, "cell")
        ));
    }
    Ok(())
}

/// A `version` keeps outcomes through an edit, which the user should not forget.
async fn tell_of_other_files(campaign: &Campaign, label: &str, store: &StoreArgs) -> Result {
    if campaign.sweeps().iter().flat_map(Sweep::commands).all(|command| command.version.is_none()) {
        return Ok(());
    }
    let store = open_store(&store.location()?).await?;
    let count = count_from_other_files(&store, label).await;
    store.close().await;
    if let count @ 1.. = count? {
        let outcomes = counted(count, "reused outcome");
        notice(&format!(
            "{outcomes} came from other files with the same `version`; change it to compute them again"
        ));
    }
    Ok(())
}
