//! Mistakes in a campaign, and where they are.

use std::ops::Range;

use crate::values::command::WantedFiles;

const MAX_PROBLEMS: usize = 30;

/// A span of bytes in what the user typed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Place {
    pub(super) input: Input,
    pub(super) start: usize,
    pub(super) end: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Input {
    File,
    Argument(usize),
}

impl Input {
    pub(super) fn at(self, span: Range<usize>) -> Place {
        Place { input: self, start: span.start, end: span.end }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Problem {
    pub(super) message: String,
    /// The places at fault, each with a label that may be empty.
    pub(super) places: Vec<(Place, String)>,
    pub(super) help: Option<String>,
}

impl Problem {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), places: Vec::new(), help: None }
    }

    /// Points at `place`. A default value has none.
    pub(super) fn at(self, place: impl Into<Option<Place>>) -> Self {
        self.labelled(place, "")
    }

    pub(super) fn labelled(mut self, place: impl Into<Option<Place>>, label: impl Into<String>) -> Self {
        self.places.extend(place.into().map(|place| (place, label.into())));
        self
    }

    pub(super) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

/// The first few distinct problems found.
#[derive(Debug, Default)]
pub(super) struct Problems {
    pub(super) found: Vec<Problem>,
    pub(super) has_more: bool,
    pub(super) names_unknown_dataset: bool,
    pub(super) wanted_files: Vec<WantedFiles>,
}

impl Problems {
    pub(super) fn add(&mut self, problem: Problem) {
        // A top-level mistake comes up once for every sweep.
        if self.has_more || self.found.contains(&problem) {
            return;
        }
        if self.found.len() < MAX_PROBLEMS {
            self.found.push(problem);
        } else {
            self.has_more = true;
        }
    }

    /// Notes an error, so that reading can go on.
    pub(super) fn check<T>(&mut self, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.add(problem)).ok()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.found.is_empty()
    }
}
