//! `tune` and `boundary`, on seeded facts whose right answers are known.

#![allow(clippy::unwrap_used)]

use latentsweep_common::{Campaign, Fact, Source, Sweep};
use latentsweep_statistics::{Boundary, BoundaryStatus, Conclusion, Decision, Group, Known, Probe, Tuned};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

fn sweep(settings: &str) -> Sweep {
    let overrides = settings.split(' ').map(String::from).collect();
    let source = Source { default_name: Some("a".into()), overrides, ..Source::default() };
    Campaign::parse(&source).unwrap().sweeps()[0].clone()
}

/// `truth` gives the fact of a trial under any budget, by its cell's position and the index of its seed.
fn decide(sweep: &Sweep, truth: impl Fn(u64, u64) -> Fact) -> Decision {
    let group = Group::of(sweep, 0);
    let seeds =
        |position| (0..sweep.most_seeds_at(position)).map(|seed| truth(position, seed).into()).collect();
    let known: Vec<Vec<Known>> = group.positions().map(seeds).collect();
    group.decide(sweep, &|cell, seed| known[cell].get(seed as usize))
}

fn reached(samples: u64) -> Fact {
    Fact::Reached { samples, loss: 0.0 }
}

#[test]
fn the_race_picks_the_winner_of_the_exhaustive_grid() {
    const BUDGET: u64 = 20_000;
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for _ in 0..500 {
        let (count, seeds) = (random.random_range(2..8), random.random_range(1..6));
        let sweep = sweep(&format!(
            "width={{from=1,to={count},step=1}} tune=width tune_seeds={seeds} max_samples={BUDGET}"
        ));
        // Coarse values make ties common.
        let mut fact = || match 256 * random.random_range(1..12_u64).pow(2) {
            samples if random.random_bool(0.2) => Fact::Diverged { samples },
            samples => reached(samples),
        };
        let facts: Vec<Vec<_>> = (0..count).map(|_| (0..seeds).map(|_| fact()).collect()).collect();
        let median = |candidate: usize| {
            let cost = |fact: &Fact| match *fact {
                Fact::Reached { samples, .. } if samples <= BUDGET => samples as f64,
                _ => f64::INFINITY,
            };
            let mut costs: Vec<_> = facts[candidate].iter().map(cost).collect();
            costs.sort_by(f64::total_cmp);
            (costs[(seeds - 1) / 2] + costs[seeds / 2]) / 2.0
        };
        let best = (0..count).min_by(|&a, &b| median(a).total_cmp(&median(b))).unwrap();
        let verdict = match best {
            _ if median(best).is_infinite() => Tuned::NoneReached,
            _ if best == 0 || best == count - 1 => Tuned::AtEdge,
            _ => Tuned::Inside,
        };
        let truth = |position: u64, seed: u64| match position.checked_sub(count as u64) {
            Some(candidate) => facts[candidate as usize][seed as usize],
            None => reached(1),
        };
        assert_eq!(
            decide(&sweep, truth).conclusions,
            [(best as u64, Conclusion::Tuned(verdict))],
            "{facts:?}"
        );
    }
}

/// Along 32 widths, where a seed reaches with the chance that `share` gives for the width.
fn boundary(seeds: u64, random: &mut ChaCha8Rng, share: impl Fn(f64) -> f64) -> Boundary {
    let sweep = sweep(&format!("delta=0.05 width={{from=1,to=32,step=1}} boundary=width seeds={seeds}"));
    let mut seeds_at = |width| (0..seeds).map(|_| random.random_bool(share(f64::from(width)))).collect();
    let reaches: Vec<Vec<bool>> = (1..=32).map(&mut seeds_at).collect();
    let truth = |position: u64, seed: u64| match reaches[position as usize][seed as usize] {
        true => reached(1),
        false => Fact::Diverged { samples: 1 },
    };
    let Some((_, Conclusion::Boundary(found))) = decide(&sweep, truth).conclusions.pop() else {
        panic!("no boundary")
    };
    found
}

#[test]
fn a_boundary_trains_under_a_third_of_its_axis_and_its_interval_covers() {
    const RUNS: usize = 300;
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for (seeds, slope) in [(6, 0.5), (10, 0.3), (10, -1.0), (20, 0.2), (20, -0.7), (10, 20.0), (6, -20.0)] {
        let mut covered = 0;
        for _ in 0..RUNS {
            let crossing = random.random_range(8.0..25.0);
            let found =
                boundary(seeds, &mut random, |width| 1.0 / (1.0 + libm::exp(slope * (crossing - width))));
            let trained = found.line.iter().filter(|(.., probe)| *probe != Probe::NotNeeded).count();
            assert!(3 * trained < 32, "{found:?}");
            let Some([low, high]) = found.interval else { continue };
            covered += usize::from((low..=high).contains(&crossing));
            assert!(f64::abs(slope) < 20.0 || high - low <= 3.0, "{found:?}");
        }
        assert!(covered * 100 >= RUNS * 95, "{covered} with {seeds} seeds at a slope of {slope}");
    }
}

#[test]
fn a_line_without_one_crossing_says_so() {
    let status = |share: fn(f64) -> bool| {
        boundary(8, &mut ChaCha8Rng::seed_from_u64(0), |width| f64::from(u8::from(share(width)))).status
    };
    assert_eq!(status(|_| true), BoundaryStatus::NoCrossing);
    assert_eq!(status(|_| false), BoundaryStatus::NoCrossing);
    assert_eq!(status(|width| (10.0..20.0).contains(&width)), BoundaryStatus::NotMonotone);
    assert_eq!(status(|width| width > 10.0), BoundaryStatus::Found);
}

#[test]
fn a_failure_is_assumed_only_where_no_test_set_could_be_lucky_enough() {
    let assumed = |test_size: u32| {
        let sweep = sweep(&format!("d=30 delta=0.22,0.45 boundary=delta test_size={test_size}"));
        let Some((_, Conclusion::Boundary(found))) = decide(&sweep, |_, _| reached(1)).conclusions.pop()
        else {
            panic!("no boundary")
        };
        found.line.iter().map(|(.., probe)| *probe == Probe::Assumed).collect::<Vec<_>>()
    };
    assert_eq!([assumed(32), assumed(256), assumed(1 << 20)], [[false, false], [false, true], [true, true]]);
}
