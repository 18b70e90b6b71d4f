//! What searches conclude. It travels with the findings, so that only the coordinator runs a search.

#[derive(Clone, Debug, PartialEq)]
pub enum Conclusion {
    /// About the winner of a race, or its first candidate while there is none.
    Tuned(Tuned),
    Boundary(Boundary),
}

/// How a cell's race stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Tuned {
    Open,
    Inside,
    /// The winner has the least or the greatest value of a tuned number, so a better one may lie beyond.
    AtEdge,
    /// No candidate has a finite median, and the cell takes the first.
    NoneReached,
    /// No candidate has the metric on all its seeds, and the cell takes the first.
    NoValue,
}

impl Tuned {
    /// The word for it in rows.
    pub fn name(self) -> Option<&'static str> {
        (self != Self::Open).then(|| self.into())
    }
}

/// What is known of one value of the axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    NotNeeded,
    Unfinished,
    /// The threshold is below the Bayes loss, so it counts as a failure of every seed, untrained.
    Assumed,
    /// So many seeds reached.
    Reached(u64),
}

/// Rows spell it in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum BoundaryStatus {
    Found,
    NoCrossing,
    NotMonotone,
    Unfinished,
}

/// The search along one line of cells.
#[derive(Clone, Debug, PartialEq)]
pub struct Boundary {
    /// By ascending value: the cell's position, its value, and what was found there.
    pub line: Vec<(u64, f64, Probe)>,
    pub seeds: u64,
    pub status: BoundaryStatus,
    /// Where the share that reaches crosses one half, by a straight line between the two values around it.
    pub value: Option<f64>,
    /// The nearest values at which the share is surely above, and surely below, one half. An open end is infinite.
    pub interval: Option<[f64; 2]>,
}

impl Probe {
    pub fn reached(self) -> Option<u64> {
        match self {
            Self::NotNeeded | Self::Unfinished => None,
            Self::Assumed => Some(0),
            Self::Reached(seeds) => Some(seeds),
        }
    }
}
