//! What a `boundary` found along each line of cells, in words.

use latentsweep_common::counted;

use super::axes::AxisKey;
use super::scope::Scope;
use crate::digits::four_digits;
use crate::findings::SweepFindings;
use crate::search::{Boundary, BoundaryStatus, Probe};

pub struct BoundaryAnswer<'a> {
    pub scope: Scope,
    pub boundary: &'a Boundary,
}

pub fn boundaries(findings: &SweepFindings) -> Vec<BoundaryAnswer<'_>> {
    let sweep = &findings.sweep;
    let Some((parameter, axis)) = sweep.boundary() else { return Vec::new() };
    let answers = findings.boundaries.iter().map(|boundary| {
        let positions = boundary.line.iter().flat_map(|&(row, ..)| sweep.candidates(row)).collect();
        let key = AxisKey { axis: axis.clone(), parameter };
        BoundaryAnswer { scope: Scope { sweep: sweep.clone(), key, positions }, boundary }
    });
    answers.collect()
}

impl BoundaryAnswer<'_> {
    /// The name of the parameter that it is along.
    pub fn axis(&self) -> &'static str {
        self.scope.key.parameter.name()
    }

    /// How many values were trained, and how many were taken for failures.
    pub fn counts(&self) -> [usize; 2] {
        let count =
            |test: fn(Probe) -> bool| self.boundary.line.iter().filter(|(.., probe)| test(*probe)).count();
        [count(|probe| matches!(probe, Probe::Reached(_))), count(|probe| probe == Probe::Assumed)]
    }

    /// Plain text, which may hold what a user typed.
    pub fn sentence(&self) -> String {
        let (axis, Boundary { line, seeds, status, value, interval }) = (self.axis(), self.boundary);
        let reaches_below = self.boundary.reaches_below() == Some(true);
        let crossing = value.map(|value| format!("{axis} = {}", four_digits(value))).unwrap_or_default();
        let claim = match status {
            BoundaryStatus::Unfinished => format!("the search along {axis} has not finished"),
            BoundaryStatus::NoCrossing => format!(
                "there is no crossing along {axis}: {} half the seeds reach at both ends and in the middle",
                if reaches_below { "at least" } else { "fewer than" }
            ),
            BoundaryStatus::NotMonotone if value.is_none() => {
                format!(
                    "the share that reaches is not monotone along {axis}: the middle differs from both ends"
                )
            }
            BoundaryStatus::NotMonotone => {
                format!(
                    "the share that reaches is not monotone along {axis}, and {crossing} may be one crossing of several"
                )
            }
            BoundaryStatus::Found => {
                let limit =
                    |end: f64| if end.is_finite() { four_digits(end) } else { "beyond the axis".to_owned() };
                let interval = interval
                    .map_or("no interval, which takes 6 seeds".to_owned(), |[low, high]| {
                        format!("95% interval {} to {}", limit(low), limit(high))
                    });
                format!(
                    "half the seeds reach {} {crossing} ({interval})",
                    if reaches_below { "up to" } else { "from" }
                )
            }
        };
        let start = self.scope.place().map_or("In this sweep".to_owned(), |place| format!("At {place}"));
        let [trained, assumed] = self.counts();
        let assumed =
            (assumed > 0).then(|| format!("; assumed to fail, being below the Bayes loss: {assumed}"));
        format!(
            "{start}, {claim}. Trained with {}: {trained} of {}{}.",
            counted(*seeds as usize, "seed"),
            counted(line.len(), "value"),
            assumed.unwrap_or_default()
        )
    }
}
