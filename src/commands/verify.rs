//! `verify`: reads a whole store, and names whatever in it is damaged.

use std::time::Duration;

use latentsweep_common::{Campaign, Key, counted, printable};
use latentsweep_coordinator::{Error, describe_stored};
use latentsweep_proto::Checksum;
use latentsweep_store::{Location, Store, StoreError, Upload, Writer};

use crate::{
    console::{self, notice},
    exit::{Exit, Result},
    options::{StoreArgs, open_store, refuse_network_store},
};

type Checked<T> = std::result::Result<T, StoreError>;

/// Outcomes to read at a time, each with its curve.
const PAGE: u16 = 500;

/// How long PostgreSQL keeps the store locked for a repair that has gone silent.
const SILENCE: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Drop damaged outcomes and checkpoints, so that their trials are computed again
    #[arg(long)]
    repair: bool,
    #[command(flatten)]
    store: StoreArgs,
}

#[derive(Default)]
struct Survey {
    /// How many there are of each kind, such as "8 outcomes".
    counts: Vec<String>,
    damaged_outcomes: Vec<Key>,
    damaged_checkpoints: Vec<Key>,
    /// A line for each other thing that is damaged or missing, which only its owner can supply again.
    beyond_repair: Vec<String>,
}

pub(crate) async fn execute(args: Args) -> Result {
    let location = args.store.location()?;
    let failed = |error| Exit::from(Error::from_store(&location, error));
    let store = open_store(&location).await?;
    let survey = Survey::of(&store).await;
    store.close().await;
    let Survey { counts, damaged_outcomes, damaged_checkpoints, beyond_repair } = survey.map_err(failed)?;

    notice(&format!("checked {}", counts.join(", ")));
    if !store.has_checksums() {
        notice("note: this store has format 1, whose outcomes and campaigns have no checksums to check");
    }
    let keyed = [("outcome", &damaged_outcomes), ("checkpoint", &damaged_checkpoints)];
    let lines =
        keyed.iter().flat_map(|(kind, keys)| keys.iter().map(move |key| format!("{kind} {key} is damaged")));
    // The status must still tell of damage when `head` has closed the output.
    console::print_table(lines.chain(beyond_repair.iter().cloned())).ok();

    let mut droppable = damaged_outcomes.len() + damaged_checkpoints.len();
    if args.repair && droppable > 0 {
        refuse_network_store(&location)?;
        match repair(&location, &damaged_outcomes, &damaged_checkpoints).await {
            Err(StoreError::Locked) => {
                return Err(Exit::Unfinished(format!("{location}: stop its coordinator before a repair")));
            }
            repaired => repaired.map_err(failed)?,
        }
        notice(&format!(
            "dropped {} and {}; running their campaigns computes them again",
            counted(damaged_outcomes.len() as u64, "outcome"),
            counted(damaged_checkpoints.len() as u64, "checkpoint"),
        ));
        droppable = 0;
    }
    match (droppable, beyond_repair.len()) {
        (0, 0) => {
            notice(&format!("{location} is sound"));
            Ok(())
        }
        (0, _) => Err(Exit::Unfinished(format!("{location} is damaged"))),
        _ => Err(Exit::Unfinished(format!(
            "{location} is damaged; `verify --repair` drops damaged outcomes and checkpoints"
        ))),
    }
}

impl Survey {
    async fn of(store: &Store) -> Checked<Self> {
        store.check_thoroughly().await?;
        let mut survey = Self::default();
        survey.campaigns(store).await?;
        survey.outcomes(store).await?;
        survey.checkpoints(store).await?;
        survey.datasets(store).await?;
        Ok(survey)
    }

