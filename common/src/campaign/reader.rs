//! Reads the settings of one scope: the top level, a sweep or the command line.

use super::axis::Axis;
use super::command::read_command;
use super::draws::{is_draw, read_draw};
use super::exclude::Rule;
use super::formulas::read_formula;
use super::limits::{Allowance, MAX_LISTED_STEPS, MAX_SWEEPS, MAX_TRIALS};
use super::params::{
    declare, declared_params, holds_params, is_one_value, range_domain, read_typed, tables_of,
};
use super::precision::read_precision;
use super::problem::{Place, Problem, Problems};
use super::range::{read_range, too_many_listed_steps};
use super::scope::{Objective, Scope, Setting, Values};
use super::settings::{Count, MEANINGS, OF_THE_WHOLE, count_named};
use super::syntax::{Entry, Node, Shape};
use super::vocabulary::{
    check_name, distinct_by, parameter_names, read_count, read_table, read_value, unknown_dataset,
    unknown_key,
};
use crate::cell::SIGNAL_KEYS;
use crate::cell::parameter::Parameter;
use crate::text::number::with_separators;
use crate::values::command::Command;
use crate::values::dataset::{Catalog, DatasetRef};
use crate::values::domain::{Domain, SEED_DOMAIN};
use crate::values::field::Field;
use crate::values::formula::Formula;
use crate::values::names::{SETTINGS, is_setting, standard_key};
use crate::values::value::Value;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Level {
    Top,
    Sweep,
    CommandLine,
}

pub(super) struct ScopeReader<'a> {
    problems: &'a mut Problems,
    listed_steps: Allowance,
    catalog: &'a Catalog,
    /// The part of the catalog that has been named.
    pub(super) datasets: Catalog,
    /// The command line names the datasets, so the store need not have those that the file names.
    overrides_dataset: bool,
    /// The user's own params, in the order of their first mention.
    pub(super) params: Vec<&'static Parameter>,
    /// The built-in parameters that the file sets, which a param of the same name does not hide.
    set_in_file: Vec<&'static str>,
    commands: usize,
}

impl<'a> ScopeReader<'a> {
    pub(super) fn new(
        problems: &'a mut Problems,
        catalog: &'a Catalog,
        file: &[Entry],
        arguments: &[Entry],
    ) -> Self {
        let overrides_dataset = arguments.iter().any(|entry| entry.key == "dataset");
        Self {
            problems,
            listed_steps: Allowance(MAX_LISTED_STEPS),
            catalog,
            datasets: Catalog::new(),
            overrides_dataset,
            params: declared_params(file),
            set_in_file: Vec::new(),
            commands: 0,
        }
    }

    pub(super) fn read(&mut self, entries: &[Entry], level: Level) -> Scope {
        let mut scope = Scope::default();
        // On the command line, the name of a setting means that setting, even if a param has it too.
        let is_set_here = |param: &&Parameter| level == Level::CommandLine && !is_setting(param.key());
        let params: Vec<_> = self.params.iter().copied().filter(is_set_here).collect();
        let param = |entry: &Entry| params.iter().copied().find(|param| param.key() == entry.written_key);
        let entries =
            distinct_by(entries, self.problems, |entry| param(entry).map_or(&entry.key, |param| param.key()));
        for entry in entries {
            if self.problems.has_more {
                break;
            }
            if let Some(param) = param(entry) {
                scope.overridden_params.push(param.path);
                self.set_parameter(param, &entry.value, &mut scope);
                if !self.set_in_file.contains(&param.key()) {
                    continue;
                }
            }
            self.read_entry(entry, level, &mut scope);
        }
        self.set_in_file.extend(scope.axes.keys());
        scope
    }

