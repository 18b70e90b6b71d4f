//! The training loop: steps and checks in turn, until there is a fact to report.

use latentsweep_common::Fact;

use crate::crew::Crew;
use crate::learner::{Learner, Step};
use crate::logbook::{Due, Logbook};

pub(crate) struct Training<L: ?Sized> {
    pub(crate) logbook: Logbook,
    pub(crate) learner: Box<L>,
}

impl<L: Learner + ?Sized> Training<L> {
    pub(crate) fn run(&mut self, crew: &dyn Crew, keep_going: &mut dyn FnMut() -> bool) -> Option<Fact> {
        let Self { logbook, learner } = self;
        loop {
            match logbook.due(1) {
                Due::Nothing(fact) => return Some(fact),
                _ if !keep_going() => return None,
                Due::Slices(slices) => {
                    if let Some(fact) = logbook.judge(&learner.score(slices.start)) {
                        return Some(fact);
                    }
                }
                Due::Steps(steps) => match learner.step(steps.start, crew) {
                    Step::Unfinished => {}
                    Step::Done { loss } => logbook.record_step(loss),
                    Step::NotFinite => return Some(logbook.divergence()),
                },
            }
        }
    }

    pub(crate) fn checkpoint(&self) -> Vec<u8> {
        self.logbook.encode(&self.learner.counts(), |put| self.learner.save(put))
    }
}
