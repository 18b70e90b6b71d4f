//! An outcome as it is stored: a narrow row of `outcomes` and a bulky row of `details`, each under a checksum.

use latentsweep_common::{Attachments, CurvePoint, Fact, Key, Outcome, Provenance, Record, Trial};
use sqlx::{Row, any::AnyRow};

use crate::{
    Result, StoreError,
    damage::checksum,
    sql::{Dialect, Query, storable, text_of},
};

const REACHED: i64 = 1;
const DIVERGED: i64 = 2;
const SURVIVED: i64 = 3;
pub(crate) const COMPLETED: i64 = 4;
const ENDED: i64 = 5;

/// The migration that makes the table describes the columns.
pub(crate) struct OutcomeRow {
    pub(crate) key: Key,
    pub(crate) fact: i64,
    pub(crate) samples: i64,
    pub(crate) loss: i64,
    pub(crate) metrics: String,
    pub(crate) numerics: i64,
    pub(crate) details: i64,
    pub(crate) details_checksum: i64,
}

pub(crate) struct DetailsRow {
    trial: String,
    seconds: f64,
    host: String,
    version: String,
    device: String,
    curve: Vec<u8>,
    attachments: String,
}

impl OutcomeRow {
    pub(crate) const INSERT: &str = "INSERT INTO outcomes
        (key, metrics, fact, samples, loss, numerics, details, details_checksum, checksum) VALUES {}";
    pub(crate) const COLUMNS: usize = 9;

    pub(crate) fn new(key: Key, record: &Record, details: i64, details_checksum: i64) -> Self {
        let outcome = &record.outcome;
        let (fact, loss) = match outcome.fact {
            Fact::Reached { loss, .. } => (REACHED, loss),
            Fact::Diverged { .. } => (DIVERGED, 0.0),
            Fact::Survived { samples } => (SURVIVED, record.last_loss(samples).map_or(0.0, f64::from)),
            Fact::Completed { .. } => (COMPLETED, 0.0),
            Fact::Ended { .. } => (ENDED, 0.0),
        };
        Self {
            key,
            fact,
            samples: outcome.fact.samples().cast_signed(),
            loss: f64::to_bits(loss).cast_signed(),
            metrics: outcome.metrics.to_string(),
            numerics: outcome.numerics.into(),
            details,
            details_checksum,
        }
    }

    /// `None` if the columns hold no outcome.
    pub(crate) fn outcome(&self) -> Option<Outcome> {
        let samples = self.samples.try_into().ok()?;
        let fact = match self.fact {
            REACHED => Fact::Reached { samples, loss: f64::from_bits(self.loss.cast_unsigned()) },
            DIVERGED => Fact::Diverged { samples },
            SURVIVED => Fact::Survived { samples },
            COMPLETED => Fact::Completed { samples },
            ENDED => Fact::Ended { samples },
            _ => return None,
        };
        Some(Outcome { fact, metrics: self.metrics.parse().ok()?, numerics: self.numerics.try_into().ok()? })
    }

    /// The last loss of a trial that survived, which spares reading its curve. Format 2 and earlier lack it.
    pub(crate) fn last_loss(&self) -> Option<f32> {
        (self.fact == SURVIVED && self.loss != 0).then(|| f64::from_bits(self.loss.cast_unsigned()) as f32)
    }

    /// The largest budget that needs no more training.
    pub(crate) fn settled_budget(&self) -> u64 {
        if self.fact == SURVIVED { self.samples } else { i64::MAX }.cast_unsigned()
    }

    pub(crate) fn bind(&self, query: Query) -> Query {
        let query = query.bind(self.key.0.to_vec()).bind(&self.metrics);
        self.numbers().into_iter().fold(query, Query::bind).bind(self.checksum())
    }

    /// The SQL for a row as one line of text. A database can join many lines into one value, which matters
    /// since a million rows take seconds to pass one by one.
    pub(crate) fn line(dialect: Dialect) -> String {
        let (key, metrics) = (dialect.hex("key"), dialect.hex(&dialect.bytes("metrics")));
        format!(
            "concat_ws(' ', {key}, fact, samples, loss, numerics, details, details_checksum, checksum, {metrics})"
        )
    }

