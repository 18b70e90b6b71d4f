//! What users can do to campaigns. Each change goes to the store first and to the scheduler second.

use std::sync::{Arc, atomic::Ordering};

use latentsweep_common::{Campaign, CampaignState, Key, NUMERICS, Source, StoredCampaign};
use latentsweep_store::{Entry, Place};
use tokio::task::{block_in_place, spawn_blocking};

use super::{loading::drop_aside, redo::Redo};
use crate::{
    CampaignStatus, Coordinator, Error, GridChange, Result, Status,
    queries::{campaigns, datasets},
    scheduler::{Demand, Retired, Scheduler},
};

/// Other campaigns may have computed trials of a cancelled one. `status NAME` counts one of up to this size again.
const RECOUNTED_TRIALS: u64 = 100_000;

#[derive(Clone, Debug, Default)]
pub struct Submission {
    pub source: Source,
    /// Compute again the outcomes of older numerics.
    pub recompute: bool,
    pub redo: Redo,
    /// Take the place of the submission of this number, which lacked files that its program needs.
    pub amends: Option<u64>,
    pub restoration: Option<Restoration>,
}

/// What a submission had in the store that it comes from.
#[derive(Clone, Copy, Debug)]
pub struct Restoration {
    pub place: Place,
    pub state: CampaignState,
}

#[derive(Clone, Debug)]
pub struct Submitted {
    pub campaign: CampaignStatus,
    /// `None` if the name was free, or held a campaign that could not be read.
    pub change: Option<GridChange>,
    /// Its place in the campaign's history, or 0 if a restoration's place was taken.
    pub number: u64,
}

impl Submitted {
    /// `NAME@N`, which goes on naming this grid whatever is submitted later.
    pub fn label(&self) -> String {
        format!("{}@{}", self.campaign.name, self.number)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Pause,
    Resume,
    Cancel,
    Retry,
    Delete,
}

impl Coordinator {
    pub(crate) async fn submit(&self, submission: Submission) -> Result<Submitted> {
        let Submission { mut source, recompute, redo, amends, restoration } = submission;
        drop(self.scheduler().await?);
        let place = restoration.map(|restoration| restoration.place);
        if let Some(submitted) = self.restore_earlier(&source, place).await? {
            return Ok(submitted);
        }
        source.datasets = self.store().catalog().await?.into_iter().chain(source.datasets).collect();
        let (parsed, source) = spawn_blocking(move || (Campaign::parse(&source), source)).await?;
        let campaign = Arc::new(parsed.map_err(|error| Error::Invalid(error.to_string()))?);
        let name = campaign.name().to_owned();
        self.must_serve(Some(&name))?;
        self.config.shard.map_or(Ok(()), |shard| shard.check(&campaign)).map_err(Error::Invalid)?;
        let mut stored = StoredCampaign {
            source: Source {
                default_name: Some(name.clone()),
                datasets: campaign.datasets().clone(),
                ..source
            },
            state: restoration.map_or(CampaignState::Active, |restoration| restoration.state),
            min_numerics: if recompute { NUMERICS } else { 0 },
            name: name.clone(),
        };
        let _turn = self.turns.take(&name).await;
        let old = match self.find(&name).await {
            Err(Error::NotFound(_)) => None,
            Err(Error::Invalid(_)) if restoration.is_none() => None,
            old => Some(old?),
        };
        if let Some(place) = place
            && self.store().submission_numbers(&name).await?.iter().any(|&taken| taken >= place.number)
        {
            return Ok(Submitted { campaign: self.status_of(&name).await?, change: None, number: 0 });
        }
        if old.as_ref().is_some_and(|old| old.state == CampaignState::Paused) {
            stored.state = CampaignState::Paused;
        }
        self.drop_outcomes(&campaign, &redo).await?;
        let entry = place.map(Entry::Restored).or(amends.map(Entry::Amending)).unwrap_or(Entry::Next);
        let (change, number) = self.replace(old, stored, campaign, entry).await?;
        let campaign = self.status_of(&name).await?;
        tracing::info!(
            campaign = name,
            number,
            trials = campaign.total,
            done = campaign.done,
            "a campaign was submitted"
        );
        Ok(Submitted { campaign, change, number })
    }

