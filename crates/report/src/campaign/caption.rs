//! The words under a figure, which say only what holds for that figure.

use itertools::Itertools;
use latentsweep_common::{counted, with_separators};

use super::reading::{Reading, Statistic};
use super::view::View;

/// With fewer seeds, no pair of them encloses the median 95% of the time.
const SEEDS_FOR_A_MEDIAN: usize = 6;

pub(super) struct Caption(pub(super) Vec<String>);

impl Caption {
    pub(super) fn new(view: &View, statistic: Statistic, against: Option<String>, settings: &str) -> Self {
        let subject = match statistic {
            Statistic::Metric(_) => statistic.title(view.nouns.is_some()),
            _ => "Samples needed to reach the threshold".to_owned(),
        };
        let against = against.map(|axes| format!(" against {axes}")).unwrap_or_default();
        Self::about(&format!("{subject}{against}"), settings)
    }

    pub(super) fn about(subject: &str, settings: &str) -> Self {
        let settings = if settings.is_empty() { String::new() } else { format!(" ({settings})") };
        Self(vec![format!("{subject}{settings}.")])
    }

    pub(super) fn add(&mut self, sentences: impl IntoIterator<Item = impl Into<String>>) {
        self.0.extend(sentences.into_iter().map(Into::into));
    }

    /// Says what the `points` of a figure are, and what the `intervals` are if it has any.
    pub(super) fn seeds(&mut self, points: &str, intervals: Option<&str>, readings: &[&Reading]) {
        let counts = readings.iter().map(|reading| reading.seeds.len()).filter(|&count| count > 0);
        let Some((fewest, most)) = counts.clone().minmax().into_option() else { return };
        let from =
            if fewest < most { format!("{} to ", with_separators(fewest as u64)) } else { String::new() };
        let statistic = readings[0].statistic;
        self.add([format!("{points} are {}s of {from}{}.", statistic.name(), counted(most, "seed"))]);
        self.add(intervals.zip(counts.filter(|&count| count > 1).min()).map(|(shape, fewest)| match statistic {
            Statistic::MedianSamples if fewest < SEEDS_FOR_A_MEDIAN => format!(
                "{shape} are distribution-free 95% intervals, but under {SEEDS_FOR_A_MEDIAN} seeds their range, which covers less."
            ),
            Statistic::MedianSamples => format!("{shape} are distribution-free 95% intervals."),
            Statistic::MeanSamples | Statistic::Metric(_) => format!("{shape} are 95% Student-t intervals."),
        }));
    }

    pub(super) fn progress(&mut self, readings: &[&Reading]) {
        let cells = |test: fn(&Reading) -> bool| {
            let count = readings.iter().filter(|reading| test(reading)).count();
            (count > 0).then(|| format!("{count} of {}", counted(readings.len(), "cell")))
        };
        let failed = counted(readings.iter().map(|reading| reading.failed).sum::<usize>(), "trial");
        self.add(cells(|reading| reading.failed > 0).map(|cells| {
            format!("Failed, and left out: {failed} in {cells}. That biases a point if failures are related to results.")
        }));
        let partial = cells(|it| !it.seeds.is_empty() && it.seeds.len() + it.failed < it.planned);
        self.add(partial.map(|cells| format!("Partial, from the first seeds alone: {cells}.")));
        let absent = cells(|reading| reading.seeds.is_empty() && reading.failed == 0);
        self.add(absent.map(|cells| format!("No result yet: {cells}.")));
    }

    pub(super) fn thinned(&mut self, shown: usize, all: usize, what: &str) {
        let all_of_them = with_separators(all as u64);
        self.add((shown < all).then(|| {
            format!("{shown} of {all_of_them} {what} are drawn; `latentsweep report --where` picks others.")
        }));
    }
}
