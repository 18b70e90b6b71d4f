//! The three scopes that make one sweep, and the grid that they describe.

use std::collections::BTreeSet;

use super::axis::Axis;
use super::draws::Draw;
use super::exclude::Rule;
use super::grid::Grid;
use super::limits::{Allowance, Overspent, ZIP_WORK};
use super::problem::{Input, Place, Problem, Problems};
use super::scope::{Objective, Scope, Setting, Values};
use super::settings::DEFAULT_CANDIDATES;
use crate::cell::SIGNAL_KEYS;
use crate::cell::parameter::Parameter;
use crate::text::number::counted;
use crate::trial::metrics::LOSS;
use crate::values::value::Value;

/// A key takes its value from the first of these that sets it.
#[derive(Clone, Copy)]
pub(super) struct Layers<'a> {
    pub(super) command_line: &'a Scope,
    pub(super) sweep: &'a Scope,
    pub(super) top: &'a Scope,
    /// The built-in parameters, and then the user's params.
    pub(super) parameters: &'a [&'static Parameter],
}

impl<'a> Layers<'a> {
    pub(super) fn first<T>(self, setting: impl Fn(&'a Scope) -> Option<T>) -> Option<T> {
        [self.command_line, self.sweep, self.top].into_iter().find_map(setting)
    }

    /// Where the values of the parameter `name` are written.
    pub(super) fn place(self, name: &str) -> Option<Place> {
        self.axis(name).map(|setting| setting.place)
    }

    pub(super) fn axis(self, name: &str) -> Option<&'a Setting<Values>> {
        self.scope_of(name)?.axes.get(name)
    }

