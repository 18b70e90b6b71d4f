//! Result rows, streamed: trials go in and bytes come out.

mod columns;
mod csv;
mod field;
mod json;
mod table;

use std::mem;

use latentsweep_common::{Campaign, Parameter, Provenance, Sweep, Trial, TrialStatus};

use self::columns::{Column, cell_columns, provenance_columns, seconds_column, trial_columns};
use self::field::Field;
use crate::summary::Tally;
use crate::theory::BayesLosses;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Table,
    Csv,
    Json,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RowOptions {
    pub format: Format,
    /// A row for each trial, not for each cell.
    pub trials: bool,
    /// Adds the columns that differ from run to run.
    pub timing: bool,
}

/// Spells rows in one format. All rows have the same columns, so the first gives the header.
trait Encoder: Send {
    fn row(&mut self, row: Vec<Column>);
    fn take(&mut self) -> Vec<u8>;
    fn finish(&mut self) -> Vec<u8>;
}

/// Turns a campaign's trials into rows. It holds one cell's samples and the bytes not yet taken.
pub struct RowWriter {
    parameters: Vec<&'static Parameter>,
    options: RowOptions,
    encoder: Box<dyn Encoder>,
    tally: Tally,
    cell_seconds: Option<f64>,
    bayes_losses: BayesLosses,
}

impl RowWriter {
    pub fn new(campaign: &Campaign, options: RowOptions) -> Self {
        let encoder: Box<dyn Encoder> = match options.format {
            Format::Table => Box::<table::Table>::default(),
            Format::Csv => Box::new(csv::Csv::new()),
            Format::Json => Box::<json::Json>::default(),
        };
        let parameters = campaign.columns().to_vec();
        Self {
            parameters,
            options,
            encoder,
            tally: Tally::default(),
            cell_seconds: None,
            bayes_losses: BayesLosses::default(),
        }
    }

    /// Call this for every trial, finished or not, in order of sweep, cell and seed.
    pub fn push(
        &mut self,
        sweep: &Sweep,
        trial: &Trial,
        status: TrialStatus,
        provenance: Option<&Provenance>,
    ) {
        if self.options.trials {
            let mut row = self.start_row(sweep, trial);
            row.extend(trial_columns(trial.seed, status));
            if self.options.timing {
                row.extend(provenance_columns(provenance));
            }
            return self.encoder.row(row);
        }

        self.tally.add(status);
        if let Some(provenance) = provenance {
            *self.cell_seconds.get_or_insert(0.0) += provenance.seconds;
        }
        if self.tally.planned == sweep.seed_count() {
            let seconds = self.cell_seconds.take();
            let mut row = self.start_row(sweep, trial);
            row.extend(cell_columns(
                &mem::take(&mut self.tally).summarise(),
                self.bayes_losses.of(&trial.cell),
            ));
            if self.options.timing {
                row.push(seconds_column(seconds));
            }
            self.encoder.row(row);
        }
    }

    /// The bytes that are ready, which may be none. They end on a character boundary.
    pub fn take(&mut self) -> Vec<u8> {
        self.encoder.take()
    }

    /// The rest of the bytes.
    pub fn finish(mut self) -> Vec<u8> {
        self.encoder.finish()
    }

    fn start_row(&self, sweep: &Sweep, trial: &Trial) -> Vec<Column> {
        let parameters = self
            .parameters
            .iter()
            .map(|column| (column.name(), column.shown(&trial.cell).map_or(Field::Withheld, Field::from)));
        [("sweep", Field::Text(sweep.name().to_owned()))].into_iter().chain(parameters).collect()
    }
}
