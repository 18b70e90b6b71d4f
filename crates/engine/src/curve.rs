//! The learning curve: the losses of the training batches, averaged over windows that grow with the step.

use latentsweep_common::CurvePoint;

use crate::pace::Pace;

/// Each window is longer than the steps before it divided by this.
const GROWTH_DIVISOR: u64 = 64;

pub(crate) struct Curve {
    pace: Pace,
    points: Vec<CurvePoint>,
    /// The sum of the losses since the last point.
    pub(crate) open_sum: f64,
}

impl Curve {
    /// No count of steps has more windows than this.
    const MAX_POINTS: usize = 2700;

    pub(crate) fn new(pace: Pace) -> Self {
        Self { pace, points: Vec::with_capacity(Self::MAX_POINTS), open_sum: 0.0 }
    }

    /// Gives a new curve the mean `losses` of its first windows.
    pub(crate) fn restore(&mut self, losses: Vec<f32>) {
        let point = |(loss, end)| CurvePoint { samples: self.pace.samples(end), loss };
        self.points.extend(losses.into_iter().zip(window_ends()).map(point));
    }

    pub(crate) fn point_count_after(steps: u64) -> usize {
        window_ends().take_while(|&end| end <= steps).count()
    }

    pub(crate) fn points(&self) -> &[CurvePoint] {
        &self.points
    }

    /// Adds the loss of the batch of step number `step`, counting from 1.
    pub(crate) fn record(&mut self, step: u64, loss: f64) {
        self.open_sum += loss;
        let start = self.points.last().map_or(0, |point| self.pace.steps_within(point.samples));
        if Some(step) == window_end(start) {
            let loss = (self.open_sum / (step - start) as f64) as f32;
            // A finite loss can be too large for an `f32`.
            self.points.push(CurvePoint { samples: self.pace.samples(step), loss: loss.min(f32::MAX) });
            self.open_sum = 0.0;
        }
    }
}

fn window_end(start: u64) -> Option<u64> {
    start.checked_add(start / GROWTH_DIVISOR + 1)
}

fn window_ends() -> impl Iterator<Item = u64> {
    std::iter::successors(window_end(0), |&end| window_end(end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_budget_outgrows_the_reserved_points() {
        assert!(Curve::point_count_after(u64::MAX) <= Curve::MAX_POINTS);
    }

    #[test]
    fn a_point_is_the_mean_since_the_previous_one() {
        let mut curve = Curve::new(Pace::Fresh { first: 10, later: 10 });
        for step in 1..=67 {
            curve.record(step, step as f64);
        }
        assert_eq!(curve.points().len(), Curve::point_count_after(67));
        assert_eq!(
            curve.points()[63..],
            [CurvePoint { samples: 640, loss: 64.0 }, CurvePoint { samples: 660, loss: 65.5 }]
        );
    }
}
