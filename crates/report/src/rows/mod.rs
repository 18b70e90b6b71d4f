//! Result rows, streamed: trials go in and bytes come out.

mod answers;
mod columns;
mod csv;
mod curve;
mod field;
mod json;
mod kind;
mod parquet;
mod table;

use std::mem;

use latentsweep_common::{
    Campaign, Cell, CurvePoint, Metrics, Parameter, Provenance, Sweep, Trial, TrialStatus,
};
use latentsweep_statistics::{Accuracy, BayesLosses, Summary, Tally, plan_seeds};

pub use self::answers::{comparison_rows, fit_rows};
use self::columns::Column;
use self::columns::{
    THRESHOLD_COLUMNS, accuracy_columns, cell_columns, point_columns, provenance_columns, seconds_column,
    stopped_column, trial_accuracy_columns, trial_columns,
};
use self::curve::Curve;
use self::field::Field;
use self::kind::Kind;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Table,
    Csv,
    Json,
    Parquet,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RowOptions {
    pub format: Format,
    /// A row for each trial, not for each cell.
    pub trials: bool,
    /// A row for each point of each learning curve, from [`RowWriter::push_curve`].
    pub curves: bool,
    /// Adds the columns that differ from run to run.
    pub timing: bool,
    /// Adds the parameters that the campaign leaves at their defaults.
    pub all_parameters: bool,
}

/// Spells rows in one format. All rows have the same columns, so the first gives the header.
trait Encoder: Send {
    /// Begins with the columns of `row` and not its entries, unless it has begun.
    fn header(&mut self, row: &[Column]);
    fn row(&mut self, row: Vec<Column>);
    fn take(&mut self) -> Vec<u8>;
    fn finish(&mut self) -> Vec<u8>;
}

/// `kinds` gives those of the columns that come before a trial's or a cell's results.
fn encoder(format: Format, kinds: impl FnOnce() -> Vec<Kind>) -> Box<dyn Encoder> {
    match format {
        Format::Table => Box::<table::Table>::default(),
        Format::Csv => Box::new(csv::Csv::new()),
        Format::Json => Box::<json::Json>::default(),
        Format::Parquet => Box::new(parquet::Parquet::new(kinds())),
    }
}

/// Spells rows of another kind than results, all at once.
fn encode(format: Format, rows: impl Iterator<Item = Vec<Column>>) -> Vec<u8> {
    let rows: Vec<_> = rows.collect();
    let kind = |column: usize| Kind::for_all(rows.iter().filter_map(|row| Kind::of_field(&row[column].1)));
    let mut encoder = encoder(format, || (0..rows.first().map_or(0, Vec::len)).map(kind).collect());
    rows.into_iter().for_each(|row| encoder.row(row));
    encoder.finish()
}

/// Turns a campaign's trials into rows. It holds one cell's samples, one curve's rows and the bytes not yet taken.
pub struct RowWriter {
    parameters: Vec<&'static Parameter>,
    options: RowOptions,
    encoder: Box<dyn Encoder>,
    tally: Tally,
    cell_seconds: Option<f64>,
    bayes_losses: BayesLosses,
    uses_datasets: bool,
    has_precision: bool,
    /// The columns that a table for people leaves out.
    hidden: &'static [&'static str],
    /// Those of the present cell, if it is on real data or has a precision.
    statuses: Vec<TrialStatus>,
    metrics: Vec<Metrics>,
    target_accuracy: Option<f64>,
    curve: Option<Curve>,
}

impl RowWriter {
    pub fn new(campaign: &Campaign, options: RowOptions) -> Self {
        let parameters =
            if options.all_parameters { campaign.all_columns() } else { campaign.columns().to_vec() };
        let kinds = parameters.iter().map(|parameter| Kind::of_parameter(parameter, campaign));
        let encoder = encoder(options.format, || [Kind::Text].into_iter().chain(kinds).collect());
        let shows_all = campaign.has_thresholds() || options.format != Format::Table;
        Self {
            parameters,
            options,
            encoder,
            tally: Tally::default(),
            cell_seconds: None,
            bayes_losses: BayesLosses::default(),
            uses_datasets: campaign.uses_datasets(),
            has_precision: campaign.has_precision(),
            hidden: if shows_all { &[] } else { &THRESHOLD_COLUMNS },
            statuses: Vec::new(),
            metrics: Vec::new(),
            target_accuracy: campaign.target_accuracy(),
            curve: None,
        }
    }

