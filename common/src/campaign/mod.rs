//! Campaigns: from what the user typed to checked, lazy grids.
//!
//! `file` and `argument` read text into one `syntax` tree. `reader` gives its keys and values their
//! meaning, `layers` stacks the scopes of a sweep into a `grid`, and `resolve` checks the whole.
//! Every stage notes a `problem` and carries on, so that one report holds all the mistakes.

mod argument;
mod axis;
mod command;
mod compute;
mod draws;
mod exclude;
mod file;
mod formulas;
mod grid;
mod help;
mod json_schema;
mod layers;
pub(crate) mod limits;
mod params;
mod precision;
mod problem;
mod range;
mod reader;
mod render;
mod resolve;
mod retype;
mod rewrite;
mod scope;
mod searches;
mod settings;
mod source;
mod stored;
mod sweep;
mod syntax;
mod unused;
mod violation;
mod vocabulary;
mod written;

use std::collections::BTreeSet;

pub use self::help::parameter_help;
pub use self::json_schema::campaign_schema;
pub use self::limits::{MAX_FILE_BYTES, MAX_TRIALS};
pub use self::precision::Precision;
use self::problem::{Problem, Problems};
use self::reader::{Level, ScopeReader};
pub use self::render::CampaignError;
pub use self::scope::Objective;
use self::scope::Scope;
pub use self::searches::Tuning;
use self::settings::DEFAULT_PRIORITY;
pub use self::source::Source;
pub use self::stored::{CampaignState, StoredCampaign};
pub use self::sweep::{Sweep, SweepAxis};
pub use self::written::Written;
use crate::cell::parameter::Parameter;
use crate::cell::{Cell, PARAMETERS};
use crate::values::dataset::Catalog;

/// The parameters that have a column, if they apply, even where a campaign leaves them at their defaults.
const STANDING_COLUMNS: [&str; 3] = ["model", "d", "delta"];

/// A named set of sweeps, all of whose trials are valid.
#[derive(Clone, Debug)]
pub struct Campaign {
    name: String,
    priority: u32,
    target_accuracy: Option<f64>,
    law: Option<String>,
    datasets: Catalog,
    sweeps: Vec<Sweep>,
    columns: Vec<&'static Parameter>,
    warnings: Option<String>,
}