    /// One way to give the signal also overrides the others.
    fn scope_of(self, name: &str) -> Option<&'a Scope> {
        // `d=50` on the command line gives no param to a sweep that the file leaves without it.
        let is_declared = || [self.sweep, self.top].iter().any(|scope| scope.axes.contains_key(name));
        if self.command_line.overridden_params.contains(&name) && !is_declared() {
            return None;
        }
        let overrides = |scope: &Scope| SIGNAL_KEYS.contains(&name) && scope.signal.is_some();
        self.first(|scope| (scope.axes.contains_key(name) || overrides(scope)).then_some(scope))
    }

    pub(super) fn seeds(self) -> Option<&'a Setting<Axis>> {
        self.first(|scope| scope.seeds.as_ref())
    }

    pub(super) fn count(self, key: &str) -> Option<&'a Setting<u64>> {
        self.first(|scope| scope.counts.get(key))
    }

    pub(super) fn tune(self) -> Option<&'a Setting<Vec<&'static Parameter>>> {
        self.first(|scope| scope.tune.as_ref())
    }

    /// The keys that `tune` names, and those that are drawn from a range, unless `tune` is none.
    pub(super) fn tuned(self) -> Vec<&'static Parameter> {
        let named = self.tune().map(|setting| setting.value.clone().unwrap_or_default());
        let drawn = self.drawn().map(|(parameter, ..)| parameter);
        match named {
            Some(named) if named.is_empty() => named,
            named => named.into_iter().flatten().chain(drawn).collect(),
        }
    }

    pub(super) fn drawn(self) -> impl Iterator<Item = (&'static Parameter, Draw, Place)> {
        self.parameters.iter().filter_map(move |&parameter| {
            let setting = self.axis(parameter.path)?;
            Some((parameter, setting.value.as_ref()?.draw?, setting.place))
        })
    }

    pub(super) fn objective(self) -> Option<&'a Setting<Option<Objective>>> {
        self.first(|scope| scope.objective.as_ref())
    }

    /// Whether a mistake in the key's values has been reported already.
    pub(super) fn is_faulty(self, name: &str) -> bool {
        self.axis(name).is_some_and(|setting| setting.value.is_none())
    }

    /// A sweep's rules add to the top level's. The command line's replace both.
    pub(super) fn rules(self) -> impl Iterator<Item = &'a Rule> {
        let lists = match &self.command_line.exclude {
            Some(rules) => [Some(rules), None],
            None => [self.top.exclude.as_ref(), self.sweep.exclude.as_ref()],
        };
        lists.into_iter().flatten().flatten()
    }

    /// A faulty axis stands at its default, so that the rest can still be checked.
    pub(super) fn grid(self, work: &mut Allowance, problems: &mut Problems) -> Result<Grid, Overspent> {
        let zipped = self.zipped(problems);
        let mut groups = Vec::new();
        let mut zip_group = Vec::new();
        let mut zip_index = None;
        for &parameter in self.parameters {
            match self.axis(parameter.path).and_then(|setting| setting.value.as_ref()) {
                Some(Values { draw: Some(_), .. }) => {}
                Some(values) if zipped.contains(&parameter) => {
                    zip_index.get_or_insert(groups.len());
                    zip_group.push((parameter, values));
                }
                Some(values) => groups.push(vec![(parameter, values.distinct.clone())]),
                None if parameter.path == "threshold" && self.asks_for_loss() => {
                    groups.push(vec![(parameter, Axis::listed(vec![Value::Word("none")]))]);
                }
                None => {}
            }
        }
        if let Some(index) = zip_index {
            groups.insert(index, without_repeated_rows(&zip_group, work)?);
        }
        groups.extend(self.draws(work)?);
        let tuned = self.tuned();
        // Tuned keys change fastest, so that the order of the rows does not depend on the winners.
        groups.sort_by_key(|group| group.iter().any(|(parameter, _)| tuned.contains(parameter)));
        Ok(Grid::new(groups))
    }

    /// Whether the final loss is ranked or fitted, so that the default threshold must not stop trials early.
    fn asks_for_loss(self) -> bool {
        let objective = self.objective().and_then(|setting| setting.value.as_ref()?.as_ref());
        objective.is_some_and(|objective| objective.metric == LOSS)
            || self.first(|scope| scope.law.as_ref()).is_some_and(|law| law != "none")
    }

    /// The candidates of the keys that are drawn from a range, as one group of axes.
    fn draws(self, work: &mut Allowance) -> Result<Option<Vec<(&'static Parameter, Axis)>>, Overspent> {
        let count = self.count("candidates").and_then(|count| count.value).unwrap_or(DEFAULT_CANDIDATES);
        let mut drawn = Vec::new();
        for (dimension, (parameter, draw, _)) in self.drawn().enumerate() {
            work.spend(count * ZIP_WORK)?;
            let written = draw.values(dimension, count);
            drawn.push((parameter, Values { distinct: written.without_repeats(), written, draw: None }));
        }
        let group: Vec<_> = drawn.iter().map(|(parameter, values)| (*parameter, values)).collect();
        (!group.is_empty()).then(|| without_repeated_rows(&group, work)).transpose()
    }

    fn zipped(self, problems: &mut Problems) -> &'a [&'static Parameter] {
        let Some(Setting { place, value: Some(zipped) }) = self.first(|scope| scope.zip.as_ref()) else {
            return &[];
        };
        if let Some((key, ..)) = self.drawn().find(|(key, ..)| zipped.contains(key)) {
            let problem =
                Problem::new(format!("`{}` is drawn from a range, and cannot be zipped", key.key()));
            problems.add(problem.at(*place).help("keys that are drawn advance together already"));
            return &[];
        }
        let mut lengths = Vec::new();
        for name in zipped.iter().map(|parameter| parameter.path) {
            let Some((scope, setting)) = self.scope_of(name).zip(self.axis(name)) else {
                let problem = Problem::new(format!("`zip` names `{name}`, which a sweep does not set"));
                problems.add(
                    problem.at(*place).help(format!("list values for `{name}`, or take it out of `zip`")),
                );
                continue;
            };
            let len = setting.value.as_ref().map(|values| values.written.len());
            lengths.extend(len.or(scope.faulty_lengths.get(name).copied()).map(|len| (name, setting, len)));
        }
        if lengths.windows(2).any(|pair| pair[0].2 != pair[1].2) {
            let mut problem = Problem::new("the axes in `zip` must have the same length").at(*place);
            for (name, setting, len) in &lengths {
                problem = problem.labelled(setting.place, format!("`{name}` has {}", counted(*len, "value")));
            }
            if lengths.iter().any(|(_, setting, _)| setting.place.input != Input::File) {
                problem = problem.help("give them all as many values, or add 'zip=[]' to cross them instead");
            }
            problems.add(problem);
        }
        zipped
    }
}

/// Zipped axes may each repeat a value. Only a repeat of all of them at once is dropped.
fn without_repeated_rows(
    group: &[(&'static Parameter, &Values)],
    work: &mut Allowance,
) -> Result<Vec<(&'static Parameter, Axis)>, Overspent> {
    let axes = group.iter().map(|&(parameter, values)| (parameter, values.written.clone()));
    if group.iter().any(|(_, values)| values.distinct.len() == values.written.len()) {
        return Ok(axes.collect());
    }
    let len = group.iter().map(|(_, values)| values.written.len()).min().unwrap_or(0);
    work.spend(len * group.len() as u64 * ZIP_WORK)?;
    let row = |index| group.iter().map(|(_, values)| values.written.get(index)).collect::<Vec<_>>();
    let mut seen = BTreeSet::new();
    let kept: Vec<_> = (0..len).filter(|&index| seen.insert(row(index))).collect();
    let keep = |axis: Axis| Axis::listed(kept.iter().map(|&index| axis.get(index)).collect());
    Ok(axes.map(|(parameter, axis)| (parameter, keep(axis))).collect())
}