    /// Call this for every trial, finished or not, in order of sweep, cell and seed. Under a precision,
    /// the trials of a cell are those that [`plan_seeds`] gives it.
    pub fn push(
        &mut self,
        sweep: &Sweep,
        trial: &Trial,
        status: TrialStatus,
        metrics: &Metrics,
        provenance: Option<&Provenance>,
    ) {
        if self.options.trials {
            let mut row = self.start_row(sweep, &trial.cell);
            row.extend(trial_columns(trial.seed, status));
            if self.uses_datasets {
                row.extend(trial_accuracy_columns(metrics));
            }
            if self.options.timing {
                row.extend(provenance_columns(provenance));
            }
            return self.write(row);
        }

        self.tally.add(status);
        self.statuses.extend((trial.cell.uses_dataset() || sweep.precision().is_some()).then_some(status));
        self.metrics.extend(trial.cell.uses_dataset().then(|| metrics.clone()));
        if let Some(provenance) = provenance {
            *self.cell_seconds.get_or_insert(0.0) += provenance.seconds;
        }
        if self.has_whole_cell(sweep) {
            self.end_cell(sweep, &trial.cell);
        }
    }

    /// In place of [`Self::push`], for rows of curves. `curve` is what the store holds, under whatever budget.
    pub fn push_curve(&mut self, sweep: &Sweep, trial: &Trial, status: TrialStatus, curve: &[CurvePoint]) {
        let start = self.start_row(sweep, &trial.cell);
        let row =
            |point| start.iter().cloned().chain(point_columns(trial.seed, status, point)).collect::<Vec<_>>();
        // Even if no trial has a point, the columns are there.
        self.encoder.header(&row(CurvePoint { samples: 0, loss: 0.0 }));
        let Some(samples) = status.samples() else { return };
        // Real data has no budget, and its curve counts each cell once an epoch.
        let end = if trial.cell.uses_dataset() { u64::MAX } else { samples };
        curve.iter().take_while(|point| point.samples <= end).for_each(|&point| self.encoder.row(row(point)));
    }

    /// The bytes that are ready, which may be none. Text ends on a character boundary.
    pub fn take(&mut self) -> Vec<u8> {
        self.encoder.take()
    }

    /// The rest of the bytes.
    pub fn finish(mut self) -> Vec<u8> {
        self.end_curve();
        self.encoder.finish()
    }

    fn has_whole_cell(&self, sweep: &Sweep) -> bool {
        let seeds = self.tally.planned;
        sweep.precision().map_or(seeds == sweep.seed_count(), |precision| {
            precision.looks().any(|look| look == seeds)
                && plan_seeds(precision, self.statuses.iter().copied()).planned == seeds
        })
    }

    fn end_cell(&mut self, sweep: &Sweep, cell: &Cell) {
        let mut row = self.start_row(sweep, cell);
        if let Some((name, _)) = row.iter_mut().find(|(name, _)| *name == "mean") {
            // The statistic has that name, and no reader copes well with two columns of one name.
            *name = "noise_mean";
        }
        let (tally, statuses) = (mem::take(&mut self.tally), mem::take(&mut self.statuses));
        let summary = match sweep.precision() {
            None => tally.summarise(),
            precision => Summary::of(&statuses, precision),
        };
        let stop = summary.stop.zip(sweep.precision()).map(|(stop, precision)| stop.name(precision, cell));
        row.extend(match cell.has_threshold() {
            false => cell_columns(&summary.without_samples(), None),
            true => cell_columns(&summary, self.bayes_losses.of(cell)),
        });
        row.extend(self.has_precision.then(|| stopped_column(stop)));
        let accuracy = Accuracy::of(&statuses, &mem::take(&mut self.metrics));
        if self.uses_datasets {
            row.extend(accuracy_columns(accuracy));
        }
        let seconds = self.options.timing.then_some(seconds_column(self.cell_seconds.take()));
        if self.target_accuracy.is_none() {
            row.extend(seconds);
            return self.write(row);
        }
        if self.curve.as_ref().is_some_and(|curve| !curve.passes_through(sweep, cell)) {
            self.end_curve();
        }
        self.curve.get_or_insert_with(|| Curve::through(sweep, cell)).add(cell, accuracy, row, seconds);
    }

    fn end_curve(&mut self) {
        if let Some((curve, target)) = self.curve.take().zip(self.target_accuracy) {
            curve.into_rows(target).for_each(|row| self.write(row));
        }
    }

    fn write(&mut self, mut row: Vec<Column>) {
        row.retain(|(name, _)| !self.hidden.contains(name));
        self.encoder.row(row);
    }

    fn start_row(&self, sweep: &Sweep, cell: &Cell) -> Vec<Column> {
        let parameters = self
            .parameters
            .iter()
            .map(|column| (column.name(), column.shown(cell).map_or(Field::Withheld, Field::from)));
        [("sweep", Field::Text(sweep.name().to_owned()))].into_iter().chain(parameters).collect()
    }
}
