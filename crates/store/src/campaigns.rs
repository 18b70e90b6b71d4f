//! Campaigns, kept as they were submitted.

use std::collections::BTreeMap;

use latentsweep_common::Source;
use sqlx::{Row, any::AnyRow};

use crate::{
    Result, Store, StoreError, Writer,
    datasets::parse_id,
    sql::{storable, unsigned},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CampaignState {
    Active,
    Paused,
    Cancelled,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StoredCampaign {
    pub name: String,
    pub source: Source,
    pub state: CampaignState,
    /// Outcomes of older numerics do not count for this campaign.
    pub min_numerics: u32,
}

impl CampaignState {
    pub fn name(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Paused => "paused",
            Self::Cancelled => "cancelled",
        }
    }
}

impl Store {
    pub async fn campaign_names(&self) -> Result<Vec<String>> {
        let query = sqlx::query_scalar("SELECT name FROM campaigns");
        let mut names: Vec<String> =
            self.read(async |connection| Ok(query.fetch_all(connection).await?)).await?;
        // Here, since the order of text in SQL depends on the database's locale.
        names.sort();
        Ok(names)
    }

    pub async fn campaign(&self, name: &str) -> Result<Option<StoredCampaign>> {
        let select = "SELECT name, file_name, text, overrides, state, min_numerics, datasets
            FROM campaigns WHERE name = $1";
        let query = sqlx::query(select).bind(storable(name));
        let row = self.read(async |connection| Ok(query.fetch_optional(connection).await?)).await?;
        row.as_ref().map(campaign_of).transpose()
    }
}

impl Writer {
    pub async fn put_campaign(&self, campaign: &StoredCampaign) -> Result<()> {
        let upsert = "INSERT INTO campaigns (name, file_name, text, overrides, state, min_numerics, datasets)
            VALUES ($1, $2, $3, $4, $5, $6, $7)
            ON CONFLICT (name) DO UPDATE SET
            file_name = $2, text = $3, overrides = $4, state = $5, min_numerics = $6, datasets = $7";
        let datasets = campaign.source.datasets.iter().map(|(name, id)| (name.clone(), id.to_string()));
        let query = sqlx::query(upsert)
            .bind(storable(&campaign.name))
            .bind(storable(&campaign.source.file_name))
            .bind(storable(&campaign.source.text))
            .bind(serde_json::Value::from(campaign.source.overrides.clone()).to_string())
            .bind(campaign.state.name())
            .bind(i64::from(campaign.min_numerics))
            .bind(serde_json::Value::from_iter(datasets).to_string());
        self.execute(query).await
    }

    pub async fn delete_campaign(&self, name: &str) -> Result<()> {
        self.execute(sqlx::query("DELETE FROM campaigns WHERE name = $1").bind(storable(name))).await
    }
}

fn campaign_of(row: &AnyRow) -> Result<StoredCampaign> {
    let name: String = row.try_get(0)?;
    let damaged = || StoreError::Damaged(format!("campaign {name:?} cannot be read"));
    let datasets: BTreeMap<String, String> = serde_json::from_str(row.try_get(6)?).map_err(|_| damaged())?;
    let source = Source {
        datasets: datasets.into_iter().map(|(name, id)| Ok((name, parse_id(&id)?))).collect::<Result<_>>()?,
        file_name: row.try_get(1)?,
        default_name: Some(name.clone()),
        text: row.try_get(2)?,
        overrides: serde_json::from_str(row.try_get(3)?).map_err(|_| damaged())?,
    };
    let stored_state: &str = row.try_get(4)?;
    let states = [CampaignState::Active, CampaignState::Paused, CampaignState::Cancelled];
    let state = states.into_iter().find(|state| state.name() == stored_state).ok_or_else(damaged)?;
    Ok(StoredCampaign { name, source, state, min_numerics: unsigned(row, 5)? })
}