impl Campaign {
    /// Reads and checks a campaign. Time and memory are bounded whatever the source holds.
    pub fn parse(source: &Source) -> Result<Self, CampaignError> {
        let (mut problems, mut warnings) = (Problems::default(), Problems::default());
        problems.check(check_size(source)).ok_or_else(|| CampaignError::new(&problems, source))?;
        let source = &source.normalised();

        let file = file::read_file(&source.text, &mut problems);
        let arguments = argument::read_arguments(&source.overrides, &mut problems);
        // A grid with a line missing would only suggest mistakes that are not there.
        let is_complete = problems.is_empty();
        let mut reader = ScopeReader::new(&mut problems, &source.datasets, &file, &arguments);
        let top = reader.read(&file, Level::Top);
        let command_line = reader.read(&arguments, Level::CommandLine);
        let parameters: Vec<_> = PARAMETERS.iter().chain(reader.params).collect();
        let datasets = reader.datasets;
        if !is_complete || problems.has_more {
            return Err(CampaignError::new(&problems, source));
        }

        if file.is_empty() && arguments.is_empty() && !source.file_name.is_empty() {
            warnings.add(Problem::new("the campaign file sets nothing, so every key has its default"));
        }
        params::misplaced_settings(&file).for_each(|warning| warnings.add(warning));
        let name = match command_line.name.as_ref().or(top.name.as_ref()) {
            Some(name) => name.value.clone(),
            None => problems.check(default_name(source)),
        };
        let sweeps = resolve::resolve_sweeps(&top, &command_line, &parameters, &mut problems, &mut warnings);
        problems.check(searches::check_settings_are_used(&top, &command_line));
        let target_accuracy = command_line.target_accuracy.as_ref().or(top.target_accuracy.as_ref());
        if let Some(idle) =
            target_accuracy.filter(|_| problems.is_empty() && !has_cell(&sweeps, Cell::uses_dataset))
        {
            problems.add(Problem::new("`target_accuracy` needs a campaign with a `dataset`").at(idle.place));
        }
        let priority = [&command_line, &top].iter().find_map(|scope| scope.counts.get("priority")?.value);
        match name {
            Some(name) if problems.is_empty() => Ok(Self {
                name,
                priority: priority.unwrap_or(DEFAULT_PRIORITY) as u32,
                target_accuracy: target_accuracy.and_then(|setting| setting.value),
                law: command_line.law.clone().or(top.law.clone()).filter(|law| law != "none"),
                datasets,
                columns: columns(source, &top, &command_line, &parameters, &sweeps),
                sweeps,
                warnings: render::render_warnings(&warnings, source),
            }),
            _ => Err(CampaignError::new(&problems, source)),
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The campaign's weight when it shares workers with others.
    pub fn priority(&self) -> u32 {
        self.priority
    }

    /// The accuracy for which rows give the training size that reaches it.
    pub fn target_accuracy(&self) -> Option<f64> {
        self.target_accuracy
    }

    /// The formula that its reports fit.
    pub fn law(&self) -> Option<&str> {
        self.law.as_deref()
    }

    /// The datasets that its text names, and the archives of its commands' files.
    pub fn datasets(&self) -> &Catalog {
        &self.datasets
    }

    pub fn uses_datasets(&self) -> bool {
        has_cell(&self.sweeps, Cell::uses_dataset)
    }

    /// Whether any sweep adds seeds until its cells meet a `precision`.
    pub fn has_precision(&self) -> bool {
        self.sweeps.iter().any(|sweep| sweep.precision().is_some())
    }

    /// Whether any sweep chooses its trials as it goes, by `precision`, `tune` or `boundary`.
    pub fn has_search(&self) -> bool {
        self.sweeps.iter().any(Sweep::has_search)
    }

    /// Whether any of its cells counts the samples to a threshold.
    pub fn has_thresholds(&self) -> bool {
        has_cell(&self.sweeps, Cell::has_threshold)
    }

    /// Whether any of its cells runs the user's own program.
    pub fn has_commands(&self) -> bool {
        has_cell(&self.sweeps, |cell| cell.command.is_some())
    }

    pub fn sweeps(&self) -> &[Sweep] {
        &self.sweeps
    }

    /// The number of trial rows, before a search adds or saves any. A trial that two sweeps share counts twice.
    pub fn trial_count(&self) -> u64 {
        self.sweeps.iter().map(Sweep::trial_count).sum()
    }

    /// All the trials that its searches could come to want.
    pub fn most_trials(&self) -> u64 {
        self.sweeps.iter().map(Sweep::most_trials).sum()
    }

    /// The parameters that its rows show, in order.
    pub fn columns(&self) -> &[&'static Parameter] {
        &self.columns
    }

    /// Every parameter of its trainers, including those that [`Self::columns`] leaves out as never set.
    pub fn all_columns(&self) -> Vec<&'static Parameter> {
        let own = self.columns.iter().copied().filter(|parameter| !parameter.is_built_in());
        applying(Parameter::all().iter().chain(own), &self.sweeps)
    }

    /// A plain report of what is legal but probably unintended, such as an `exclude` that matches nothing.
    pub fn warnings(&self) -> Option<&str> {
        self.warnings.as_deref()
    }
}

fn check_size(source: &Source) -> Result<(), Problem> {
    if source.text.len() > MAX_FILE_BYTES {
        return Err(Problem::new(
            "a campaign file must be at most 1 MiB; a range such as { from, to, step } can replace a long list",
        ));
    }
    if source.overrides.iter().map(|argument| argument.len() + 1).sum::<usize>() > MAX_FILE_BYTES {
        return Err(Problem::new("the key=value arguments must be at most 1 MiB in all"));
    }
    Ok(())
}

fn default_name(source: &Source) -> Result<String, Problem> {
    let name = source.default_name.as_deref().ok_or_else(|| Problem::new("the campaign has no name"));
    name.and_then(vocabulary::check_name)
        .map_err(|problem| problem.help("give it one with name=NAME, or with name = \"NAME\" in the file"))
}

/// `property` must be one that the cells of a trainer share within a sweep.
fn has_cell(sweeps: &[Sweep], property: impl Fn(&Cell) -> bool) -> bool {
    sweeps.iter().any(|sweep| sweep.cell_of_each_trainer().iter().any(&property))
}

fn columns(
    source: &Source,
    top: &Scope,
    command_line: &Scope,
    parameters: &[&'static Parameter],
    sweeps: &[Sweep],
) -> Vec<&'static Parameter> {
    let scopes = || [top, command_line].into_iter().chain(top.sweeps.iter().map(|(_, scope)| scope));
    let commands: BTreeSet<_> = sweeps.iter().flat_map(Sweep::commands).collect();
    let is_shown = |path| match path {
        "command" => commands.len() > 1,
        _ => {
            // The top level is the first scope.
            let mut scopes = scopes().skip(usize::from(source.keeps_earlier_default(path)));
            STANDING_COLUMNS.contains(&path) || scopes.any(|scope| scope.axes.contains_key(path))
        }
    };
    applying(parameters.iter().copied().filter(|parameter| is_shown(parameter.path)), sweeps)
}

/// Those of `parameters` that apply to the trainer of some cell, with one for each name.
fn applying(
    parameters: impl Iterator<Item = &'static Parameter>,
    sweeps: &[Sweep],
) -> Vec<&'static Parameter> {
    let trainers: Vec<_> = sweeps.iter().flat_map(|sweep| sweep.grid.trainers()).collect();
    let applies = |parameter: &Parameter| trainers.iter().any(|&trainer| parameter.applies_to(trainer));
    // A user's param shares the column of a built-in parameter of the same name.
    let mut names = BTreeSet::new();
    parameters.filter(|parameter| applies(parameter) && names.insert(parameter.name())).collect()
}
