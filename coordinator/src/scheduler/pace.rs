//! How fast a campaign has been going lately.

use std::{collections::VecDeque, time::Duration};

const MARKS: usize = 64;
const MARK_SPACING: Duration = Duration::from_secs(1);

/// Finished work against the time for which the campaign had trials running, so that pauses do not count.
#[derive(Debug, Default)]
pub(super) struct Pace {
    busy: Duration,
    latest: Mark,
    /// Earlier values of `latest`. Spacing them by finished trials suits both long and short ones.
    marks: VecDeque<Mark>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Mark {
    busy: Duration,
    trials: u64,
    cost: f64,
}

impl Pace {
    pub(super) fn ran_for(&mut self, elapsed: Duration) {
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
            trials: self.latest.trials + 1,
            cost: self.latest.cost + f64::from(cost),
        };
    }

    pub(super) fn trials_per_second(&self) -> Option<f64> {
        let first = self.marks.front()?;
        finite((self.latest.trials - first.trials) as f64 / (self.busy - first.busy).as_secs_f64())
    }

    pub(super) fn seconds_for(&self, cost: f64) -> Option<f64> {
        let first = self.marks.front()?;
        let cost_per_second = (self.latest.cost - first.cost) / (self.latest.busy - first.busy).as_secs_f64();
        finite(cost / finite(cost_per_second)?)
    }
}

fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}