    /// Adds a restored submission to its history alone, if that has a later one. It need not parse any more.
    async fn restore_earlier(&self, source: &Source, place: Option<Place>) -> Result<Option<Submitted>> {
        let Some((place, name)) = place.zip(source.default_name.as_deref()) else { return Ok(None) };
        self.must_serve(Some(name))?;
        let _turn = self.turns.take(name).await;
        let taken = self.store().submission_numbers(name).await?;
        if taken.iter().all(|&taken| taken <= place.number) {
            return Ok(None);
        }
        let number = if taken.contains(&place.number) { 0 } else { place.number };
        if number > 0 {
            let _loading = self.loads.read().await;
            self.writer.add_to_history(name, place, source).await?;
            self.submissions.fetch_add(1, Ordering::SeqCst);
            tracing::info!(campaign = name, number, "an earlier submission was restored");
        }
        let state = self.find(name).await?.state;
        Ok(Some(Submitted { campaign: CampaignStatus::empty(name, state), change: None, number }))
    }

    /// The scheduler stays unlocked through all that is slow, so that workers and `status` are answered meanwhile.
    async fn replace(
        &self,
        old: Option<StoredCampaign>,
        stored: StoredCampaign,
        campaign: Arc<Campaign>,
        entry: Entry,
    ) -> Result<(Option<GridChange>, u64)> {
        let _loading = self.loads.read().await;
        for &id in stored.source.datasets.values() {
            self.store().dataset(id).await?.ok_or_else(|| datasets::absent(id))?;
        }
        let is_unchanged = old
            .as_ref()
            .is_some_and(|old| old.source == stored.source && old.min_numerics == stored.min_numerics);
        let replaced = old.as_ref().map(|old| old.source.clone());
        // A retired campaign is counted again, which finds any outcome of its own that has been damaged since.
        if is_unchanged && self.scheduler().await?.demand(&stored.name).is_some() {
            let number = self.writer.submit_campaign(&stored, replaced.as_ref(), entry).await?;
            self.tell_scheduler(stored).await?;
            return Ok((Some(GridChange::default()), number));
        }
        let loaded = self.load(stored, campaign).await?;
        let change = match old {
            None => None,
            Some(_) if is_unchanged => Some(GridChange::default()),
            Some(old) => self.change_from(old, &loaded.demand).await?,
        };
        let number = self.writer.submit_campaign(&loaded.demand.stored, replaced.as_ref(), entry).await?;
        self.submissions.fetch_add(1, Ordering::SeqCst);
        self.install(loaded).await?;
        Ok((change, number))
    }

