//! `run`: a coordinator and a worker in one process, joined by the same gRPC as a cluster.

use std::{sync::Arc, time::Duration};

use latentsweep_command::Strays;
use latentsweep_common::{Campaign, Command, Sweep, counted};
use latentsweep_coordinator::{Action, Client, Config, Redo, Shard, Submission, count_from_other_files};
use latentsweep_proto::Connector;
use latentsweep_store::Hold;
use latentsweep_worker::{Commands, Worker};
use tokio::sync::mpsc;

use super::results;
use crate::{
    console::notice,
    embedded::Embedded,
    exit::{Exit, Result},
    options::{
        CampaignArgs, ListenArgs, PolicyArgs, ReadCampaign, RowArgs, StoreArgs, Target, TrainingArgs,
        open_store, time_limit,
    },
    probe::{RedoArgs, first_trials},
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
    #[command(flatten)]
    redo: RedoArgs,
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
    // A mistake in these flags must show before the training.
    args.rows.request()?;
    let signals = Signals::listen()?;
    let mut training = args.training.config()?;
    if let Some(limit) = args.max_time {
        // One drain's time to save the trials, and as much again to close the store.
        training.drain = training.drain.min(limit / 4);
        signals.stop_after(limit - 2 * training.drain);
    }
    let target = Target::Store(args.store.location()?);
    let mut read = args.campaign.read(Some("adhoc"), &target).await?;
    read.check_trust(args.allow_commands)?;
    args.shard.map_or(Ok(()), |shard| shard.check(&read.campaign)).map_err(Exit::BadInput)?;
    let redo = signals.interruptible(args.redo.prepare(&mut read, &target)).await?;
    let mut local = LocalWorker::new(&training, &read)?;
    let listener = match &args.listen {
        Some(address) => Some(args.access.bind(address).await?),
        None => None,
    };
    // Another run would end with rows missing if outcomes that it had counted were dropped.
    let hold = if redo == Redo::None { Hold::Shared } else { Hold::Sole };
    let config = Config {
        only: Some(read.campaign.name().to_owned()),
        shard: args.shard,
        expects_workers: listener.is_some(),
        ..args.policy.config(args.store.location()?, hold)
    };
    let embedded = signals.interruptible(Embedded::start(config)).await?;
    listener.iter().flat_map(|(_, directions)| directions).for_each(|line| notice(line));
    let server = listener.map(|(listener, _)| listener.serve(&embedded.coordinator)).transpose();
    let _server = server.map_err(Exit::unfinished)?;
    let connector = embedded.connector.clone();
    let rounds = async {
        let mut amends = None;
        loop {
            let (source, recompute) = (read.source.clone(), args.redo.recompute);
            let submission =
                Submission { source, recompute, redo: redo.clone(), amends, ..Submission::default() };
            let Some(strayed) = run(&args, &read, submission, local, connector.clone(), &signals).await?
            else {
                // Its trials have been watched now, and have shown nothing new.
                let commands =
                    first_trials(&read).into_keys().filter(|command| read.files.is_unknown(command));
                return read.learn(&commands.map(|command| (command, Strays::default())).collect::<Vec<_>>());
            };
            read.learn(&strayed.lessons)?;
            (amends, local) = (Some(strayed.number), LocalWorker::new(&training, &read)?);
        }
    };
    embedded.serve_during(rounds).await
}

/// The worker of this process, and what its trials touch outside their keys.
struct LocalWorker(Worker, mpsc::UnboundedReceiver<(Arc<Command>, Strays)>);

/// A submission that lacked some of its programs' code or data, and is to be amended.
struct Strayed {
    number: u64,
    lessons: Vec<(Arc<Command>, Strays)>,
}

impl LocalWorker {
    fn new(training: &latentsweep_worker::Config, read: &ReadCampaign) -> Result<Self> {
        let (mut training, (sender, strays)) = (training.clone(), mpsc::unbounded_channel());
        if read.campaign.has_commands() {
            let commands = read.campaign.sweeps().iter().flat_map(Sweep::commands).collect();
            training.commands =
                Commands::Only { commands, strays: read.stored_as.is_none().then_some(sender) };
        }
        Ok(Self(Worker::new(training)?, strays))
    }
}

async fn run(
    args: &Args,
    read: &ReadCampaign,
    submission: Submission,
    LocalWorker(worker, mut strays): LocalWorker,
    connector: Connector,
    signals: &Signals,
) -> Result<Option<Strayed>> {
    let mut client = Client::new(connector.clone());
    signals.interruptible(read.files.upload(&mut client)).await?;
    let submitted = signals.interruptible(async { Ok(client.submit(submission).await?) }).await?;
    if let Some(shard) = args.shard {
        notice(&format!("counting only shard {shard}; the other trials stay pending until a `merge`"));
    }
    announce(&submitted);
    // Another `run` on this store may submit under the same name at any time.
    let (name, label) = (submitted.campaign.name.clone(), submitted.label());
    signals.interruptible(tell_of_other_files(&read.campaign, &label, &args.store)).await?;
    let (number, mut status) = (submitted.number, submitted.campaign);
    if status.failed > 0 {
        status = client.control(&name, Action::Retry).await?;
    }
    if !status.is_active() {
        status = client.control(&name, Action::Resume).await?;
    }

    let mut progress = Progress::new(status);
    let mut lessons = Vec::new();
    let stop_worker = signals.stop.child_token();
    let following = async {
        let _stop_at_the_end = stop_worker.drop_guard_ref();
        tokio::select! {
            followed = signals.interruptible(progress.follow(&mut client, args.listen.is_some())) => Ok(followed),
            Some(lesson) = strays.recv() => {
                lessons.push(lesson);
                Ok(Ok(()))
            }
        }
    };
    let working = tokio::spawn(worker.run(connector, stop_worker.clone()));
    let working = async { Ok(working.await.map_err(Exit::unfinished)??) };
    let result = tokio::try_join!(following, working).and_then(|(followed, _)| followed);
    progress.hide();
    if result.is_err() {
        progress.refresh(&mut client).await;
        return progress.conclude(result).map(|()| None);
    }
    if !lessons.is_empty() {
        lessons.extend(std::iter::from_fn(|| strays.try_recv().ok()));
        return Ok(Some(Strayed { number, lessons }));
    }
    let print = async { results::print(client.results(&label, args.rows.request()?).await?).await };
    let printed = signals.interruptible(print).await;
    if read.campaign.sweeps().iter().any(|sweep| sweep.tuning().is_some()) {
        signals.interruptible(warn_of_edges(&mut client, &label)).await?;
    }
    if args.listen.is_some() {
        tokio::time::sleep(LINGER).await;
    }
    progress.conclude(printed).map(|()| None)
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
