//! How long trials take on one core of this machine, from a few steps of a few of them.
//!
//! The costliest cell is timed first, and then always the cell least like any so far, until time is up.
//! Each cell takes the speed of the timed one that is most like it, scaled by their sizes.

mod blank_cells;
mod probe;
mod speed;
mod workload;

use std::time::{Duration, Instant};

use latentsweep_common::Cell;
use latentsweep_engine::Simd;

pub use self::speed::{Seconds, Speed};
use self::workload::Workload;
use crate::Error;

/// No cell is timed after this, unless none of its trainer has been.
const ALLOWED: Duration = Duration::from_millis(1500);

/// Cells that differ by less, as a share of their sizes, run at one speed.
const ALIKE: f32 = 0.05;

/// The speed of each of `cells`. `simd` names an instruction set, and `None` takes the best.
pub fn calibrate(cells: &[&Cell], simd: Option<&str>) -> Result<Vec<Speed>, Error> {
    let (simd, started) = (Simd::choose(simd)?, Instant::now());
    let workloads: Vec<_> = cells.iter().map(|cell| Workload::of(cell)).collect();
    let mut probes = Vec::new();
    let mut nearest = vec![(f32::INFINITY, 0); cells.len()];
    let costs = cells.iter().map(|cell| cell.cost()).enumerate();
    let mut next = costs.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index);
    while let Some(chosen) = next {
        for (nearest, workload) in nearest.iter_mut().zip(&workloads) {
            let distance = workload.distance(&workloads[chosen]);
            if distance < nearest.0 {
                *nearest = (distance, probes.len());
            }
        }
        probes.push(probe::time(cells[chosen], simd));
        let least = if started.elapsed() < ALLOWED { ALIKE } else { f32::MAX };
        let distances = nearest.iter().map(|&(distance, _)| distance).enumerate();
        let farthest = distances.max_by(|a, b| a.1.total_cmp(&b.1));
        next = farthest.filter(|&(_, distance)| distance > least).map(|(index, _)| index);
    }
    let speeds = cells.iter().zip(nearest).map(|(cell, (_, probe))| {
        let (timed, speed) = &probes[probe];
        speed.scaled(timed, cell)
    });
    Ok(speeds.collect())
}
