//! A share of a campaign's trials that a process can work out with no one to ask.

use std::{fmt, str::FromStr};

use latentsweep_common::{Campaign, Key, MAX_TRIALS, Sweep};

/// One of `count` disjoint parts of all trials, numbered from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u64,
    count: u64,
}

impl Shard {
    /// Refuses a campaign that cannot be divided.
    pub fn check(self, campaign: &Campaign) -> Result<(), String> {
        if campaign.sweeps().iter().any(Sweep::trains_a_part) {
            return Err(
                "--shard cannot go with `tune` or `boundary`, which choose each trial from the outcomes of \
                        others; use a coordinator, or shard the whole grid with tune=none boundary=none"
                    .to_owned(),
            );
        }
        if campaign.has_precision() {
            return Err(
                "--shard cannot go with `precision`, which needs all of a cell's seeds to decide on more; \
                 shard it with precision=none, `merge` the stores, and run it there to add the rest"
                    .to_owned(),
            );
        }
        Ok(())
    }

    /// It depends on the key alone, so a trial keeps its shard however the grid around it changes.
    pub(crate) fn holds(self, key: Key) -> bool {
        key.start() % self.count == self.index
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').map(|(index, count)| (index.parse(), count.parse()));
        match numbers {
            Some((Ok(index), Ok(count @ 1..=MAX_TRIALS))) if index < count => Ok(Self { index, count }),
            Some((Ok(_), Ok(count @ 1..=MAX_TRIALS))) => {
                Err(format!("shards are numbered from 0, so the last is {}/{count}", count - 1))
            }
            _ => Err(format!("expected I/N, such as 0/8, with I from 0 to N-1 and N from 1 to {MAX_TRIALS}")),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use latentsweep_common::{Cell, Trial};
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    use super::*;

    fn owners(seed: u64, count: u64) -> Vec<u64> {
        let key = Trial { cell: Cell::default(), seed }.key();
        (0..count).filter(|&index| Shard { index, count }.holds(key)).collect()
    }

    #[test]
    fn each_trial_is_in_one_shard_and_shards_are_about_equal() {
        let mut sizes = [0; 7];
        for seed in 0..7000 {
            let [owner] = owners(seed, 7)[..] else { panic!("seed {seed}") };
            sizes[owner as usize] += 1;
        }
        assert!(sizes.iter().all(|size| (900..1100).contains(size)), "{sizes:?}");
    }

    /// Shards that different releases run must still fit together.
    #[test]
    fn the_rule_is_pinned() {
        assert_eq!(owners(0, 1000), [292]);
    }

    #[test]
    fn only_a_shard_that_exists_parses() {
        for text in ["8/8", "0/0", "-1/8", "1", "1/", "/8", "1/2/3", "0/10000001", "0.5/1"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
        let mut random = ChaCha8Rng::seed_from_u64(0);
        for _ in 0..10_000 {
            let text: String =
                (0..4).map(|_| ['0', '1', '9', '/', '-', 'δ'][random.random_range(0..6)]).collect();
            if let Ok(shard) = text.parse::<Shard>() {
                assert!(shard.index < shard.count, "{text}");
                assert_eq!(shard.to_string().parse(), Ok(shard));
            }
        }
    }
}