    fn read_entry(&mut self, entry: &Entry, level: Level, scope: &mut Scope) {
        let (key, node, place) = (entry.key.as_str(), &entry.value, entry.value.place);
        let misplaced = |message: &str| Problem::new(message).at(entry.key_place);
        match key {
            "name" => {
                let name = node.scalar(key).and_then(|name| check_name(name).map_err(|bad| bad.at(place)));
                scope.name = Some(Setting { place, value: self.problems.check(name) });
            }
            _ if level == Level::Sweep && OF_THE_WHOLE.contains(&key) => {
                let reason = "belongs to the whole campaign; move it above the first [[sweep]]";
                self.problems.add(misplaced(&format!("`{key}` {reason}")));
            }
            "target_accuracy" => {
                let value = self.problems.check(read_value((key, Domain::UnitInterval), node));
                scope.target_accuracy = Some(Setting { place, value: value.and_then(|it| it.number()) });
            }
            "law" => {
                let parsed = |text| Formula::parse(text).map_err(|reason| node.refusal(key, reason));
                scope.law = self.problems.check(node.scalar(key).and_then(parsed)).map(|law| law.to_string());
            }
            "seed" | "seeds" if scope.seeds.is_some() => self.problems.add(
                misplaced("give `seeds` (how many) or `seed` (which ones), not both")
                    .at(scope.seeds.as_ref().map(|seeds| seeds.place)),
            ),
            "seeds" => {
                let count = read_count((key, 1, MAX_TRIALS), node)
                    .map_err(|bad| bad.help("`seeds` says how many; to say which, write seed = [3, 7]"));
                scope.seeds = Some(Setting { place, value: self.problems.check(count).map(Axis::counting) });
            }
            _ if let Some(Count { key, max, .. }) = count_named(key) => {
                let value = self.problems.check(read_count((key, 1, max), node));
                scope.counts.insert(key, Setting { place, value });
            }
            "seed" => {
                let value = self.axis((key, SEED_DOMAIN), node).map(|axis| axis.without_repeats());
                scope.seeds = Some(Setting { place, value });
                scope.lists_seeds = true;
            }
            "precision" => {
                scope.precision = Some(Setting { place, value: self.problems.check(read_precision(node)) });
            }
            "tune" => scope.tune = Some(Setting { place, value: self.searched_keys(node) }),
            "minimize" | "maximize" if scope.objective.is_some() => self.problems.add(
                misplaced("give `minimize` or `maximize`, not both")
                    .at(scope.objective.as_ref().map(|other| other.place)),
            ),
            "minimize" | "maximize" => {
                let value = self.problems.check(node.scalar(key)).map(str::trim).map(|metric| {
                    (standard_key(metric) != "none")
                        .then(|| Objective { metric: metric.to_owned(), is_maximized: key == "maximize" })
                });
                scope.objective = Some(Setting { place, value });
            }
            "boundary" => {
                let keys = self.problems.check(node.scalar(key)).and_then(|_| self.searched_keys(node));
                scope.boundary = Some(Setting { place, value: keys.map(|keys| keys.first().copied()) });
            }
            "params" => self.read_params(node, scope),
            "zip" => scope.zip = Some(Setting { place, value: self.zip(node) }),
            "exclude" => {
                scope.exclude = Some(node.items().iter().filter_map(|rule| self.rule(rule)).collect())
            }
            "sweep" if level == Level::Top => scope.sweeps = self.sweeps(node),
            "sweep" => self.problems.add(misplaced("a sweep can only be a [[sweep]] table in the file")),
            "dataset" if self.overrides_dataset && level != Level::CommandLine => {}
            _ if let Some(parameter) = Parameter::named(key) => self.set_parameter(parameter, node, scope),
            _ => {
                let known = [&self.key_names()[..], &MEANINGS.map(|(key, ..)| key), &["sweep"]].concat();
                let problem = unknown_key(key, entry.key_place, &known);
                let is_param = self.param(&entry.written_key).is_some();
                self.problems.add(if is_param { problem.help("move it under [params]") } else { problem });
            }
        }
    }

    fn read_params(&mut self, node: &Node, scope: &mut Scope) {
        if !matches!(node.shape, Shape::Table(_)) {
            self.problems.add(Problem::new("`params` must be a table, headed [params]").at(node.place));
        }
        for entry in distinct_by(node.entries(), self.problems, |entry| &entry.written_key) {
            if let Some(param) = self.problems.check(declare(entry, &mut self.params)) {
                self.set_parameter(param, &entry.value, scope);
            }
        }
    }

