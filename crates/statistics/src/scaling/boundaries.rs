//! What a `boundary` found along each line of cells, in words.

use latentsweep_common::counted;

use super::axes::AxisKey;
use super::scope::Scope;
use crate::digits::four_digits;
use crate::findings::SweepFindings;
use crate::search::{Boundary, BoundaryStatus, Probe};
use crate::selection::key_name;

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
    /// How many values were trained, and how many were taken for failures.
    pub fn counts(&self) -> [usize; 2] {
        let count =
            |test: fn(Probe) -> bool| self.boundary.line.iter().filter(|(.., probe)| test(*probe)).count();
        [count(|probe| matches!(probe, Probe::Reached(_))), count(|probe| probe == Probe::Assumed)]
    }

    /// Plain text, which may hold what a user typed.
    pub fn sentence(&self) -> String {
        let (axis, Boundary { line, seeds, status, value, interval }) =
            (key_name(self.scope.parameter()), self.boundary);
        let reaches_below = self.boundary.reaches_below() == Some(true);
        let crossing = value.map(|value| format!("{axis} = {}", four_digits(value))).unwrap_or_default();
        let claim = match status {
            BoundaryStatus::Unfinished => format!("the search along {axis} has not finished"),
            BoundaryStatus::NoCrossing => format!(
                "there is no crossing along {axis}: {} half the seeds reach at both ends and in the middle",
                if reaches_below { "at least" } else { "fewer than" }
            ),
            BoundaryStatus::NotMonotone => {
                let how = match value {
                    Some(_) => format!(", and {crossing} may be one crossing of several"),
                    None => ": the middle differs from both ends".to_owned(),
                };
                format!("the share that reaches is not monotone along {axis}{how}")
            }
            BoundaryStatus::Found => {
                let limit =
                    |end: f64| if end.is_finite() { four_digits(end) } else { "beyond the axis".to_owned() };
                let spell = |[low, high]: [f64; 2]| format!("95% interval {} to {}", limit(low), limit(high));
                let interval = interval.map_or("no interval, which takes 6 seeds".to_owned(), spell);
                let side = if reaches_below { "up to" } else { "from" };
                format!("half the seeds reach {side} {crossing} ({interval})")
            }
        };
        let start = self.scope.place().map_or("In this sweep".to_owned(), |place| format!("At {place}"));
        let [trained, assumed] = self.counts();
        let (seeds, values) = (counted(*seeds, "seed"), counted(line.len(), "value"));
        let mut sentence = format!("{start}, {claim}. Trained with {seeds}: {trained} of {values}");
        sentence.extend(
            (assumed > 0).then(|| format!("; assumed to fail, being below the Bayes loss: {assumed}")),
        );
        sentence + "."
    }
}