    async fn campaigns(&mut self, store: &Store) -> Checked<()> {
        let campaigns = store.campaigns().await?;
        self.counts.push(counted(campaigns.len() as u64, "campaign"));
        for listed in campaigns {
            match listed.campaign.map(|stored| Campaign::parse(&stored.source)) {
                Ok(Ok(_)) => {}
                Ok(Err(_)) => self.beyond_repair.push(format!(
                    "campaign \"{}\" no longer parses; submit it again or delete it",
                    printable(&listed.name)
                )),
                Err(damage) => self.beyond_repair.push(damage.to_string()),
            }
            let history = match store.submissions(Some(&listed.name)).await {
                Err(StoreError::DamagedCampaign(_)) => continue,
                history => history?,
            };
            self.beyond_repair.extend(history.iter().filter(|past| past.source.is_none()).map(|past| {
                format!(
                    "submission {:?} is damaged; `gc --before` drops it once its campaign has a later one",
                    past.label()
                )
            }));
            for past in &history {
                for &id in past.source.iter().flat_map(|source| source.datasets.values()) {
                    if store.dataset(id).await?.is_none() {
                        self.beyond_repair.push(format!(
                            "submission {:?} has lost its {}; `merge` a backup, or drop it with `gc --before`",
                            past.label(),
                            describe_stored(id)
                        ));
                    }
                }
            }
        }
        Ok(())
    }

    async fn outcomes(&mut self, store: &Store) -> Checked<()> {
        let (mut keys, mut count) = (store.keys_after(None, PAGE).await?, 0);
        while let Some(&last) = keys.last() {
            count += keys.len() as u64;
            let records = store.sift_records(&keys).await?;
            self.damaged_outcomes.extend(records.damaged);
            for record in records.sound {
                for id in record.attachments.stored_files() {
                    if store.dataset(id).await?.is_none() {
                        self.beyond_repair.push(format!(
                            "the trial {} has lost the files that it kept; `merge` a backup, or `run --force`",
                            printable(&record.trial.label())
                        ));
                        break;
                    }
                }
            }
            keys = store.keys_after(Some(last), PAGE).await?;
        }
        self.counts.push(counted(count, "outcome"));
        Ok(())
    }

    /// A running coordinator may replace a checkpoint while it is read, which is no damage.
    async fn checkpoints(&mut self, store: &Store) -> Checked<()> {
        let keys = store.checkpoint_keys().await?;
        self.counts.push(counted(keys.len() as u64, "checkpoint"));
        for key in keys {
            if let Some(checkpoint) = store.checkpoint(key).await?
                && digest(store, checkpoint.upload, Checksum::of_checkpoint(key)).await? != checkpoint.sha256
                && store.checkpoint(key).await? == Some(checkpoint)
            {
                self.damaged_checkpoints.push(key);
            }
        }
        Ok(())
    }

    async fn datasets(&mut self, store: &Store) -> Checked<()> {
        let (ids, catalog) = (store.dataset_ids().await?, store.catalog().await?);
        let files = ids.iter().filter(|id| id.is_archive()).count();
        self.counts.push(counted(ids.len() - files, "dataset"));
        self.counts.extend((files > 0).then(|| format!("{} of stored files", counted(files, "set"))));
        for id in ids {
            if let Some(upload) = store.dataset(id).await?
                && digest(store, upload, Checksum::of_dataset()).await? != id.sha256
                && store.dataset(id).await? == Some(upload)
            {
                let what = match catalog.iter().find(|(_, named)| **named == id) {
                    Some((name, _)) => format!("dataset {name:?}"),
                    None => format!("the {}", describe_stored(id)),
                };
                let cure = if id.is_archive() { "run its campaign from its file" } else { "import it" };
                self.beyond_repair.push(format!("{what} is damaged; {cure} again"));
            }
        }
        Ok(())
    }
}

async fn digest(store: &Store, upload: Upload, mut checksum: Checksum) -> Checked<Vec<u8>> {
    for part in 0.. {
        let Some(data) = store.chunk(upload, part).await? else { break };
        checksum.update(&data);
    }
    Ok(checksum.finish())
}

async fn repair(location: &Location, outcomes: &[Key], checkpoints: &[Key]) -> Checked<()> {
    let writer = Writer::new(location).await?;
    let dropped = async {
        writer.claim(SILENCE).await?;
        writer.drop_damaged(outcomes).await?;
        writer.delete_checkpoints(checkpoints).await
    }
    .await;
    writer.close().await;
    dropped
}
