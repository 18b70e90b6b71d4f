//! Outcomes, stored by key and shared by all campaigns.

mod queries;
pub(crate) mod rows;

use std::collections::{BTreeMap, HashMap, HashSet};

use latentsweep_common::{Key, Outcome, Record, Verdict};

use self::rows::{DetailsRow, OutcomeRow};
use crate::{
    Result, Sifted, Store, Writer, campaigns, checkpoints,
    connection::Connection,
    format_1, schema,
    sql::{for_keys, keys_after},
};

/// What became of a record that was offered to the store.
#[derive(Clone, Debug, PartialEq)]
pub struct Recorded {
    pub key: Key,
    /// What the store holds for that key now.
    pub stored: Outcome,
    pub verdict: Verdict,
}

impl Store {
    /// A record comes with its curves and its log, so few should be held at a time.
    pub const RECORDS_AT_ONCE: usize = 64;

    /// The outcomes of those `keys` that have one. A damaged one is logged and left out, to be computed again.
    pub async fn outcomes(&self, keys: &[Key]) -> Result<HashMap<Key, Outcome>> {
        Ok(self.rows(keys).await?.convert(keyed_outcome).without_damaged().into_iter().collect())
    }

    /// The same for results, which a damaged outcome would make wrong, and so it is an error.
    /// A trial that survived comes with its last loss, where the store has that at hand.
    pub async fn outcomes_unless_damaged(
        &self,
        keys: &[Key],
    ) -> Result<HashMap<Key, (Outcome, Option<f32>)>> {
        let with_loss = |row: OutcomeRow| Ok((row.key, (row.outcome().ok_or(row.key)?, row.last_loss())));
        let outcomes = HashMap::from_iter(self.noticed.refuse(self.rows(keys).await?.convert(with_loss))?);
        self.refuse_damaged_keys(keys.iter().filter(|key| !outcomes.contains_key(key)).copied().collect())
            .await?;
        Ok(outcomes)
    }

    /// For those `keys` that have a sound outcome of `min_numerics` or later, the largest budget that it settles.
    pub async fn settled_budgets(&self, keys: &[Key], min_numerics: u32) -> Result<HashMap<Key, u64>> {
        let rows = self.rows(keys).await?.without_damaged();
        let recent = rows.iter().filter(|row| row.numerics >= min_numerics.into());
        Ok(recent.map(|row| (row.key, row.settled_budget())).collect())
    }

    /// The next keys that have an outcome, in order; none at the end.
    pub async fn keys_after(&self, last: Option<Key>, limit: u16) -> Result<Vec<Key>> {
        self.read(async |connection| keys_after(connection, "outcomes", last, limit).await).await
    }

    /// All that is kept of those `keys` that have an outcome, in their order. A damaged one is an error.
    pub async fn records(&self, keys: &[Key]) -> Result<Vec<Record>> {
        self.noticed.refuse(self.sift_records(keys).await?)
    }

    /// The same, with the damaged ones set apart.
    pub async fn sift_records(&self, keys: &[Key]) -> Result<Sifted<Record>> {
        let Sifted { sound, damaged } = self.rows_with_details(keys).await?.convert(keyed_record);
        let mut records = HashMap::<_, _>::from_iter(sound);
        Ok(Sifted { sound: keys.iter().filter_map(|key| records.remove(key)).collect(), damaged })
    }

    /// Goes through the records of any number of `keys`, holding few at a time. A damaged one is an error.
    pub async fn visit_records(&self, keys: &[Key], mut visit: impl FnMut(Key, Record)) -> Result<()> {
        for keys in keys.chunks(Self::RECORDS_AT_ONCE) {
            let records = self.noticed.refuse(self.rows_with_details(keys).await?.convert(keyed_record))?;
            records.into_iter().for_each(|(key, record)| visit(key, record));
        }
        Ok(())
    }

    async fn rows(&self, keys: &[Key]) -> Result<Sifted<OutcomeRow>> {
        self.read(async |connection| match self.format {
            1 => format_1::look_up(connection, keys).await,
            _ => queries::look_up(connection, keys).await,
        })
        .await
    }

    async fn rows_with_details(&self, keys: &[Key]) -> Result<Sifted<(OutcomeRow, DetailsRow)>> {
        self.read(async |connection| match self.format {
            1 => format_1::look_up_with_details(connection, "outcomes", keys).await,
            format => queries::look_up_with_details(connection, format, keys).await,
        })
        .await
    }

