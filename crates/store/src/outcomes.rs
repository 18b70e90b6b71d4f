//! Outcomes, stored by key and shared by all campaigns.

use std::collections::{BTreeMap, HashMap};

use latentsweep_common::{CurvePoint, Fact, Key, Outcome, Provenance, Record, Verdict};
use sqlx::{AnyConnection, Row, any::AnyRow};

use crate::{
    Result, Store, StoreError, Writer, checkpoints,
    sql::{Dialect, for_keys, insert, key_of, storable, unsigned},
};

const REACHED: i64 = 1;
const DIVERGED: i64 = 2;
const SURVIVED: i64 = 3;
const COMPLETED: i64 = 4;

/// What became of a record that was offered to the store.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recorded {
    pub key: Key,
    /// What the store holds for that key now.
    pub stored: Outcome,
    pub verdict: Verdict,
}

impl Store {
    /// The outcomes of those `keys` that have one.
    pub async fn outcomes(&self, keys: &[Key]) -> Result<HashMap<Key, Outcome>> {
        self.read(async |connection| look_up(connection, keys).await).await
    }

    /// For those `keys` that have an outcome of `min_numerics` or later, the largest budget that it settles.
    ///
    /// The database joins the rows into one text, since a million rows take seconds to pass one by one.
    pub async fn settled_budgets(&self, keys: &[Key], min_numerics: u32) -> Result<HashMap<Key, u64>> {
        let hex = match self.location().dialect() {
            Dialect::Sqlite => "hex(key)",
            Dialect::Postgres => "encode(key, 'hex')",
        };
        let budget = format!("CASE fact WHEN {SURVIVED} THEN samples ELSE {} END", i64::MAX);
        let select = format!(
            "SELECT COALESCE(string_agg({hex} || {budget}, ' '), '')
            FROM outcomes WHERE key IN {{}} AND numerics >= {min_numerics}"
        );
        let mut budgets = HashMap::with_capacity(keys.len());
        for row in self.read(async |connection| for_keys(connection, &select, keys).await).await? {
            for entry in row.try_get::<&str, _>(0)?.split_ascii_whitespace() {
                let unreadable = || StoreError::Damaged("an outcome's samples are not a count".into());
                budgets.extend([settled_budget(entry).ok_or_else(unreadable)?]);
            }
        }
        Ok(budgets)
    }

    pub async fn provenances(&self, keys: &[Key]) -> Result<HashMap<Key, Provenance>> {
        let select =
            "SELECT key, seconds, host, version FROM outcomes JOIN details ON id = details WHERE key IN {}";
        let rows = self.read(async |connection| for_keys(connection, select, keys).await).await?;
        rows.iter().map(|row| Ok((key_of(row)?, provenance_of(row, 1)?))).collect()
    }

    /// The next keys that have an outcome, in order; none at the end.
    pub async fn keys_after(&self, last: Option<Key>, limit: u16) -> Result<Vec<Key>> {
        let query = sqlx::query("SELECT key FROM outcomes WHERE key > $1 ORDER BY key LIMIT $2")
            .bind(last.map(|key| key.0.to_vec()).unwrap_or_default())
            .bind(i64::from(limit));
        self.read(async |connection| Ok(query.fetch_all(connection).await?))
            .await?
            .iter()
            .map(key_of)
            .collect()
    }

    /// All that is kept of those `keys` that have an outcome.
    pub async fn records(&self, keys: &[Key]) -> Result<Vec<Record>> {
        let select = "SELECT key, fact, samples, loss, numerics, accuracy, balanced_accuracy,
            seconds, host, version, trial, curve FROM outcomes JOIN details ON id = details WHERE key IN {} ORDER BY key";
        self.read(async |connection| for_keys(connection, select, keys).await)
            .await?
            .iter()
            .map(record_of)
            .collect()
    }
}

impl Writer {
    /// Keeps each record that says more than the store knows, and drops the failures and checkpoints that
    /// this makes obsolete. The answers are in the order of `records`.
    pub async fn record(&self, records: &[Record]) -> Result<Vec<Recorded>> {
        let keys: Vec<_> = records.iter().map(|record| record.trial.key()).collect();
        self.write(async |connection| {
            let before = look_up(connection, &keys).await?;
            let mut news: BTreeMap<Key, &Record> = BTreeMap::new();
            let mut answers = Vec::with_capacity(records.len());
            for (&key, record) in keys.iter().zip(records) {
                let known = news.get(&key).map(|record| record.outcome).or(before.get(&key).copied());
                let verdict = known.map_or(Verdict::Replaces, |known| record.outcome.against(known));
                let stored = known.filter(|_| verdict != Verdict::Replaces).unwrap_or(record.outcome);
                if verdict == Verdict::Replaces {
                    news.insert(key, record);
                }
                answers.push(Recorded { key, stored, verdict });
            }
            let replaced: Vec<_> = news.keys().copied().filter(|key| before.contains_key(key)).collect();
            let finished: Vec<_> =
                news.iter().filter(|(_, new)| new.outcome.fact.is_final()).map(|(key, _)| *key).collect();
            delete(connection, &replaced).await?;
            add(connection, news).await?;
            checkpoints::delete(connection, &finished).await?;
            for_keys(connection, "DELETE FROM failures WHERE key IN {}", &keys).await?;
            Ok(answers)
        })
        .await
    }

