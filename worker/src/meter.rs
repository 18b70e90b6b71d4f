//! How fast a device has lately been training, by which the coordinator shares trials between CPUs and GPUs.

use std::time::Duration;

use latentsweep_common::Cell;

/// Work counts for less the more of these seconds have been measured since.
const MEMORY_SECONDS: f64 = 0.25;
/// A shorter time says more about starting than about training.
const LEAST_SECONDS: f64 = 0.05;

#[derive(Default)]
pub(crate) struct Meter {
    products: f64,
    seconds: f64,
}

/// The work of that many steps, or slices of the test set, in products of a weight and a feature.
pub(crate) fn products(cell: &Cell, steps: u64) -> f64 {
    steps as f64 * cell.d as f64 * cell.width as f64 * cell.batch as f64
}

impl Meter {
    pub(crate) fn add(&mut self, products: f64, time: Duration) {
        let kept = (-time.as_secs_f64() / MEMORY_SECONDS).exp();
        self.products = kept * self.products + products;
        self.seconds = kept * self.seconds + time.as_secs_f64();
    }

    /// In products a second. It falls if the device has given no result for a long `silence`.
    pub(crate) fn speed(&self, silence: Duration) -> Option<u64> {
        let seconds = self.seconds.max(silence.as_secs_f64());
        (seconds >= LEAST_SECONDS).then(|| (self.products / seconds) as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_speed_follows_recent_work_and_falls_in_a_long_silence() {
        let (mut meter, turn) = (Meter::default(), Duration::from_secs_f64(1.0 / 64.0));
        meter.add(1e6, turn);
        assert_eq!(meter.speed(turn), None);
        (0..400).for_each(|_| meter.add(16.01, turn));
        assert_eq!((meter.speed(turn), meter.speed(turn * 6400)), (Some(1024), Some(2)));
    }
}
