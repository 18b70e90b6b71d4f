//! The words under a figure, which say only what holds for that figure.

use latentsweep_common::{counted, with_separators};

use super::reading::{Reading, Statistic};
use super::view::View;

/// With fewer seeds, no pair of them encloses the median 95% of the time.
const SEEDS_FOR_A_MEDIAN: usize = 6;

pub(super) struct Caption(Vec<String>);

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
        Self(vec![if settings.is_empty() {
            format!("{subject}.")
        } else {
            format!("{subject} ({settings}).")
        }])
    }

    pub(super) fn add(&mut self, sentence: Option<impl Into<String>>) {
        self.0.extend(sentence.map(Into::into));
    }

    pub(super) fn intervals<'a>(
        &mut self,
        shape: &str,
        statistic: Statistic,
        readings: impl Iterator<Item = &'a Reading> + Clone,
    ) {
        self.seeds("Points", statistic, readings.clone());
        let counts = readings.map(|reading| reading.seeds.len()).filter(|&count| count > 1);
        self.add(counts.min().map(|fewest| match statistic {
            Statistic::MedianSamples if fewest < SEEDS_FOR_A_MEDIAN => format!(
                "{shape} are distribution-free 95% intervals, but under {SEEDS_FOR_A_MEDIAN} seeds their range, which covers less."
            ),
            Statistic::MedianSamples => format!("{shape} are distribution-free 95% intervals."),
            Statistic::MeanSamples | Statistic::Metric(_) => format!("{shape} are 95% Student-t intervals."),
        }));
    }

    pub(super) fn seeds<'a>(
        &mut self,
        shape: &str,
        statistic: Statistic,
        readings: impl Iterator<Item = &'a Reading> + Clone,
    ) {
        let counts = readings.map(|reading| reading.seeds.len()).filter(|&count| count > 0);
        self.add(counts.clone().min().zip(counts.max()).map(|(fewest, most)| {
            let from =
                if fewest < most { format!("{} to ", with_separators(fewest as u64)) } else { String::new() };
            format!("{shape} are {}s of {from}{}.", statistic.name(), seed_count(most))
        }));
    }

    pub(super) fn progress<'a>(&mut self, readings: impl Iterator<Item = &'a Reading> + Clone) {
        let count = |test: fn(&Reading) -> bool| readings.clone().filter(|reading| test(reading)).count();
        let of_all = |part: usize| format!("{part} of {}", counted(readings.clone().count(), "cell"));
        let partial = count(|reading| reading.is_partial() && !reading.seeds.is_empty());
        let absent = count(|reading| reading.seeds.is_empty() && !reading.has_failed);
        let failed = count(|reading| reading.has_failed);
        self.add(
            (failed > 0)
                .then(|| format!("Failed: a trial in {}, whose later seeds are left out.", of_all(failed))),
        );
        self.add((partial > 0).then(|| format!("Partial, from the first seeds alone: {}.", of_all(partial))));
        self.add((absent > 0).then(|| format!("No result yet: {}.", of_all(absent))));
    }

    pub(super) fn thinned(&mut self, shown: usize, all: usize, what: &str) {
        let all_of_them = with_separators(all as u64);
        self.add((shown < all).then(|| {
            format!("{shown} of {all_of_them} {what} are drawn; `latentsweep report --where` picks others.")
        }));
    }
}

impl From<Caption> for String {
    fn from(caption: Caption) -> Self {
        caption.0.join(" ")
    }
}

pub(super) fn seed_count(count: usize) -> String {
    counted(count, "seed")
}
