//! A bet against a check, which fails it long before its errors add up to the threshold.
//!
//! If the check would pass, the unscored errors sum to less than what the threshold still allows. They come in random
//! order, so the next is on average less than an even share of that. A gambler who stakes part of their wealth on its
//! being more cannot expect to gain, and by Ville's inequality multiplies it by [`ODDS`] with a chance under 1/[`ODDS`].

const ODDS: f64 = 1e12;

/// The wealth is split between these shares. Large ones win soonest where the errors are alike and far too high.
const STAKES: [f64; 8] = [0.97, 0.8, 0.55, 0.35, 0.2, 0.1, 0.05, 0.02];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bet {
    wealth: [f64; STAKES.len()],
}

impl Bet {
    /// A bet may start at any point of a check, so no checkpoint needs to hold it.
    pub(crate) const NEW: Self = Self { wealth: [1.0 / STAKES.len() as f64; STAKES.len()] };

    /// Bets on the next `errors` of the `unscored`, all of which may sum to `allowed`. Says whether it has won.
    pub(crate) fn wins_on(&mut self, errors: &[f64], unscored: usize, mut allowed: f64) -> bool {
        for (scored, &error) in errors.iter().enumerate() {
            if error >= allowed {
                return false;
            }
            let ratio = error * (unscored - scored) as f64 / allowed;
            for (wealth, stake) in self.wealth.iter_mut().zip(STAKES) {
                *wealth *= 1.0 - stake + stake * ratio;
            }
            allowed -= error;
        }
        self.wealth.iter().sum::<f64>() > ODDS
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stream::{Purpose, shuffle, stream};

    /// The wealth after each slice of a bet that the mean of `errors` is not under `threshold`, and whether it has won.
    fn course(errors: &[f64], threshold: f64) -> Vec<(f64, bool)> {
        let (mut bet, mut allowed) = (Bet::NEW, threshold * errors.len() as f64);
        let slices = errors.chunks(64).enumerate().map(|(index, slice)| {
            let has_won = bet.wins_on(slice, errors.len() - 64 * index, allowed);
            allowed -= slice.iter().sum::<f64>();
            (bet.wealth.iter().sum(), has_won)
        });
        slices.collect()
    }

    #[test]
    fn against_a_check_that_barely_passes_it_gains_no_more_often_than_its_odds_allow() {
        let shapes: [fn(usize) -> f64; 3] = [
            |index| f64::from(index % 2 == 0),
            |index| f64::from(index % 50 == 0),
            |index| 0.99_f64.powi(index as i32),
        ];
        for shape in shapes {
            let mut errors: Vec<_> = (0..1024).map(shape).collect();
            let threshold = errors.iter().sum::<f64>() / 1024.0 * (1.0 + 1e-9);
            let gains = (0..2000).filter(|&order| {
                shuffle(&mut errors, &mut stream(0, Purpose::Test, order));
                course(&errors, threshold).iter().any(|&(wealth, _)| wealth > 20.0)
            });
            assert!(gains.count() < 2000 / 20);
        }
    }

    #[test]
    fn it_wins_the_sooner_the_higher_the_loss() {
        let mut errors: Vec<_> = (0..8192).map(|index| f64::from(index) / 4096.0).collect();
        shuffle(&mut errors, &mut stream(0, Purpose::Test, 0));
        let slices = |threshold| course(&errors, threshold).iter().position(|&(_, has_won)| has_won);
        assert!(slices(0.3) == Some(0) && slices(0.8).is_some_and(|slices| slices < 16));
        assert_eq!(slices(1.001), None);
    }
}