    pub async fn delete_outcomes(&self, keys: &[Key]) -> Result<()> {
        self.write(async |connection| delete(connection, keys).await).await
    }
}

pub(crate) async fn look_up(connection: &mut AnyConnection, keys: &[Key]) -> Result<HashMap<Key, Outcome>> {
    let select = "SELECT key, fact, samples, loss, numerics, accuracy, balanced_accuracy
        FROM outcomes WHERE key IN {}";
    for_keys(connection, select, keys).await?.iter().map(|row| Ok((key_of(row)?, outcome_of(row)?))).collect()
}

async fn delete(connection: &mut AnyConnection, keys: &[Key]) -> Result<()> {
    for_keys(
        connection,
        "DELETE FROM details WHERE id IN (SELECT details FROM outcomes WHERE key IN {})",
        keys,
    )
    .await?;
    for_keys(connection, "DELETE FROM outcomes WHERE key IN {}", keys).await?;
    Ok(())
}

async fn add(connection: &mut AnyConnection, records: BTreeMap<Key, &Record>) -> Result<()> {
    let last_id: i64 =
        sqlx::query_scalar("SELECT COALESCE(MAX(id), 0) FROM details").fetch_one(&mut *connection).await?;
    let rows: Vec<_> = (last_id + 1..).zip(records).collect();
    let details = "INSERT INTO details (id, trial, seconds, host, version, curve) VALUES {}";
    insert(connection, details, 6, &rows, |query, (id, (_, record))| {
        let Provenance { seconds, host, version } = &record.provenance;
        query
            .bind(id)
            .bind(record.trial.to_string())
            .bind(seconds)
            .bind(storable(host))
            .bind(storable(version))
            .bind(pack(&record.curve))
    })
    .await?;
    let outcomes =
        "INSERT INTO outcomes (key, fact, samples, loss, accuracy, balanced_accuracy, numerics, details)
        VALUES {}";
    insert(connection, outcomes, 8, &rows, |query, (id, (key, record))| {
        let Outcome { fact, numerics } = record.outcome;
        let (kind, loss, accuracy, balanced_accuracy) = match fact {
            Fact::Reached { loss, .. } => (REACHED, loss, 0.0, 0.0),
            Fact::Diverged { .. } => (DIVERGED, 0.0, 0.0, 0.0),
            Fact::Survived { .. } => (SURVIVED, 0.0, 0.0, 0.0),
            Fact::Completed { accuracy, balanced_accuracy, .. } => {
                (COMPLETED, 0.0, accuracy, balanced_accuracy)
            }
        };
        query
            .bind(key.0.to_vec())
            .bind(kind)
            .bind(fact.samples() as i64)
            .bind(loss)
            .bind(accuracy)
            .bind(balanced_accuracy)
            .bind(i64::from(numerics))
            .bind(id)
    })
    .await
}

fn outcome_of(row: &AnyRow) -> Result<Outcome> {
    let samples = unsigned(row, 2)?;
    let fact = match row.try_get(1)? {
        REACHED => Fact::Reached { samples, loss: row.try_get(3)? },
        DIVERGED => Fact::Diverged { samples },
        SURVIVED => Fact::Survived { samples },
        COMPLETED => {
            Fact::Completed { samples, accuracy: row.try_get(5)?, balanced_accuracy: row.try_get(6)? }
        }
        other => return Err(StoreError::Damaged(format!("{other} is not a kind of fact"))),
    };
    Ok(Outcome { fact, numerics: unsigned(row, 4)? })
}

fn settled_budget(entry: &str) -> Option<(Key, u64)> {
    let mut key = Key([0; 32]);
    let (digits, budget) = entry.split_at_checked(2 * key.0.len())?;
    hex::decode_to_slice(digits, &mut key.0).ok()?;
    Some((key, budget.parse().ok()?))
}

fn provenance_of(row: &AnyRow, first: usize) -> Result<Provenance> {
    Ok(Provenance {
        seconds: row.try_get(first)?,
        host: row.try_get(first + 1)?,
        version: row.try_get(first + 2)?,
    })
}

fn record_of(row: &AnyRow) -> Result<Record> {
    let key = key_of(row)?;
    let trial = row
        .try_get::<&str, _>(10)?
        .parse::<latentsweep_common::Trial>()
        .ok()
        .filter(|trial| trial.key() == key);
    Ok(Record {
        trial: trial.ok_or_else(|| {
            StoreError::Damaged(format!("the trial stored under {key} does not have that key"))
        })?,
        outcome: outcome_of(row)?,
        curve: unpack(row.try_get(11)?),
        provenance: provenance_of(row, 7)?,
    })
}

fn pack(curve: &[CurvePoint]) -> Vec<u8> {
    curve
        .iter()
        .flat_map(|point| point.samples.to_le_bytes().into_iter().chain(point.loss.to_le_bytes()))
        .collect()
}

fn unpack(bytes: &[u8]) -> Vec<CurvePoint> {
    let point = |&[samples @ .., a, b, c, d]: &[u8; 12]| CurvePoint {
        samples: u64::from_le_bytes(samples),
        loss: f32::from_le_bytes([a, b, c, d]),
    };
    bytes.as_chunks().0.iter().map(point).collect()
}
