//! What is minimised, and what is measured, for one sample of a network with one output.

use latentsweep_common::{Cell, Loss, Metric};

/// Beyond this margin the logistic loss has no slope, which keeps subnormal numbers out of the gradients.
const FLAT_MARGIN: f64 = 30.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Objective {
    loss: Loss,
    metric: Metric,
}

impl Objective {
    pub(crate) fn of(cell: &Cell) -> Self {
        Self { loss: cell.loss, metric: cell.metric }
    }

    /// What the threshold applies to. It is never negative, and it is finite if and only if the output is.
    pub(crate) fn measure(self, output: f32, label: f64) -> f64 {
        let output = f64::from(output);
        let margin = label * output;
        match (self.metric, self.loss) {
            _ if !output.is_finite() => output.abs(),
            (Metric::Error, _) => f64::from(margin <= 0.0),
            (Metric::Loss, Loss::Squared) => (output - label) * (output - label),
            (Metric::Loss, Loss::Hinge) => (1.0 - margin).max(0.0),
            (Metric::Loss, Loss::Logistic) => (-margin).max(0.0) + libm::log1p(libm::exp(-margin.abs())),
        }
    }

    /// The derivative of the loss by the output.
    pub(crate) fn slope(self, output: f32, label: f64) -> f64 {
        let output = f64::from(output);
        let margin = label * output;
        match self.loss {
            Loss::Squared => 2.0 * (output - label),
            Loss::Hinge if margin < 1.0 => -label,
            Loss::Logistic if margin < FLAT_MARGIN => -label / (1.0 + libm::exp(margin)),
            Loss::Hinge | Loss::Logistic => 0.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOSSES: [Loss; 3] = [Loss::Squared, Loss::Hinge, Loss::Logistic];

    #[test]
    fn losses_have_the_values_of_their_formulas_even_far_out() {
        let at = |output| LOSSES.map(|loss| Objective { loss, metric: Metric::Loss }.measure(output, -1.0));
        assert_eq!(at(0.0), [1.0, 1.0, std::f64::consts::LN_2]);
        assert_eq!(at(1000.0), [1001.0 * 1001.0, 1001.0, 1000.0]);
        assert_eq!(at(-1000.0), [999.0 * 999.0, 0.0, 0.0]);
    }

    #[test]
    fn an_output_of_zero_is_an_error_and_one_that_is_not_finite_never_passes() {
        let error = Objective { loss: Loss::Squared, metric: Metric::Error };
        assert_eq!([-0.5, -0.0, 0.0, 0.5].map(|output| error.measure(output, 2.0)), [1.0, 1.0, 1.0, 0.0]);
        for objective in
            LOSSES.map(|loss| Objective { loss, metric: Metric::Loss }).into_iter().chain([error])
        {
            for output in [f32::INFINITY, f32::NEG_INFINITY, f32::NAN] {
                assert!(!objective.measure(output, 1.0).is_finite(), "{objective:?} at {output}");
            }
        }
    }
}
