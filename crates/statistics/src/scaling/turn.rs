//! Whether the samples along a line both fall and rise.

use super::contrast::Contrast;
use super::costs::{Cost, all_reached};

/// The chance of any false rise or fall in a line. It is split among all the pairs of its cells.
const CHANCE: f64 = 0.05;

/// The index of a cell that is surely lower, or surely higher, than one on each side of it, and whether it is lower.
/// It tests the deepest valley and the highest peak of `line`, which ascends and has three cells and two seeds.
///
/// A trial that never reached counts at its budget, which is too low. So its cell can only be the higher of a pair.
pub(super) fn turn(line: &[&[Cost]]) -> Option<(usize, bool)> {
    let chance = CHANCE / (line.len() * (line.len() - 1) / 2) as f64;
    let exceeds = |high: usize, low: usize| {
        let difference = Contrast::new(&[(1.0, line[high]), (-1.0, line[low])], libm::log);
        all_reached(line[low]) && difference.mean > 0.0 && difference.differs_from_zero(chance)
    };
    let levels: Vec<f64> = line.iter().map(|&costs| Contrast::new(&[(1.0, costs)], libm::log).mean).collect();
    [true, false].into_iter().find_map(|is_valley| {
        let heights: Vec<f64> = levels.iter().map(|&level| if is_valley { level } else { -level }).collect();
        let (index, rims) = deepest(&heights)?;
        let is_clear = |rim: usize| if is_valley { exceeds(rim, index) } else { exceeds(index, rim) };
        rims.into_iter().all(is_clear).then_some((index, is_valley))
    })
}

/// The inner point that lies furthest below the highest points on both sides of it, and those two points.
fn deepest(heights: &[f64]) -> Option<(usize, [usize; 2])> {
    let highest_so_far = |highest: &mut usize, index: usize| {
        if heights[index] > heights[*highest] {
            *highest = index;
        }
        Some(*highest)
    };
    let last = heights.len() - 1;
    let from_left: Vec<usize> = (0..=last).scan(0, highest_so_far).collect();
    let from_right: Vec<usize> = (0..=last).rev().scan(last, highest_so_far).collect();
    let depth =
        |&(index, [left, right]): &(usize, [usize; 2])| heights[left].min(heights[right]) - heights[index];
    let inner = (1..last).map(|index| (index, [from_left[index - 1], from_right[last - index - 1]]));
    inner.max_by(|one, other| depth(one).total_cmp(&depth(other)))
}
