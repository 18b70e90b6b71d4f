//! The axis of samples, or of a metric, that sibling figures share so that they can be compared by eye.

use latentsweep_plot::Axis;
use serde_json::json;

use super::choices::Scale;
use super::reading::Statistic;
use super::view::View;

/// Samples that span more than this factor get a logarithmic axis.
const WIDE_SAMPLES: f64 = 8.0;
/// The same for a metric, which is often a share that reads best on a linear axis.
const WIDE_METRIC: f64 = 100.0;

pub(super) struct ValueAxis {
    title: String,
    scale: Scale,
    /// `None` if there is nothing to show.
    limits: Option<[f64; 2]>,
}

impl ValueAxis {
    /// For the colours of heat maps.
    pub(super) fn of_colours(view: &View, statistic: Statistic, values: impl Iterator<Item = f64>) -> Self {
        let limits = range(values);
        Self {
            title: statistic.title(view.nouns.is_some()),
            scale: scale(view, statistic, limits, 0.0),
            limits,
        }
    }

    /// It holds all the `heights`. The wide interval of two seeds may run off it, and must not flatten the rest.
    pub(super) fn of_heights(
        view: &View,
        statistic: Statistic,
        heights: impl Iterator<Item = f64>,
        interval_ends: impl Iterator<Item = f64>,
    ) -> Self {
        let heights = range(heights);
        let scale = scale(view, statistic, heights, WIDE_SAMPLES);
        let limits = heights.zip(range(interval_ends.chain(heights.into_iter().flatten())));
        let limits = limits.map(|([low, high], [bottom, top])| match scale {
            Scale::Log => {
                let margin = libm::pow(high / low, 0.05).max(1.1);
                [bottom.max(low / 2.0) / margin, top.min(2.0 * high) * margin]
            }
            Scale::Linear if statistic.is_metric() => {
                let [bottom, top] = [bottom.max(2.0 * low - high), top.min(2.0 * high - low)];
                [bottom - 0.07 * (top - bottom), top + 0.05 * (top - bottom)]
            }
            // Samples start from zero, so that a flat line looks flat.
            Scale::Linear => [0.0, 1.08 * top.min(1.5 * high)],
        });
        Self { title: statistic.title(view.nouns.is_some()), scale, limits }
    }

    pub(super) fn axis(&self) -> Axis {
        let axis = self.scale.axis(self.title.clone());
        if let Some([from, to]) = self.limits { axis.between(from, to) } else { axis }
    }

    pub(super) fn recipe(&self, column: &str) -> serde_json::Value {
        let limits = self.limits.filter(|[from, to]| from < to);
        json!({ "column": column, "label": self.title, "scale": self.scale.name(), "lim": limits })
    }
}

/// Logarithmic if the user says so or the range is wide, but never if that would hide a value of zero or less.
fn scale(view: &View, statistic: Statistic, range: Option<[f64; 2]>, wide_samples: f64) -> Scale {
    let [low, high] = range.unwrap_or([1.0; 2]);
    let is_wide = high > low * if statistic.is_metric() { WIDE_METRIC } else { wide_samples };
    let is_log = view.choices.y_scale.map_or(is_wide, |chosen| chosen == Scale::Log);
    if is_log && low > 0.0 { Scale::Log } else { Scale::Linear }
}

/// The least and the greatest of those that are finite.
pub(super) fn range(values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
    let finite = values.filter(|value| value.is_finite()).map(|value| [value; 2]);
    finite.reduce(|[low, high], [value, _]| [low.min(value), high.max(value)])
}
