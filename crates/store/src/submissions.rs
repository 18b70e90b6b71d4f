//! The history of each campaign: what was submitted under its name, and when.

use std::{
    collections::{HashMap, HashSet},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use latentsweep_common::{Source, StoredCampaign, printable, shortened_to};
use serde_json::json;
use sqlx::{AssertSqlSafe, Row, any::AnyRow};

use crate::{
    Result, Store, Writer,
    campaigns::{catalog_from_json, catalog_json, upsert},
    connection::Connection,
    damage::checksum,
    sql::{Dialect, storable, text_of},
};

#[derive(Clone, Debug, PartialEq)]
pub struct PastSubmission {
    pub name: String,
    /// Counted from 1 for each name.
    pub number: u64,
    /// Seconds since 1970. Format 1 kept no dates.
    pub submitted_at: Option<u64>,
    /// `None` if the entry is damaged. Its other fields may then be wrong too.
    pub source: Option<Source>,
}

/// Where a submission stands in its campaign's history.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub number: u64,
    pub submitted_at: Option<u64>,
}

/// How a submission enters its campaign's history.
#[derive(Clone, Copy, Debug)]
pub enum Entry {
    Next,
    /// In place of the submission of this number, if that is still the latest.
    Amending(u64),
    Restored(Place),
}

impl PastSubmission {
    /// The name and the number in `NAME@N`.
    pub fn parse_label(label: &str) -> Option<(&str, u64)> {
        label.rsplit_once('@').and_then(|(name, number)| Some((name, number.parse().ok()?)))
    }

    /// The seconds since 1970 of a day or a time in UTC, written as [`Self::date`] writes it.
    pub fn parse_date(text: &str) -> Option<u64> {
        let time =
            humantime::parse_rfc3339_weak(text).or(humantime::parse_rfc3339(&format!("{text}T00:00:00Z")));
        Some(time.ok()?.duration_since(UNIX_EPOCH).ok()?.as_secs())
    }

    /// The number of the last of one campaign's submissions. Their count tells it even if that number is damaged.
    pub fn latest_number(history: &[Self]) -> u64 {
        history.iter().map(|past| past.number).fold(history.len() as u64, u64::max)
    }

    /// As commands take it: `NAME@N`.
    pub fn label(&self) -> String {
        format!("{}@{}", self.name, self.number)
    }

    /// In UTC, as RFC 3339 writes it.
    pub fn date(&self) -> Option<String> {
        // The formatter fails beyond the year 9999.
        let seconds = self.submitted_at.filter(|&seconds| seconds < 250_000_000_000)?;
        Some(humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(seconds)).to_string())
    }

    /// The file and the settings that were typed, on one line.
    pub fn arguments(&self) -> String {
        let Some(source) = &self.source else { return "(damaged)".into() };
        // A pipe's name says nothing, and the Python package sends its settings through one.
        let file =
            if source.file_name == "/dev/stdin" { &first_lines(&source.text) } else { &source.file_name };
        let words = std::iter::once(file).chain(&source.overrides);
        let words: Vec<_> = words.filter(|word| !word.is_empty()).map(|word| printable(word)).collect();
        words.join(" ")
    }
}

/// The start of a campaign file on one line, without its comments.
fn first_lines(text: &str) -> String {
    const MAX_CHARS: usize = 200;
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    shortened_to(&lines.collect::<Vec<_>>().join("; "), MAX_CHARS)
}

impl Store {
    /// The submissions of one campaign or of all, oldest first.
    pub async fn submissions(&self, name: Option<&str>) -> Result<Vec<PastSubmission>> {
        let mut submissions =
            if self.has_checksums() { self.recorded(name, "number").await? } else { Vec::new() };
        let recorded: HashSet<_> = submissions.iter().map(|past| past.name.clone()).collect();
        let names = match name {
            Some(name) => vec![name.to_owned()],
            None => self.campaign_names().await?,
        };
        for name in names.into_iter().filter(|name| !recorded.contains(name)) {
            let first = |stored: StoredCampaign| PastSubmission {
                name: stored.name,
                number: 1,
                submitted_at: None,
                source: Some(stored.source),
            };
            submissions.extend(self.campaign(&name).await?.map(first));
        }
        // A clock that was set back must not change the order of one campaign's submissions.
        if name.is_none() {
            submissions.sort_by_key(|past| past.submitted_at);
        }
        Ok(submissions)
    }

    /// The last `count` submissions of a campaign, newest first.
    pub async fn latest_submissions(&self, name: &str, count: usize) -> Result<Vec<PastSubmission>> {
        let latest = self.recorded(Some(name), &format!("number DESC LIMIT {count}")).await?;
        if latest.is_empty() { self.submissions(Some(name)).await } else { Ok(latest) }
    }

    /// When each campaign was last submitted, in seconds since 1970, where that is known.
    pub async fn submission_dates(&self) -> Result<HashMap<String, u64>> {
        let query = sqlx::query_as(
            "SELECT name, MAX(submitted_at) FROM submissions WHERE submitted_at > 0 GROUP BY name",
        );
        let dates: Vec<(String, i64)> =
            self.read(async |connection| Ok(query.fetch_all(connection).await?)).await?;
        Ok(dates.into_iter().map(|(name, date)| (name, date.unsigned_abs())).collect())
    }