    fn param(&self, written: &str) -> Option<&'static Parameter> {
        self.params.iter().copied().find(|param| param.key() == written)
    }

    fn key_names(&self) -> Vec<&'static str> {
        self.params.iter().map(|param| param.key()).chain(parameter_names()).collect()
    }

    fn set_parameter(&mut self, parameter: &Parameter, node: &Node, scope: &mut Scope) {
        let key = (parameter.key(), parameter.domain);
        let draw = is_draw(node).then(|| self.problems.check(read_draw(key, node)));
        let axis = draw.map_or_else(|| self.axis(key, node), |draw| draw.map(|draw| draw.values(0, 1)));
        let are_scalars = node.items().iter().all(|item| matches!(item.shape, Shape::Scalar(_)));
        if axis.is_none() && are_scalars && node.items().len() > 1 {
            scope.faulty_lengths.insert(parameter.path, node.items().len() as u64);
        }
        let value =
            axis.map(|written| Values { distinct: written.without_repeats(), written, draw: draw.flatten() });
        let is_auto = |values: &Values| values.distinct.values().all(|value| value == None::<f64>.to_value());
        if SIGNAL_KEYS.contains(&parameter.path)
            && !value.as_ref().is_some_and(is_auto)
            && let Some((other, place)) = scope.signal.replace((parameter.path, node.place))
        {
            let problem = Problem::new(format!("give `{other}` or `{}`, not both", parameter.path));
            self.problems
                .add(problem.at(node.place).at(place).help("each of them sets the strength of the signal"));
        }
        scope.axes.insert(parameter.path, Setting { place: node.place, value });
    }

    fn axis(&mut self, key @ (name, domain): (&str, Domain), node: &Node) -> Option<Axis> {
        match node.items() {
            [] => {
                let problem = node.refusal(name, "is empty, and needs at least one value");
                self.problems.check(Err(problem.help(format!("each value is {domain}"))))
            }
            [only] => self.item(key, only),
            items => {
                let (mut values, mut is_sound) = (Vec::new(), true);
                for item in items {
                    let axis = self.listed_item(key, item);
                    is_sound &= axis.is_some();
                    values.extend(axis.iter().flat_map(Axis::values));
                }
                is_sound.then(|| Axis::listed(values))
            }
        }
    }

    fn listed_item(&mut self, key: (&str, Domain), item: &Node) -> Option<Axis> {
        let axis = (!self.problems.has_more).then(|| self.item(key, item))??;
        if let Axis::Stepped { len, .. } = axis {
            self.problems
                .check(self.listed_steps.spend(len).map_err(|_| too_many_listed_steps(item.place)))?;
        }
        Some(axis)
    }

    /// One value, or a range.
    fn item(&mut self, key @ (name, domain): (&str, Domain), item: &Node) -> Option<Axis> {
        let value = match (domain, &item.shape) {
            _ if is_draw(item) => {
                Err(Problem::new(format!("a range to draw from must be the only value of `{name}`"))
                    .at(item.place))
            }
            _ if let Some(formula) = read_formula(key, item) => formula,
            (Domain::Dataset, _) => self.dataset(item),
            (Domain::Command, _) => Ok(self.command(item)?),
            (Domain::Typed, Shape::Table(entries)) if holds_params(entries) => {
                let fields: Vec<_> = entries.iter().map(|entry| self.axis(key, &entry.value)).collect();
                return self.problems.check(tables_of(
                    name,
                    item,
                    fields.into_iter().collect::<Option<_>>()?,
                ));
            }
            (Domain::Typed, Shape::Table(entries)) if !is_one_value(entries) => {
                return read_range(
                    (name, range_domain(entries)),
                    item,
                    &mut self.listed_steps,
                    self.problems,
                );
            }
            (Domain::Typed, _) => read_typed(name, item),
            (_, Shape::Table(entries)) if let Some(value) = read_table(key, entries) => value,
            (_, Shape::Table(_)) => return read_range(key, item, &mut self.listed_steps, self.problems),
            _ => read_value(key, item),
        };
        self.problems.check(value).map(|value| Axis::listed(vec![value]))
    }

    fn command(&mut self, item: &Node) -> Option<Value> {
        self.commands += 1;
        let archive = format!("[command] {}", self.commands);
        let known = |name: String| Some((name.clone(), *self.catalog.get(&name)?));
        self.datasets.extend(Command::parts(&archive).into_iter().filter_map(known));
        read_command(item, &archive, self.catalog, self.problems)
    }

    fn dataset(&mut self, item: &Node) -> Result<Value, Problem> {
        let name = item.scalar("dataset")?.trim();
        let Some(&id) = self.catalog.get(name).filter(|id| !id.is_archive()) else {
            self.problems.names_unknown_dataset = true;
            return Err(unknown_dataset(name, self.catalog).at(item.place));
        };
        self.datasets.insert(name.to_owned(), id);
        Ok(Value::Dataset(DatasetRef::new(name.to_owned(), id)))
    }

    /// The keys that `node` names, each once.
    fn keys(&mut self, node: &Node) -> Option<Vec<&'static Parameter>> {
        let mut parameters = Vec::new();
        for item in node.items() {
            let key = self.problems.check(item.scalar("a key"))?;
            let parameter = self.parameter(key, item.place)?;
            if !parameters.contains(&parameter) {
                parameters.push(parameter);
            }
        }
        Some(parameters)
    }

    fn searched_keys(&mut self, node: &Node) -> Option<Vec<&'static Parameter>> {
        let is_none = matches!(&node.shape, Shape::Scalar(word) if standard_key(word) == "none");
        if is_none { Some(Vec::new()) } else { self.keys(node) }
    }

    fn zip(&mut self, node: &Node) -> Option<Vec<&'static Parameter>> {
        let parameters = self.keys(node)?;
        if parameters.len() == 1 {
            let problem = Problem::new("`zip` needs at least two different keys").at(node.place);
            self.problems.add(problem.help("write zip = [\"d\", \"delta\"]"));
            return None;
        }
        Some(parameters)
    }

    fn rule(&mut self, node: &Node) -> Option<Rule> {
        if node.entries().is_empty() || self.problems.has_more {
            let problem = Problem::new("each item of `exclude` must be a table with at least one key");
            self.problems.add(problem.at(node.place).help("write exclude = [{ d = 90, model = \"bsc\" }]"));
            return None;
        }
        let is_param = |entry: &Entry| self.params.iter().any(|param| param.key() == entry.written_key);
        let entries = distinct_by(node.entries(), self.problems, |entry| {
            if is_param(entry) { &entry.written_key } else { &entry.key }
        });
        let term = |entry: &&Entry| {
            let parameter = self.parameter(&entry.written_key, entry.key_place)?;
            Some((parameter, self.axis((parameter.key(), parameter.domain), &entry.value)?))
        };
        let terms: Vec<_> = entries.iter().filter_map(term).collect();
        (terms.len() == entries.len()).then_some(Rule { place: node.place, terms })
    }

    /// A user's param hides a built-in parameter of the same name.
    fn parameter(&mut self, written: &str, place: Place) -> Option<&'static Parameter> {
        let key = &*standard_key(written);
        let parameter = self.param(written.trim()).or_else(|| Parameter::named(key));
        if parameter.is_none() && SETTINGS.contains(&key) {
            let message = format!("only a parameter can stand here, and `{key}` is not part of a cell");
            self.problems.add(Problem::new(message).at(place));
        } else if parameter.is_none() && !self.problems.has_more {
            self.problems.add(unknown_key(key, place, &self.key_names()));
        }
        parameter
    }

    fn sweeps(&mut self, node: &Node) -> Vec<(Place, Scope)> {
        if node.items().is_empty() {
            self.problems.add(Problem::new("`sweep` is empty; remove it, or add a [[sweep]]").at(node.place));
        }
        if let Some(extra) = node.items().get(MAX_SWEEPS) {
            let limit = with_separators(MAX_SWEEPS as u64);
            let problem = Problem::new(format!("a campaign may have at most {limit} sweeps")).at(extra.place);
            self.problems.add(problem.help("one sweep with `zip` can hold any list of cells"));
            return Vec::new();
        }
        let sweep = |item: &Node| match &item.shape {
            Shape::Table(entries) => Some((item.place, self.read(entries, Level::Sweep))),
            _ => {
                self.problems
                    .add(Problem::new("each sweep must be a table, headed [[sweep]]").at(item.place));
                None
            }
        };
        node.items().iter().filter_map(sweep).collect()
    }
}
