//! A campaign's trials as rows: one for each cell, each trial or each point of a curve.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use latentsweep_common::{
    Campaign, Cell, CurvePoint, LOSS, Metrics, Parameter, Record, Sweep, TrialStatus, counted, some_of,
};
use latentsweep_statistics::{
    BadChoice, BayesLosses, CellFindings, Selection, Selector, Shortfall, Tuned, plan_seeds,
};

use super::columns::{
    THRESHOLD_COLUMNS, before_column, cell_columns, commonest_column, last_loss_column, point_columns,
    provenance_columns, seconds_column, size_columns, trial_columns, word_column,
};
use super::encoder::{Encoder, Format};
use super::field::{Column, Field};
use super::formats::encoder;
use super::kind::Kind;
use super::metrics::{ACCURACY, MetricColumns};
use super::size_curve::SizeCurve;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RowRequest {
    pub format: Format,
    /// A row for each trial, not for each cell.
    pub trials: bool,
    /// A row for each point of each learning curve.
    pub curves: bool,
    /// Adds the columns that differ from run to run.
    pub timing: bool,
    /// Adds the parameters that the campaign leaves at their defaults.
    pub all_parameters: bool,
    /// The cells that get rows. It changes nothing within a row.
    pub selection: Selection,
    /// The columns to keep, in this order. Empty keeps them all.
    pub columns: Vec<String>,
}

/// What is known of one trial.
#[derive(Clone, Copy)]
pub struct TrialRow<'a> {
    pub sweep: &'a Sweep,
    /// The index of the sweep, and the position of the cell in it.
    pub place: (usize, u64),
    pub cell: &'a Cell,
    pub seed: u64,
    pub status: TrialStatus,
    pub metrics: &'a Metrics,
    pub tuned: Option<Tuned>,
    /// That of an exhausted trial, if it is known without the record.
    pub last_loss: Option<f32>,
    /// What the store holds, under whatever budget. It is read only if [`RowRequest::needs_record`].
    pub record: Option<&'a Record>,
}

/// Turns a campaign's trials into rows. It holds one cell's trials, one size curve's rows and the bytes not yet taken.
pub struct RowWriter {
    options: RowRequest,
    selector: Selector,
    /// Each with the name of its column.
    parameters: Vec<(&'static str, &'static Parameter)>,
    metrics: Vec<MetricColumns>,
    has_precision: bool,
    has_tuning: bool,
    has_datasets: bool,
    has_commands: bool,
    target_accuracy: Option<f64>,
    /// The indices of the columns that are written, unless that is all of them.
    kept: Option<Vec<usize>>,
    encoder: Box<dyn Encoder>,
    /// The place of the last trial that had a row, and that row's first columns.
    start: Option<((usize, u64), Vec<Column>)>,
    bayes_losses: BayesLosses,
    /// The trials of the present cell so far.
    found: CellFindings,
    cell_seconds: Option<f64>,
    size_curve: Option<SizeCurve>,
    /// What a reader should know about some cells, and about how many.
    remarks: BTreeMap<&'static str, usize>,
}

impl RowRequest {
    /// Whether the rows of a trial show more than its status, its metrics and this `last_loss`.
    pub fn needs_record(&self, status: TrialStatus, last_loss: Option<f32>) -> bool {
        let lacks_loss = matches!(status, TrialStatus::Exhausted { .. }) && last_loss.is_none();
        status.samples().is_some() && (self.curves || self.timing || (self.trials && lacks_loss))
    }
}