    /// An outcome whose key is damaged looks absent. It still lies where it did, so the search for it ends
    /// beside it. Only one gap is examined, which is enough for a campaign that had none before.
    async fn refuse_damaged_keys(&self, absent: HashSet<Key>) -> Result<()> {
        let Some(&gap) = absent.iter().min().filter(|_| self.has_checksums()) else { return Ok(()) };
        self.check_outcome_pages().await?;
        let mut around = self.read(async |connection| queries::neighbours(connection, gap).await).await?;
        // A sound row that was not found has either just been added, or cannot be found by its key.
        let unfound: Vec<_> =
            around.sound.iter().map(|row| row.key).filter(|key| absent.contains(key)).collect();
        let added = self.rows(&unfound).await?.sound;
        around.damaged.extend(unfound.into_iter().filter(|key| added.iter().all(|row| row.key != *key)));
        self.noticed.refuse(around).map(drop)
    }
}

impl Writer {
    /// Keeps each record that says more than the store knows, and drops the failures and checkpoints that
    /// this makes obsolete. The answers are in the order of `records`.
    pub async fn record(&self, records: &[Record]) -> Result<Vec<Recorded>> {
        let keys: Vec<_> = records.iter().map(|record| record.trial.key()).collect();
        self.write(async |connection| {
            let Sifted { sound, damaged } = look_up(connection, &keys).await?;
            let before: HashMap<_, _> = sound.into_iter().collect();
            let mut news: BTreeMap<Key, &Record> = BTreeMap::new();
            let mut answers = Vec::with_capacity(records.len());
            for (&key, record) in keys.iter().zip(records) {
                let known = news.get(&key).map(|record| &record.outcome).or(before.get(&key));
                let verdict = known.map_or(Verdict::Replaces, |known| record.against(known));
                let stored =
                    known.filter(|_| verdict != Verdict::Replaces).unwrap_or(&record.outcome).clone();
                if verdict == Verdict::Replaces {
                    news.insert(key, record);
                }
                answers.push(Recorded { key, stored, verdict });
            }
            let has_newer_numerics = |(key, new): (&Key, &&Record)| {
                before.get(key).is_some_and(|old| old.numerics != new.outcome.numerics)
            };
            if !damaged.is_empty() || news.iter().any(has_newer_numerics) {
                campaigns::clear_summaries(connection).await?;
            }
            let replaced: Vec<_> =
                news.keys().copied().filter(|key| before.contains_key(key)).chain(damaged).collect();
            let finished: Vec<_> =
                news.iter().filter(|(_, new)| new.outcome.fact.is_final()).map(|(key, _)| *key).collect();
            queries::delete(connection, &replaced).await?;
            queries::add(connection, news).await?;
            checkpoints::delete(connection, &finished).await?;
            for_keys(connection, "DELETE FROM failures WHERE key IN {}", &keys).await?;
            Ok(answers)
        })
        .await
    }

    pub async fn delete_outcomes(&self, keys: &[Key]) -> Result<()> {
        self.write(async |connection| queries::delete(connection, keys).await).await
    }

    /// Drops all that is stored of these trials, so that they are computed again from their start.
    pub async fn forget_trials(&self, keys: &[Key]) -> Result<()> {
        self.write(async |connection| {
            queries::delete(connection, keys).await?;
            checkpoints::delete(connection, keys).await?;
            for_keys(connection, "DELETE FROM failures WHERE key IN {}", keys).await?;
            campaigns::clear_summaries(connection).await
        })
        .await
    }

    /// Drops those of `keys` whose outcomes are damaged still, and returns how many that was.
    pub async fn drop_damaged(&self, keys: &[Key]) -> Result<usize> {
        self.write(async |connection| {
            let damaged = queries::look_up_with_details(connection, schema::CURRENT, keys)
                .await?
                .convert(keyed_record)
                .damaged;
            if !damaged.is_empty() {
                queries::delete(connection, &damaged).await?;
                campaigns::clear_summaries(connection).await?;
            }
            Ok(damaged.len())
        })
        .await
    }
}

pub(crate) async fn look_up(connection: &mut Connection, keys: &[Key]) -> Result<Sifted<(Key, Outcome)>> {
    Ok(queries::look_up(connection, keys).await?.convert(keyed_outcome))
}

fn keyed_outcome(row: OutcomeRow) -> std::result::Result<(Key, Outcome), Key> {
    row.outcome().map(|outcome| (row.key, outcome)).ok_or(row.key)
}

fn keyed_record((outcome, details): (OutcomeRow, DetailsRow)) -> std::result::Result<(Key, Record), Key> {
    details.record(&outcome).map(|record| (outcome.key, record)).ok_or(outcome.key)
}
