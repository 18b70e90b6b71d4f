//! A formula whose names are split into variables, which cells give, and unknowns, which are fitted.

use latentsweep_common::Formula;

pub(super) const MAX_UNKNOWNS: usize = 8;

#[derive(Clone, Debug)]
pub struct Model {
    pub formula: Formula,
    pub variables: Vec<String>,
    pub(super) unknowns: Vec<String>,
}

impl Model {
    /// The value and its slope in each unknown, where the variables are `at`.
    pub(super) fn sloped(&self, at: &[f64], unknowns: &[f64]) -> (f64, [f64; MAX_UNKNOWNS]) {
        self.formula.sloped(&|name| {
            let mut slopes = [0.0; MAX_UNKNOWNS];
            let Some(index) = self.unknowns.iter().position(|unknown| unknown == name) else {
                return (self.variable(name).map_or(f64::NAN, |index| at[index]), slopes);
            };
            slopes[index] = 1.0;
            (unknowns[index], slopes)
        })
    }

    pub(super) fn value(&self, at: &[f64], unknowns: &[f64]) -> f64 {
        self.sloped(at, unknowns).0
    }

    pub(super) fn variable(&self, name: &str) -> Option<usize> {
        self.variables.iter().position(|variable| variable == name)
    }
}
