//! The axis of samples, or of a metric, that sibling figures share so that they can be compared by eye.

use latentsweep_plot::{Axis, Scale};
use latentsweep_statistics::range;

use super::reading::Statistic;
use super::view::View;

/// Samples that span more than this factor get a logarithmic axis.
const WIDE_SAMPLES: f64 = 8.0;
/// The same for a metric, which is often a share that reads best on a linear axis.
const WIDE_METRIC: f64 = 100.0;

/// For the colours of heat maps.
pub(super) fn of_colours(view: &View, statistic: Statistic, values: impl Iterator<Item = f64>) -> Axis {
    spanning(view, statistic, range(values), 0.0)
}

/// It holds all the `heights`. The wide interval of two seeds may run off it, and must not flatten the rest.
pub(super) fn of_heights(
    view: &View,
    statistic: Statistic,
    heights: impl Iterator<Item = f64>,
    interval_ends: impl Iterator<Item = f64>,
) -> Axis {
    let axis = spanning(view, statistic, range(heights), WIDE_SAMPLES);
    let Some([low, high]) = axis.limits else { return axis };
    let [bottom, top] = range(interval_ends.chain([low, high])).unwrap_or([low, high]);
    if axis.is_log() {
        let margin = libm::pow(high / low, 0.05).max(1.1);
        axis.between(bottom.max(low / 2.0) / margin, top.min(2.0 * high) * margin)
    } else if statistic.is_metric() {
        let [bottom, top] = [bottom.max(2.0 * low - high), top.min(2.0 * high - low)];
        axis.between(bottom - 0.07 * (top - bottom), top + 0.05 * (top - bottom))
    } else {
        // Samples start from zero, so that a flat line looks flat.
        axis.between(0.0, 1.08 * top.min(1.5 * high))
    }
}

/// Logarithmic if the user says so or the range is wide, but never if that would hide a value of zero or less.
fn spanning(view: &View, statistic: Statistic, limits: Option<[f64; 2]>, wide_samples: f64) -> Axis {
    let [low, high] = limits.unwrap_or([1.0; 2]);
    let is_wide = high > low * if statistic.is_metric() { WIDE_METRIC } else { wide_samples };
    let is_log = view.choices.y_scale.map_or(is_wide, |chosen| chosen == Scale::Log);
    Axis { limits, ..Axis::new(Scale::log_if(is_log && low > 0.0), statistic.title(view.nouns.is_some())) }
}