    /// The row, or only its key if it is damaged.
    pub(crate) fn from_line(line: &str) -> Result<std::result::Result<Self, Key>> {
        let (digits, columns) = line.split_once(' ').unwrap_or_default();
        let mut key = Key([0; 32]);
        hex::decode_to_slice(digits, &mut key.0)
            .map_err(|_| StoreError::Damaged("a key has the wrong length".into()))?;
        Ok(Self::from_columns(key, columns).ok_or(key))
    }

    fn from_columns(key: Key, columns: &str) -> Option<Self> {
        let mut columns = columns.split(' ');
        let numbers: [Option<i64>; 7] = std::array::from_fn(|_| columns.next()?.parse().ok());
        let [fact, samples, loss, numerics, details, details_checksum, checksum] = numbers;
        let row = Self {
            key,
            fact: fact?,
            samples: samples?,
            loss: loss?,
            metrics: String::from_utf8(hex::decode(columns.next().unwrap_or_default()).ok()?).ok()?,
            numerics: numerics?,
            details: details?,
            details_checksum: details_checksum?,
        };
        (row.checksum() == checksum?).then_some(row)
    }

    fn numbers(&self) -> [i64; 6] {
        [self.fact, self.samples, self.loss, self.numerics, self.details, self.details_checksum]
    }

    fn checksum(&self) -> i64 {
        checksum(&self.numbers(), &[&self.key.0, self.metrics.as_bytes()])
    }
}

impl DetailsRow {
    pub(crate) const INSERT: &str =
        "INSERT INTO details (id, trial, host, version, device, seconds, curve, attachments) VALUES {}";
    pub(crate) const COLUMNS: usize = 8;

    pub(crate) fn new(record: &Record) -> Self {
        let provenance = &record.provenance;
        Self {
            trial: record.trial.to_string(),
            seconds: provenance.seconds,
            host: storable(&provenance.host),
            version: storable(&provenance.version),
            device: storable(&provenance.device),
            curve: pack(&record.curve),
            attachments: record.attachments.encode(),
        }
    }

    /// `None` unless the trial has the key of `row`.
    pub(crate) fn record(self, row: &OutcomeRow) -> Option<Record> {
        Some(Record {
            trial: self.trial.parse().ok().filter(|trial: &Trial| trial.key() == row.key)?,
            outcome: row.outcome()?,
            curve: unpack(&self.curve),
            attachments: Attachments::decode(&self.attachments)?,
            provenance: Provenance {
                seconds: self.seconds,
                host: self.host,
                version: self.version,
                device: self.device,
            },
        })
    }

    pub(crate) fn bind(&self, query: Query, id: i64) -> Query {
        let texts = [&self.trial, &self.host, &self.version, &self.device];
        texts
            .into_iter()
            .fold(query.bind(id), Query::bind)
            .bind(self.seconds)
            .bind(&self.curve)
            .bind(&self.attachments)
    }

    /// The SQL for the columns that [`Self::from_row`] reads. Those that a store's `format` lacks are empty.
    pub(crate) fn columns(dialect: Dialect, format: usize) -> String {
        let device = if format < 2 { "''" } else { "device" };
        let attachments = if format < 3 { "''" } else { "attachments" };
        let texts = ["trial", "host", "version", device].map(|column| dialect.bytes(column));
        format!("{}, seconds, curve, {}", texts.join(", "), dialect.bytes(attachments))
    }

    pub(crate) fn from_row(row: &AnyRow, first: usize) -> Option<Self> {
        Some(Self {
            trial: text_of(row, first)?,
            host: text_of(row, first + 1)?,
            version: text_of(row, first + 2)?,
            device: text_of(row, first + 3)?,
            seconds: row.try_get(first + 4).ok()?,
            curve: row.try_get(first + 5).ok()?,
            attachments: text_of(row, first + 6)?,
        })
    }

    pub(crate) fn checksum(&self) -> i64 {
        // Adding zero turns -0 into 0, as SQLite does in storing it.
        let seconds = (self.seconds + 0.0).to_bits().cast_signed();
        let [trial, host, version, device] =
            [&self.trial, &self.host, &self.version, &self.device].map(|text| text.as_bytes());
        let columns = [trial, host, version, device, &self.curve, self.attachments.as_bytes()];
        // A row without attachments keeps the checksum that it had in format 2.
        checksum(&[seconds], &columns[..columns.len() - usize::from(self.attachments.is_empty())])
    }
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
