//! What follows when a parameter does not apply to a trainer: cells coincide, or a setting is idle.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;

use super::grid::{Dimension, Grid};
use super::layers::Layers;
use super::limits::{Allowance, Overspent, ZIP_WORK};
use super::problem::{Place, Problem, Problems};
use crate::cell::choices::Trainer;
use crate::cell::parameter::Parameter;
use crate::text::wording::{listed, quoted};
use crate::values::field::Field;

/// Drops each cell that equals an earlier one, since they differ only in what their trainer ignores.
pub(super) fn drop_repeated_cells(
    grid: &Grid,
    dropped: &mut FixedBitSet,
    work: &mut Allowance,
) -> Result<(), Overspent> {
    let coordinate = grid.coordinate("trainer");
    for trainer in grid.trainers() {
        let mut idle = Vec::new();
        for dimension in grid.dimensions.iter().filter(|dimension| dimension.len > 1) {
            if dimension.axes.iter().any(|(parameter, _)| !parameter.applies_to(trainer)) {
                idle.push((dimension, first_alike(dimension, trainer, work)?));
            }
        }
        if idle.is_empty() {
            continue;
        }
        dropped.grow(grid.size as usize);
        let mut seen = FixedBitSet::with_capacity(grid.size as usize);
        let word = trainer.to_value();
        for position in 0..grid.size {
            if dropped.contains(position as usize)
                || coordinate.is_some_and(|at| grid.value(at, position) != word)
            {
                continue;
            }
            let first = idle.iter().fold(position, |first, (dimension, alike)| {
                let index = dimension.index_at(position);
                first - (index - alike.get(index as usize).unwrap_or(&0)) * dimension.stride
            });
            if seen.put(first as usize) {
                dropped.insert(position as usize);
            }
        }
    }
    Ok(())
}

/// For each index of a dimension, the first that `trainer` cannot tell from it. Empty if that is always 0.
fn first_alike(dimension: &Dimension, trainer: Trainer, work: &mut Allowance) -> Result<Vec<u64>, Overspent> {
    let used: Vec<_> = dimension.axes.iter().filter(|(parameter, _)| parameter.applies_to(trainer)).collect();
    if used.is_empty() {
        return Ok(Vec::new());
    }
    work.spend(dimension.len * used.len() as u64 * ZIP_WORK)?;
    let row = |index| used.iter().map(|(_, axis)| axis.get(index)).collect::<Vec<_>>();
    let mut firsts = BTreeMap::new();
    Ok((0..dimension.len).map(|index| *firsts.entry(row(index)).or_insert(index)).collect())
}

/// Which trainers each setting reaches, over the sweeps of a campaign.
#[derive(Default)]
pub(super) struct Reach {
    settings: BTreeMap<Place, (&'static Parameter, Vec<Trainer>)>,
    trainers: Vec<Trainer>,
}

impl Reach {
    pub(super) fn add(&mut self, layers: Layers<'_>, grid: &Grid) {
        // A misspelt trainer might have used anything.
        let trainers = if layers.is_faulty("trainer") { Trainer::all().collect() } else { grid.trainers() };
        extend(&mut self.trainers, &trainers);
        for &parameter in layers.parameters {
            if let Some(place) = layers.place(parameter.path) {
                extend(&mut self.settings.entry(place).or_insert((parameter, Vec::new())).1, &trainers);
            }
        }
    }

    /// A setting is an error if no trainer of the campaign uses it, and draws a warning if only other sweeps' do.
    pub(super) fn report(&self, problems: &mut Problems, warnings: &mut Problems) {
        for (place, (parameter, reached)) in &self.settings {
            let is_used_by =
                |trainers: &[Trainer]| trainers.iter().any(|&trainer| parameter.applies_to(trainer));
            let (list, scope) = match (is_used_by(reached), is_used_by(&self.trainers)) {
                (true, _) => continue,
                (false, true) => (&mut *warnings, "here"),
                (false, false) => (&mut *problems, "in this campaign"),
            };
            let message = format!("no trainer {scope} uses `{}`", parameter.path);
            let label = format!("means nothing to {}", names(reached));
            let help = match Parameter::of_user(parameter.name()) {
                own if self.trainers.iter().any(|&trainer| own.applies_to(trainer)) => {
                    "to pass it to your program, declare it under [params]".to_owned()
                }
                _ => format!("remove it, or set `trainer` to {}", names(&parameter.trainers())),
            };
            list.add(Problem::new(message).labelled(*place, label).help(help));
        }
    }
}

fn extend(trainers: &mut Vec<Trainer>, more: &[Trainer]) {
    *trainers =
        Trainer::all().filter(|trainer| trainers.contains(trainer) || more.contains(trainer)).collect();
}

fn names(trainers: &[Trainer]) -> String {
    listed(trainers.iter().map(|trainer| quoted(trainer.name)).collect(), "or")
}