    /// `None` if the old campaign no longer parses.
    async fn change_from(&self, old: StoredCampaign, new: &Demand) -> Result<Option<GridChange>> {
        if let Some(old) = self.scheduler().await?.demand(&old.name) {
            return Ok(Some(block_in_place(|| new.change_from(old))));
        }
        match campaigns::expand(self.store(), old, self.config.shard).await {
            Ok(old) => Ok(Some(block_in_place(move || new.change_from(&old)))),
            Err(Error::Invalid(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Returns the status after the action, or for a deletion before it.
    pub(crate) async fn control(&self, name: &str, action: Action) -> Result<CampaignStatus> {
        let status = self.act(name, action).await?;
        tracing::info!(
            campaign = name,
            action = format!("{action:?}").to_lowercase(),
            "a campaign was changed"
        );
        Ok(status)
    }

    async fn act(&self, name: &str, action: Action) -> Result<CampaignStatus> {
        self.must_serve(Some(name))?;
        let _turn = self.turns.take(name).await;
        let stored = match self.find(name).await {
            Err(Error::Invalid(_)) if action == Action::Delete => {
                return self.delete(CampaignStatus::empty(name, CampaignState::Cancelled)).await;
            }
            stored => stored?,
        };
        match action {
            Action::Pause | Action::Resume if stored.state == CampaignState::Cancelled => {
                return Err(Error::Refused(format!(
                    "campaign {name:?} is cancelled; submit it again to revive it"
                )));
            }
            Action::Pause => self.amend(StoredCampaign { state: CampaignState::Paused, ..stored }).await?,
            Action::Resume => self.amend(StoredCampaign { state: CampaignState::Active, ..stored }).await?,
            Action::Cancel => {
                self.amend(StoredCampaign { state: CampaignState::Cancelled, ..stored }).await?
            }
            Action::Retry => {
                let has_paused_itself = self.status_of(name).await?.has_stopped_early();
                self.retry(name).await?;
                if has_paused_itself {
                    self.amend(StoredCampaign { state: CampaignState::Active, ..stored }).await?;
                }
            }
            Action::Delete => return self.delete(self.status_of(name).await?).await,
        }
        self.status_of(name).await
    }

    async fn amend(&self, stored: StoredCampaign) -> Result<()> {
        self.writer.put_campaign(&stored).await?;
        self.tell_scheduler(stored).await
    }

    async fn tell_scheduler(&self, stored: StoredCampaign) -> Result<()> {
        let mut scheduler = self.scheduler().await?;
        scheduler.amend(stored.clone());
        // Putting a campaign clears its summary.
        if let Some(summary) = scheduler.retired(&stored.name).map(Retired::summary) {
            drop(scheduler);
            self.writer.put_summaries(&[(stored, summary)]).await?;
        }
        Ok(())
    }

    async fn retry(&self, name: &str) -> Result<()> {
        if self.scheduler().await?.retired(name).is_some_and(|retired| !retired.failures().is_empty()) {
            self.revive(name).await?;
        }
        let mut scheduler = self.scheduler().await?;
        let Some(demand) = scheduler.demand(name) else { return Ok(()) };
        let failed: Vec<_> = scheduler.failed().filter(|&key| demand.grid.find(key).is_some()).collect();
        self.writer.delete_failures(&failed).await?;
        failed.into_iter().for_each(|key| scheduler.forgive(key));
        Ok(())
    }

    /// Takes in trials that failed elsewhere, unless a worker is trying them again here.
    pub(crate) async fn import_failures(&self, mut failures: Vec<(Key, String)>) -> Result<()> {
        let mut scheduler = self.scheduler().await?;
        failures.retain(|&(key, _)| !scheduler.is_leased(key));
        self.writer.add_failures(&failures).await?;
        tracing::info!(failures = failures.len(), "failures were imported");
        scheduler.add_stored_failures(failures);
        Ok(())
    }

    async fn delete(&self, status: CampaignStatus) -> Result<CampaignStatus> {
        self.writer.delete_campaign(&status.name).await?;
        drop_aside(self.scheduler().await?.remove(&status.name));
        Ok(status)
    }

    pub(crate) async fn status(&self, name: Option<&str>, counts_only: bool) -> Result<Status> {
        if let Some(name) = name {
            self.must_serve(Some(name))?;
            let status = match self.status_of(name).await {
                // Only the store knows the earlier submissions.
                Err(Error::NotFound(_)) if name.contains('@') => {
                    return campaigns::read_status(self.store(), Some(name)).await;
                }
                status => status?,
            };
            let may_be_stale = !counts_only && status.done < status.total && status.total <= RECOUNTED_TRIALS;
            if may_be_stale
                && self.scheduler().await?.retired(name).is_some()
                && let Some(_turn) = self.turns.try_take(name)
            {
                self.revive(name).await?;
            }
        }
        let scheduler = self.scheduler().await?;
        name.map(|name| status_of(&scheduler, name)).transpose()?;
        Ok(scheduler.status(name, counts_only))
    }

    async fn status_of(&self, name: &str) -> Result<CampaignStatus> {
        status_of(&*self.scheduler().await?, name)
    }

    /// Makes sure that the scheduler knows a stored campaign. One that cannot be read is [`Error::Invalid`].
    async fn find(&self, name: &str) -> Result<StoredCampaign> {
        if self.scheduler().await?.stored(name).is_none() {
            self.revive(name).await?;
        }
        let scheduler = self.scheduler().await?;
        scheduler.stored(name).cloned().ok_or_else(|| absent(&scheduler, name))
    }

    /// Refuses a campaign that this coordinator has not loaded. `None` asks for all of them.
    pub(crate) fn must_serve(&self, name: Option<&str>) -> Result<()> {
        match &self.config.only {
            Some(only) if name != Some(only) => Err(Error::Refused(format!(
                "this coordinator belongs to `run` and serves only {only:?}; `latentsweep coordinator` serves any"
            ))),
            _ => Ok(()),
        }
    }
}

pub(crate) fn status_of(scheduler: &Scheduler, name: &str) -> Result<CampaignStatus> {
    scheduler.campaign_status(name).ok_or_else(|| absent(scheduler, name))
}

fn absent(scheduler: &Scheduler, name: &str) -> Error {
    match scheduler.why_unreadable(name) {
        Some(reason) => Error::Invalid(reason.clone()),
        None => Error::unknown("campaign", name, scheduler.names()),
    }
}
