//! How fast a campaign has been going lately.

use std::{collections::VecDeque, time::Duration};

const MARKS: usize = 64;
const MARK_SPACING: Duration = Duration::from_secs(1);

/// Finished work against the slots that workers offered while the campaign had trials running. So a pause does not
/// count, and the pace follows at once when workers join or fall silent.
#[derive(Debug, Default)]
pub(super) struct Pace {
    busy: Duration,
    slot_seconds: f64,
    latest: Mark,
    /// Earlier values of `latest`. Spacing them by finished trials suits both long and short ones.
    marks: VecDeque<Mark>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Mark {
    busy: Duration,
    slot_seconds: f64,
    trials: u64,
    cost: f64,
}

impl Pace {
    pub(super) fn ran_for(&mut self, elapsed: Duration, slots: u64) {
        self.slot_seconds += elapsed.as_secs_f64() * slots as f64;
        self.busy += elapsed;
    }

    pub(super) fn finished(&mut self, cost: f32) {
        if self.marks.back().is_none_or(|mark| self.latest.busy >= mark.busy + MARK_SPACING) {
            self.marks.push_back(self.latest);
        }
        if self.marks.len() > MARKS {
            self.marks.pop_front();
        }
        self.latest = Mark {
            busy: self.busy,
            slot_seconds: self.slot_seconds,
            trials: self.latest.trials + 1,
            cost: self.latest.cost + f64::from(cost),
        };
    }

    pub(super) fn trials_per_second(&self, slots: u64) -> Option<f64> {
        let first = self.marks.front().filter(|_| slots > 0)?;
        finite(
            (self.latest.trials - first.trials) as f64 / (self.slot_seconds - first.slot_seconds)
                * slots as f64,
        )
    }

    pub(super) fn seconds_for(&self, cost: f64, slots: u64) -> Option<f64> {
        let first = self.marks.front()?;
        let rate = (self.latest.cost - first.cost) / (self.latest.slot_seconds - first.slot_seconds);
        finite(cost / (finite(rate)? * slots as f64))
    }
}

fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}
