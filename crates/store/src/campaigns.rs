//! Campaigns, kept as they were submitted.

use latentsweep_common::{CampaignState, Catalog, Source, StoredCampaign};
use serde_json::Value;
use sqlx::{AssertSqlSafe, Row, any::AnyRow};

use crate::{
    Hold, Result, Store, StoreError, Writer,
    connection::Connection,
    damage::checksum,
    sql::{Dialect, storable, text_of},
};

const TEXT_COLUMNS: [&str; 6] = ["name", "file_name", "text", "overrides", "datasets", "state"];
/// The column that follows those and `min_numerics`.
const CHECKSUM: usize = TEXT_COLUMNS.len() + 1;

/// One entry in the list of all campaigns.
#[derive(Debug)]
pub struct ListedCampaign {
    pub name: String,
    /// The only error is [`StoreError::DamagedCampaign`].
    pub campaign: Result<StoredCampaign>,
    /// What [`Writer::put_summaries`] kept, unless it may no longer hold.
    pub summary: Option<String>,
}

impl Store {
    pub async fn campaign_names(&self) -> Result<Vec<String>> {
        let query = sqlx::query_scalar("SELECT name FROM campaigns");
        let mut names: Vec<String> =
            self.read(async |connection| Ok(query.fetch_all(connection).await?)).await?;
        // The order of text in SQL would depend on the database's locale.
        names.sort();
        Ok(names)
    }

    /// All campaigns, in the order of their names.
    pub async fn campaigns(&self) -> Result<Vec<ListedCampaign>> {
        let query = sqlx::query(AssertSqlSafe(self.select_campaigns()));
        let rows = self.read(async |connection| Ok(query.fetch_all(connection).await?)).await?;
        let mut campaigns: Vec<_> = rows.iter().map(|row| self.listed(row)).collect();
        campaigns.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(campaigns)
    }

    /// A damaged campaign is [`StoreError::DamagedCampaign`], and can still be replaced or deleted.
    pub async fn campaign(&self, name: &str) -> Result<Option<StoredCampaign>> {
        let select = format!("{} WHERE name = $1", self.select_campaigns());
        let query = sqlx::query(AssertSqlSafe(select)).bind(storable(name));
        let row = self.read(async |connection| Ok(query.fetch_optional(connection).await?)).await?;
        row.map(|row| self.listed(&row).campaign).transpose()
    }

    fn select_campaigns(&self) -> String {
        let dialect = self.location().dialect();
        let columns = CampaignRow::columns(dialect);
        if self.has_checksums() {
            format!(
                "SELECT {columns}, checksum, summary_checksum, {} FROM campaigns",
                dialect.bytes("summary")
            )
        } else {
            format!("SELECT {columns} FROM campaigns")
        }
    }

    fn listed(&self, found: &AnyRow) -> ListedCampaign {
        let name = String::from_utf8_lossy(found.try_get(0).unwrap_or_default()).into_owned();
        let holds = |column, checksum: i64| found.try_get(column).ok() == Some(checksum);
        let campaign = CampaignRow::from_row(found)
            .filter(|row| !self.has_checksums() || holds(CHECKSUM, row.checksum()))
            .and_then(CampaignRow::campaign)
            .map(|stored| StoredCampaign { source: self.updated(stored.source), ..stored });
        let summary = text_of(found, CHECKSUM + 2)
            .filter(|summary| campaign.is_some() && holds(CHECKSUM + 1, summary_checksum(&name, summary)));
        ListedCampaign {
            campaign: campaign.ok_or_else(|| StoreError::DamagedCampaign(name.clone())),
            name,
            summary,
        }
    }
}

impl Writer {
    pub async fn put_campaign(&self, campaign: &StoredCampaign) -> Result<()> {
        self.write(async |connection| match self.is_superseded(connection, campaign).await? {
            true => Ok(()),
            false => upsert(connection, campaign).await,
        })
        .await
    }

    /// Whether another writer has submitted something else under the campaign's name, which must stay.
    async fn is_superseded(&self, connection: &mut Connection, ours: &StoredCampaign) -> Result<bool> {
        if self.hold == Hold::Sole {
            return Ok(false);
        }
        let select = format!("{} WHERE name = $1", self.store().select_campaigns());
        let query = sqlx::query(AssertSqlSafe(select)).bind(storable(&ours.name));
        let stored = query.fetch_optional(connection).await?.map(|row| self.store().listed(&row).campaign);
        Ok(stored.and_then(Result::ok).is_some_and(|stored| {
            CampaignRow::new(&StoredCampaign { state: ours.state, ..stored }) != CampaignRow::new(ours)
        }))
    }

    /// Keeps a text beside each campaign, until that campaign is put again or any outcome is taken back.
    pub async fn put_summaries(&self, summaries: &[(StoredCampaign, String)]) -> Result<()> {
        self.write(async |connection| {
            for (campaign, summary) in summaries {
                if self.is_superseded(connection, campaign).await? {
                    continue;
                }
                let (name, summary) = (storable(&campaign.name), storable(summary));
                sqlx::query("UPDATE campaigns SET summary_checksum = $1, summary = $2 WHERE name = $3")
                    .bind(summary_checksum(&name, &summary))
                    .bind(summary)
                    .bind(name)
                    .execute(&mut *connection)
                    .await?;
            }
            Ok(())
        })
        .await
    }

