//! What users can do to campaigns. Each change goes to the store first and to the scheduler second.

use std::sync::Arc;

use latentsweep_common::{Campaign, NUMERICS, Source};
use latentsweep_store::{CampaignState, StoredCampaign};
use tokio::task::spawn_blocking;

use crate::{
    CampaignStatus, Coordinator, Error, GridChange, Result, Status,
    queries::{campaigns, datasets},
    scheduler::{Grid, Scheduler},
};

#[derive(Clone, Debug, Default)]
pub struct Submission {
    pub source: Source,
    /// Compute again the outcomes of older numerics.
    pub recompute: bool,
    /// Add the campaign in this state if its name is free, and otherwise change nothing.
    pub only_if_new: Option<CampaignState>,
}

#[derive(Clone, Debug)]
pub struct Submitted {
    pub campaign: CampaignStatus,
    /// `None` if the name was free.
    pub change: Option<GridChange>,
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
        let Submission { mut source, recompute, only_if_new } = submission;
        drop(self.scheduler().await?);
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
            state: only_if_new.unwrap_or(CampaignState::Active),
            min_numerics: if recompute { NUMERICS } else { 0 },
            name: name.clone(),
        };
        // Resuming a large campaign should not expand it a second time.
        let is_unchanged =
            |old: &StoredCampaign| old.source == stored.source && old.min_numerics == stored.min_numerics;
        let mut scheduler = self.scheduler().await?;
        let grid = if scheduler.demand(&name).is_some_and(|old| is_unchanged(&old.stored)) {
            None
        } else {
            drop(scheduler);
            let shard = self.config.shard;
            let grid = spawn_blocking(move || Grid::expand(campaign).within(shard)).await?;
            scheduler = self.scheduler().await?;
            Some(grid)
        };

        for &id in stored.source.datasets.values() {
            self.store().dataset(id).await?.ok_or_else(|| datasets::absent(id))?;
        }
        let old = scheduler.demand(&name);
        if old.is_some() && only_if_new.is_some() {
            return Ok(Submitted {
                campaign: status_of(&scheduler, &name)?,
                change: Some(GridChange::default()),
            });
        }
        if old.is_some_and(|old| old.stored.state == CampaignState::Paused) {
            stored.state = CampaignState::Paused;
        }
        let mut change = old.map(|_| GridChange::default());
        // The scheduler stays locked through the lookup, so that no outcome can slip in between.
        match grid {
            Some(grid) => {
                let demand = campaigns::demand(self.store(), stored, grid).await?;
                change = old.map(|old| demand.change_from(old));
                self.writer.put_campaign(&demand.stored).await?;
                scheduler.install(demand);
            }
            None => {
                self.writer.put_campaign(&stored).await?;
                scheduler.amend(stored);
            }
        }
        let campaign = status_of(&scheduler, &name)?;
        tracing::info!(
            campaign = name,
            trials = campaign.total,
            done = campaign.done,
            "a campaign was submitted"
        );
        Ok(Submitted { campaign, change })
    }

    /// Returns the status after the action, or for a deletion before it.
    pub(crate) async fn control(&self, name: &str, action: Action) -> Result<CampaignStatus> {
        self.must_serve(Some(name))?;
        let mut scheduler = self.scheduler().await?;
        let demand =
            scheduler.demand(name).ok_or_else(|| Error::unknown("campaign", name, scheduler.names()))?;
        let state = match action {
            Action::Pause | Action::Resume if demand.stored.state == CampaignState::Cancelled => {
                return Err(Error::Refused(format!(
                    "campaign {name:?} is cancelled; submit it again to revive it"
                )));
            }
            Action::Pause => CampaignState::Paused,
            Action::Resume => CampaignState::Active,
            Action::Cancel => CampaignState::Cancelled,
            Action::Retry => {
                let failed: Vec<_> =
                    scheduler.failed().filter(|&key| demand.grid.find(key).is_some()).collect();
                self.writer.delete_failures(&failed).await?;
                failed.into_iter().for_each(|key| scheduler.forgive(key));
                return status_of(&scheduler, name);
            }
            Action::Delete => {
                let status = status_of(&scheduler, name)?;
                self.writer.delete_campaign(name).await?;
                scheduler.remove(name);
                return Ok(status);
            }
        };
        let stored = StoredCampaign { state, ..demand.stored.clone() };
        self.writer.put_campaign(&stored).await?;
        scheduler.amend(stored);
        status_of(&scheduler, name)
    }

    pub(crate) async fn status(&self, name: Option<&str>, counts_only: bool) -> Result<Status> {
        name.map_or(Ok(()), |name| self.must_serve(Some(name)))?;
        let scheduler = self.scheduler().await?;
        name.map(|name| status_of(&scheduler, name)).transpose()?;
        Ok(scheduler.status(name, counts_only))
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

fn status_of(scheduler: &Scheduler, name: &str) -> Result<CampaignStatus> {
    scheduler.campaign_status(name).ok_or_else(|| Error::unknown("campaign", name, scheduler.names()))
}