    /// The numbers that a campaign's submissions have taken. One from format 1 has taken none yet.
    pub async fn submission_numbers(&self, name: &str) -> Result<Vec<u64>> {
        let query = sqlx::query_scalar("SELECT number FROM submissions WHERE name = $1").bind(storable(name));
        let numbers: Vec<i64> = self.read(async |connection| Ok(query.fetch_all(connection).await?)).await?;
        Ok(numbers.into_iter().map(i64::unsigned_abs).collect())
    }

    async fn recorded(&self, name: Option<&str>, order: &str) -> Result<Vec<PastSubmission>> {
        let stored = self.read(async |connection| recorded(connection, name, order).await).await?;
        let updated = |past: PastSubmission| PastSubmission {
            source: past.source.map(|source| self.updated(source)),
            ..past
        };
        Ok(stored.into_iter().map(updated).collect())
    }
}

pub(crate) async fn recorded(
    connection: &mut Connection,
    name: Option<&str>,
    order: &str,
) -> Result<Vec<PastSubmission>> {
    let [name_bytes, source] = ["name", "source"].map(|column| Dialect::of(connection).bytes(column));
    let condition = if name.is_some() { "WHERE name = $1" } else { "" };
    let query = sqlx::query(AssertSqlSafe(format!(
        "SELECT {name_bytes}, number, submitted_at, {source}, checksum FROM submissions {condition} ORDER BY {order}"
    )));
    let query = name.into_iter().fold(query, |query, name| query.bind(storable(name)));
    Ok(query.fetch_all(connection).await?.iter().map(from_row).collect())
}

impl Writer {
    /// Makes it the campaign of its name, and adds it to the history. Returns its number there.
    ///
    /// `replaced` is what the name held. It joins the history first if it comes from format 1.
    pub async fn submit_campaign(
        &self,
        campaign: &StoredCampaign,
        replaced: Option<&Source>,
        entry: Entry,
    ) -> Result<u64> {
        let name = storable(&campaign.name);
        self.write(async |connection| {
            // The count is the higher only if a number is damaged.
            let select = "SELECT COALESCE(MAX(number), 0), COUNT(*) FROM submissions WHERE name = $1";
            let (highest, count): (i64, i64) =
                sqlx::query_as(select).bind(&name).fetch_one(&mut *connection).await?;
            let mut last = highest.max(count).unsigned_abs();
            if let Some(replaced) = replaced.filter(|_| last == 0) {
                last = 1;
                insert(connection, &name, Place { number: 1, submitted_at: None }, replaced).await?;
            }
            let now = Some(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs());
            let place = match entry {
                Entry::Restored(place) => place,
                Entry::Amending(number) if number == last && last > 0 => {
                    delete(connection, &name, number).await?;
                    Place { number, submitted_at: now }
                }
                _ => Place { number: last + 1, submitted_at: now },
            };
            insert(connection, &name, place, &campaign.source).await?;
            upsert(connection, campaign).await?;
            Ok(place.number)
        })
        .await
    }

    /// Fills a free place in a history, before its latest submission.
    pub async fn add_to_history(&self, name: &str, place: Place, source: &Source) -> Result<()> {
        self.write(async |connection| insert(connection, &storable(name), place, source).await).await
    }

    /// The other submissions keep their numbers.
    pub async fn delete_submissions(&self, submissions: &[PastSubmission]) -> Result<()> {
        self.write(async |connection| {
            for past in submissions {
                delete(connection, &storable(&past.name), past.number).await?;
            }
            Ok(())
        })
        .await
    }
}

pub(crate) async fn delete(connection: &mut Connection, name: &str, number: u64) -> Result<()> {
    let delete = sqlx::query("DELETE FROM submissions WHERE name = $1 AND number = $2");
    delete.bind(name.to_owned()).bind(number as i64).execute(connection).await?;
    Ok(())
}

pub(crate) async fn insert(
    connection: &mut Connection,
    name: &str,
    place: Place,
    source: &Source,
) -> Result<()> {
    let numbers = [place.number as i64, place.submitted_at.unwrap_or_default() as i64];
    let source =
        json!([source.file_name, source.text, source.overrides, catalog_json(&source.datasets)]).to_string();
    sqlx::query("INSERT INTO submissions VALUES ($1, $2, $3, $4, $5)")
        .bind(name.to_owned())
        .bind(numbers[0])
        .bind(numbers[1])
        .bind(source.clone())
        .bind(checksum(&numbers, &[name.as_bytes(), source.as_bytes()]))
        .execute(connection)
        .await?;
    Ok(())
}

fn from_row(row: &AnyRow) -> PastSubmission {
    let name = String::from_utf8_lossy(row.try_get(0).unwrap_or_default()).into_owned();
    let numbers: [i64; 2] = [1, 2].map(|column| row.try_get(column).unwrap_or_default());
    let is_sound = |source: &String| {
        row.try_get(4).ok() == Some(checksum(&numbers, &[name.as_bytes(), source.as_bytes()]))
    };
    let source = text_of(row, 3).filter(is_sound).and_then(|source| {
        let (file_name, text, overrides, datasets) = serde_json::from_str(&source).ok()?;
        let (default_name, datasets) = (Some(name.clone()), catalog_from_json(datasets)?);
        Some(Source { file_name, default_name, text, overrides, datasets })
    });
    let [number, seconds] = numbers.map(|number| u64::try_from(number).unwrap_or_default());
    PastSubmission { name, number, submitted_at: (seconds > 0).then_some(seconds), source }
}