    /// Its history goes with it.
    pub async fn delete_campaign(&self, name: &str) -> Result<()> {
        self.write(async |connection| {
            for delete in ["DELETE FROM campaigns WHERE name = $1", "DELETE FROM submissions WHERE name = $1"]
            {
                sqlx::query(delete).bind(storable(name)).execute(&mut *connection).await?;
            }
            Ok(())
        })
        .await
    }
}

pub(crate) async fn upsert(connection: &mut Connection, campaign: &StoredCampaign) -> Result<()> {
    let upsert =
        "INSERT INTO campaigns (name, file_name, text, overrides, datasets, state, min_numerics, checksum)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
        ON CONFLICT (name) DO UPDATE SET
        file_name = $2, text = $3, overrides = $4, datasets = $5, state = $6, min_numerics = $7,
        checksum = $8, summary = '', summary_checksum = 0";
    let row = CampaignRow::new(campaign);
    let query = row.texts.iter().fold(sqlx::query(upsert), |query, text| query.bind(text));
    query.bind(row.min_numerics).bind(row.checksum()).execute(connection).await?;
    Ok(())
}

/// The campaigns whose checksums hold, as they are stored.
pub(crate) async fn sound(connection: &mut Connection) -> Result<Vec<StoredCampaign>> {
    let select = format!("SELECT {}, checksum FROM campaigns", CampaignRow::columns(Dialect::of(connection)));
    let rows = sqlx::query(AssertSqlSafe(select)).fetch_all(connection).await?;
    let read = |found| {
        CampaignRow::from_row(found).filter(|row| found.try_get(CHECKSUM).ok() == Some(row.checksum()))
    };
    Ok(rows.iter().filter_map(read).filter_map(CampaignRow::campaign).collect())
}

pub(crate) async fn clear_summaries(connection: &mut Connection) -> Result<()> {
    let clear = "UPDATE campaigns SET summary = '', summary_checksum = 0 WHERE summary <> ''";
    sqlx::query(clear).execute(connection).await?;
    Ok(())
}

pub(crate) fn catalog_json(catalog: &Catalog) -> Value {
    catalog.iter().map(|(name, id)| (name.clone(), id.to_string())).collect()
}

pub(crate) fn catalog_from_json(catalog: Value) -> Option<Catalog> {
    catalog.as_object()?.iter().map(|(name, id)| Some((name.clone(), id.as_str()?.parse().ok()?))).collect()
}

fn summary_checksum(name: &str, summary: &str) -> i64 {
    checksum(&[], &[name.as_bytes(), summary.as_bytes()])
}

/// Gives the campaigns of format 1 their checksums.
pub(crate) async fn add_checksums(connection: &mut Connection) -> Result<()> {
    let select = format!("SELECT {} FROM campaigns", CampaignRow::columns(Dialect::of(connection)));
    let rows = sqlx::query(AssertSqlSafe(select)).fetch_all(&mut *connection).await?;
    for row in rows.iter().filter_map(CampaignRow::from_row) {
        let [name, ..] = &row.texts;
        let update = sqlx::query("UPDATE campaigns SET checksum = $1 WHERE name = $2");
        update.bind(row.checksum()).bind(name).execute(&mut *connection).await?;
    }
    Ok(())
}

/// A campaign as it is stored, which is what its checksum covers.
#[derive(PartialEq)]
struct CampaignRow {
    /// In the order of [`TEXT_COLUMNS`].
    texts: [String; TEXT_COLUMNS.len()],
    min_numerics: i64,
}

impl CampaignRow {
    fn new(StoredCampaign { name, source, state, min_numerics }: &StoredCampaign) -> Self {
        let texts = [
            storable(name),
            storable(&source.file_name),
            storable(&source.text),
            Value::from(source.overrides.clone()).to_string(),
            catalog_json(&source.datasets).to_string(),
            state.name().to_owned(),
        ];
        Self { texts, min_numerics: i64::from(*min_numerics) }
    }

    fn campaign(self) -> Option<StoredCampaign> {
        let [name, file_name, text, overrides, datasets, state] = self.texts;
        let source = Source {
            datasets: catalog_from_json(serde_json::from_str(&datasets).ok()?)?,
            file_name,
            default_name: Some(name.clone()),
            text,
            overrides: serde_json::from_str(&overrides).ok()?,
        };
        let states = [CampaignState::Active, CampaignState::Paused, CampaignState::Cancelled];
        let state = states.into_iter().find(|known| known.name() == state)?;
        Some(StoredCampaign { name, source, state, min_numerics: self.min_numerics.try_into().ok()? })
    }

    /// The SQL for the columns that [`Self::from_row`] reads.
    fn columns(dialect: Dialect) -> String {
        format!("{}, min_numerics", TEXT_COLUMNS.map(|column| dialect.bytes(column)).join(", "))
    }

    fn from_row(row: &AnyRow) -> Option<Self> {
        let texts: Vec<_> =
            (0..TEXT_COLUMNS.len()).map(|column| text_of(row, column)).collect::<Option<_>>()?;
        Some(Self { texts: texts.try_into().ok()?, min_numerics: row.try_get(TEXT_COLUMNS.len()).ok()? })
    }

    fn checksum(&self) -> i64 {
        checksum(&[self.min_numerics], &self.texts.each_ref().map(|text| text.as_bytes()))
    }
}
