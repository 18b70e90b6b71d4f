//! Times replicas of one cell on the first card, and prints the samples a second. `bench/gpu` runs it.
//!
//!     cargo run --release -p latentsweep-cuda --example card_speed -- 256 model=gaussian d=1200

use std::error::Error;
use std::time::{Duration, Instant};

use latentsweep_common::Trial;
use latentsweep_cuda::{Card, Replica, ReplicaId, devices};

/// As few checks as can be, and none that passes.
const UNCHECKED: &str = "resolution=1 test_size=1 threshold=1e-30 max_samples=1000000000000";

/// Until then, checks cut the turns short.
const WARM_UP_STEPS: u64 = 128;
const TIMED: Duration = Duration::from_secs(2);

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let count: u64 = arguments.next().ok_or("expected a count of replicas, and then settings")?.parse()?;
    let settings: String = arguments.map(|setting| format!(" {setting}")).collect();
    let Trial { cell, .. } = format!("seed=0 {UNCHECKED}{settings}").parse()?;

    let mut card = devices()?[0].open()?;
    let join = |seed| card.join(Replica::new(&Trial { cell: cell.clone(), seed }));
    let replicas: Vec<_> = (0..count).map(join).collect::<Result<_, _>>()?;
    let mut steps_before = 0;
    while steps_before < count * WARM_UP_STEPS {
        steps_before = steps_after_a_turn(&mut card, &replicas)?;
    }
    let (started, mut steps) = (Instant::now(), steps_before);
    while started.elapsed() < TIMED {
        steps = steps_after_a_turn(&mut card, &replicas)?;
    }
    println!("{}", (steps - steps_before) as f64 * cell.batch as f64 / started.elapsed().as_secs_f64());
    Ok(())
}

/// Those of all `replicas` together.
fn steps_after_a_turn(card: &mut Card, replicas: &[ReplicaId]) -> Result<u64, Box<dyn Error>> {
    match card.turn()?.first() {
        Some((_, ending)) => Err(format!("a replica ended while it was timed: {ending:?}").into()),
        None => Ok(replicas.iter().map(|&replica| card.step(replica)).sum()),
    }
}
