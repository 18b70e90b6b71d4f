//! The training size that a target accuracy needs.

use crate::mean::Estimate;

/// Where the mean accuracy rises through a target for the last time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Crossing {
    /// Between two sizes tried, and here if accuracy is linear in the logarithm of the size.
    Interpolated(f64),
    AtSmallest,
    NotReached,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SizeNeeded {
    pub crossing: Crossing,
    /// Its ends are sizes that were tried, or 0 and infinity, so it holds for any curve that rises.
    pub interval: Option<[f64; 2]>,
}

impl SizeNeeded {
    /// `curve` has each training size with its mean accuracy.
    pub fn of(mut curve: Vec<(usize, Estimate)>, target: f64) -> Self {
        curve.sort_by_key(|&(size, _)| size);
        // A mean that equals the target can fall short of it by rounding.
        let reaches = |accuracy: f64| accuracy >= target - 1e-12;
        let crossing =
            match curve.iter().rposition(|(_, mean)| !reaches(mean.value)).map(|last| &curve[last..]) {
                None => Crossing::AtSmallest,
                Some(&[(small, below), (large, above), ..]) => {
                    let share = ((target - below.value) / (above.value - below.value)).min(1.0);
                    Crossing::Interpolated(small as f64 * libm::pow(large as f64 / small as f64, share))
                }
                Some(_) => Crossing::NotReached,
            };

        // Each end is found from the outside in, and stops at the first doubt. So it is wrong only if the
        // interval of one size is wrong on one side, however many sizes there are.
        let bands: Option<Vec<_>> =
            curve.iter().map(|&(size, mean)| Some((size as f64, mean.interval?))).collect();
        let interval = bands.map(|bands| {
            let too_few = bands.iter().take_while(|(_, [_, high])| !reaches(*high)).last();
            let enough = bands.iter().rev().take_while(|(_, [low, _])| reaches(*low)).last();
            [too_few.map_or(0.0, |&(size, _)| size), enough.map_or(f64::INFINITY, |&(size, _)| size)]
        });
        Self { crossing, interval }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::mean::estimate_mean;

    #[test]
    fn the_interval_covers_the_true_size_even_on_a_fine_grid() {
        let truth = |size: f64| 0.99 - 0.5 / size.sqrt();
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let (mut covered, mut bounded) = (0, 0);
        for _ in 0..1000 {
            let needed = random.random_range(60.0..300.0);
            // A seed keeps its luck from size to size, as it keeps its test examples.
            let luck = [(); 5].map(|()| random.random_range(-0.005..0.005));
            let curve = (0..30).map(|step| {
                let size = (30.0 * 1.13_f64.powi(step)).round();
                let accuracies = luck.map(|luck| truth(size) + luck + random.random_range(-0.005..0.005));
                (size as usize, estimate_mean(&accuracies).unwrap())
            });
            let [low, high] = SizeNeeded::of(curve.collect(), truth(needed)).interval.unwrap();
            covered += u32::from((low..=high).contains(&needed));
            bounded += u32::from(high < 5.0 * low);
        }
        assert!(covered >= 950 && bounded >= 800, "{covered} covered, {bounded} bounded");
    }
}