impl RowWriter {
    /// `reported` names the metrics that users' programs gave in the campaign's trials.
    pub fn new(
        campaign: &Campaign,
        options: RowRequest,
        reported: &BTreeSet<&'static str>,
    ) -> Result<Self, BadChoice> {
        let parameters =
            if options.all_parameters { campaign.all_columns() } else { campaign.columns().to_vec() };
        let named = |parameter: &'static Parameter| match parameter.name() {
            // In cell rows, the statistic has that name.
            "mean" if !options.trials && !options.curves => ("noise_mean", parameter),
            name => (name, parameter),
        };
        let parameters: Vec<_> = parameters.into_iter().map(named).collect();
        let kinds =
            parameters.iter().map(|&(name, parameter)| (name, Kind::of_parameter(parameter, campaign)));
        let mut writer = Self {
            selector: options.selection.of(campaign)?,
            encoder: encoder(options.format, options.columns.is_empty(), || kinds.collect()),
            options,
            parameters,
            metrics: MetricColumns::all(campaign, reported),
            has_precision: campaign.has_precision(),
            has_tuning: campaign.sweeps().iter().any(|sweep| sweep.tuning().is_some()),
            has_commands: campaign.has_commands(),
            has_datasets: campaign.uses_datasets(),
            target_accuracy: campaign.target_accuracy(),
            kept: None,
            start: None,
            bayes_losses: BayesLosses::default(),
            found: CellFindings::default(),
            cell_seconds: None,
            size_curve: None,
            remarks: BTreeMap::new(),
        };
        if writer.selector.picks_seeds() && !writer.options.trials && !writer.options.curves {
            return Err(BadChoice::SeedOfCell);
        }
        // The header is written even if there is no row.
        let blank = writer.blank_row(&campaign.sweeps()[0]);
        writer.kept = writer.kept_columns(campaign, &blank)?;
        writer.encoder.header(&writer.narrowed(blank));
        Ok(writer)
    }

    /// Call this for every trial, finished or not, in order of sweep, cell and seed. Under a precision,
    /// the trials of a cell are those that [`plan_seeds`] gives it.
    pub fn push(&mut self, known: TrialRow<'_>) {
        let TrialRow { sweep, cell, seed, status, .. } = known;
        if !self.options.trials && !self.options.curves {
            self.found.push(status, known.metrics.clone());
            self.found.tuned = known.tuned;
            if let Some(record) = known.record {
                *self.cell_seconds.get_or_insert(0.0) += record.provenance.seconds;
            }
            if self.has_whole_cell(sweep) {
                self.end_cell(sweep, cell);
            }
        } else if self.selector.keeps(sweep, cell) && self.selector.keeps_seed(seed) {
            if !self.options.curves {
                self.write_of(known, self.trial_row(known));
            } else if let Some((record, samples)) = known.record.zip(status.samples()) {
                for (index, &point) in record.curve_within(samples).iter().enumerate() {
                    let metric = |name: &str| *record.attachments.series.get(name)?.get(index)?;
                    self.write_of(known, self.point_row(known, point, metric));
                }
            }
        }
    }

    /// The bytes that are ready, which may be none. Text ends on a character boundary.
    pub fn take(&mut self) -> Vec<u8> {
        self.encoder.take()
    }

    /// What a reader should know about the cells so far.
    pub fn remarks(&self) -> impl Iterator<Item = String> + use<> {
        self.remarks
            .clone()
            .into_iter()
            .map(|(remark, cells)| format!("in {} {remark}", counted(cells, "cell")))
    }

    /// The rest of the bytes.
    pub fn finish(mut self) -> Vec<u8> {
        self.end_size_curve();
        self.encoder.finish()
    }

    fn has_whole_cell(&self, sweep: &Sweep) -> bool {
        let seeds = self.found.trials.len() as u64;
        sweep.precision().map_or(seeds == sweep.seed_count(), |precision| {
            precision.looks().any(|look| look == seeds)
                && plan_seeds(precision, self.found.trials.iter().copied()).planned == seeds
        })
    }

    fn end_cell(&mut self, sweep: &Sweep, cell: &Cell) {
        let (found, seconds) = (mem::take(&mut self.found), self.cell_seconds.take());
        let row = self.selector.keeps(sweep, cell).then(|| {
            let bayes_loss = self.bayes_losses.of(cell);
            remarks(sweep, cell, &found).for_each(|remark| *self.remarks.entry(remark).or_default() += 1);
            self.cell_row(sweep, cell, &found, bayes_loss, seconds)
        });
        if self.target_accuracy.is_none() {
            return row.into_iter().for_each(|row| self.write(row));
        }
        if self.size_curve.as_ref().is_some_and(|curve| !curve.passes_through(sweep, cell)) {
            self.end_size_curve();
        }
        let accuracy =
            found.metric_summary(cell, ACCURACY).filter(|_| cell.trainer.metrics.contains(&ACCURACY));
        self.size_curve.get_or_insert_with(|| SizeCurve::through(sweep, cell)).add(cell, accuracy, row);
    }

    fn end_size_curve(&mut self) {
        if let Some((curve, target)) = self.size_curve.take().zip(self.target_accuracy) {
            curve.into_rows(target).for_each(|row| self.write(row));
        }
    }

    fn start_row(&self, sweep: &Sweep, cell: &Cell, tuned: Option<Tuned>) -> Vec<Column> {
        let is_unknown = |parameter: &Parameter| {
            tuned == Some(Tuned::Open)
                && sweep.derived_keys().any(|key| key.name() == parameter.source(cell).name())
        };
        let parameters = self.parameters.iter().map(|&(name, parameter)| {
            (name, if is_unknown(parameter) { Field::Withheld } else { Field::of_parameter(parameter, cell) })
        });
        [("sweep", Field::Name(sweep.name().to_owned()))].into_iter().chain(parameters).collect()
    }

    fn cell_row(
        &self,
        sweep: &Sweep,
        cell: &Cell,
        found: &CellFindings,
        bayes_loss: Option<f64>,
        seconds: Option<f64>,
    ) -> Vec<Column> {
        let summary = found.summary(sweep, cell);
        let summary = if cell.has_threshold() { summary } else { summary.without_samples() };
        let shortfalls = summary.median_shortfalls(Shortfall::of_exhausted(cell, &found.trials, bayes_loss));
        let stop = summary
            .stop
            .zip(sweep.precision())
            .map(|(stop, precision)| stop.name(precision, cell, shortfalls[1]));

        let mut row = self.start_row(sweep, cell, found.tuned);
        row.extend(cell_columns(&summary, shortfalls, bayes_loss));
        row.extend(self.has_precision.then(|| word_column("stopped", stop)));
        let metrics = |is_loss: bool| {
            let wanted = self.metrics.iter().filter(move |columns| (columns.metric == LOSS) == is_loss);
            wanted.flat_map(|columns| columns.of_cell(found.metric_summary(cell, columns.metric)))
        };
        row.extend(metrics(false));
        row.extend(self.target_accuracy.iter().flat_map(|_| size_columns(None)));
        row.extend(self.options.timing.then(|| seconds_column(seconds)));
        row.push(("diverged", Field::Count(summary.diverged)));
        row.extend(self.has_tuning.then(|| word_column("tuned", found.tuned.and_then(Tuned::name))));
        row.extend(self.has_datasets.then(|| commonest_column(cell)));
        row.extend(metrics(true));
        row
    }

    /// Without the columns of its cell, like [`Self::point_row`].
    fn trial_row(&self, known: TrialRow<'_>) -> Vec<Column> {
        let mut row = Vec::with_capacity(8 + self.metrics.len());
        row.extend(trial_columns(known.seed, known.status, known.metrics.get(LOSS)));
        row.extend(self.metrics.iter().filter_map(|columns| columns.of_trial(known.metrics)));
        if self.options.timing {
            row.extend(provenance_columns(known.record.map(|record| &record.provenance)));
        }
        let last_loss = || known.last_loss.or_else(|| known.record?.last_loss(known.status.samples()?));
        row.push(last_loss_column(known.status, last_loss()));
        row.extend(self.has_datasets.then(|| commonest_column(known.cell)));
        row.extend(self.has_commands.then(|| before_column(known.status)));
        row
    }

    fn point_row(
        &self,
        known: TrialRow<'_>,
        point: CurvePoint,
        metric: impl Fn(&str) -> Option<f64>,
    ) -> Vec<Column> {
        let mut row = Vec::with_capacity(8 + self.metrics.len());
        row.extend(point_columns(known.seed, known.status, point));
        row.extend(self.metrics.iter().filter_map(|columns| columns.of_point(metric(columns.metric))));
        row
    }

    /// A row that has every column.
    fn blank_row(&self, sweep: &Sweep) -> Vec<Column> {
        let (cell, metrics, status) = (&Cell::default(), &Metrics::default(), TrialStatus::Pending);
        let known = TrialRow {
            sweep,
            place: (0, 0),
            cell,
            seed: 0,
            status,
            metrics,
            tuned: None,
            last_loss: None,
            record: None,
        };
        let rest = match self.options {
            RowRequest { curves: true, .. } => {
                self.point_row(known, CurvePoint { samples: 0, loss: 0.0 }, |_| None)
            }
            RowRequest { trials: true, .. } => self.trial_row(known),
            _ => return self.cell_row(sweep, cell, &CellFindings::default(), None, None),
        };
        [self.start_row(sweep, cell, None), rest].concat()
    }

    fn kept_columns(&self, campaign: &Campaign, row: &[Column]) -> Result<Option<Vec<usize>>, BadChoice> {
        let RowRequest { format, curves, ref columns, .. } = self.options;
        if columns.is_empty() {
            let is_shown = |&index: &usize| {
                !THRESHOLD_COLUMNS.contains(&row[index].0)
                    && (row[index].0 != LOSS || self.has_commands || !self.has_datasets)
            };
            let hides_some = format.is_table() && !curves && !campaign.has_thresholds();
            return Ok(hides_some.then(|| (0..row.len()).filter(is_shown).collect()));
        }
        let mut kept = Vec::new();
        for wanted in columns {
            let unknown = || BadChoice::NoColumn(wanted.clone(), some_of(row.iter().map(|&(name, _)| name)));
            let index = row.iter().position(|&(name, _)| name == wanted.trim()).ok_or_else(unknown)?;
            kept.extend((!kept.contains(&index)).then_some(index));
        }
        Ok(Some(kept))
    }

    fn narrowed(&self, row: Vec<Column>) -> Vec<Column> {
        match &self.kept {
            Some(kept) => kept.iter().map(|&index| row[index].clone()).collect(),
            None => row,
        }
    }

    /// Writes the columns of the trial's cell, and then `rest`.
    fn write_of(&mut self, known: TrialRow<'_>, rest: Vec<Column>) {
        let TrialRow { sweep, place, cell, tuned, .. } = known;
        let last = self.start.take().filter(|(last, _)| *last == place);
        let repeats = last.is_some();
        let start = last.map_or_else(|| self.start_row(sweep, cell, tuned), |(_, start)| start);
        match self.kept {
            Some(_) => self.write([&start[..], &rest].concat()),
            None => self.encoder.row_from(&start, repeats, rest),
        }
        self.start = Some((place, start));
    }

    fn write(&mut self, row: Vec<Column>) {
        self.encoder.row(self.narrowed(row));
    }
}

/// What a reader should know about a cell, and cannot see in its row.
fn remarks(sweep: &Sweep, cell: &Cell, found: &CellFindings) -> impl Iterator<Item = &'static str> + use<> {
    let remarks = [
        (
            found.tuned == Some(Tuned::NoValue),
            "no candidate gave the metric that `minimize` or `maximize` names, so the first one is used",
        ),
        (
            found.is_one_run(cell),
            "every seed gave the very same numbers, so there is no interval; check that the program uses its seed",
        ),
        (
            !cell.trainer.is_built_in() && found.summary(sweep, cell).is_coarse,
            "the gaps between the reports decide the interval, so report more often",
        ),
        (
            found.failed() > 0 && found.usable().next().is_some(),
            "failed trials are left out, which biases the estimates if failures are related to results; \
             only the interval of a median allows for that",
        ),
    ];
    remarks.into_iter().filter(|&(applies, _)| applies).map(|(_, remark)| remark)
}
