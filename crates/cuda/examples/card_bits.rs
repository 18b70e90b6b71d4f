//! Holds the first real card to the engine's bits, as the tests hold the stand-in driver. `bench/gpu` runs it.
//!
//!     cargo run --release -p latentsweep-cuda --example card_bits -- spread 1000

#[path = "../tests/support/mod.rs"]
mod support;

use std::error::Error;

use latentsweep_cuda::devices;

use self::support::{spread_of_trials, train_side_by_side, train_to_and_fro};

/// The paper's network on an easy task, so that each is checked often and reaches its threshold.
const MOVED: [&str; 2] =
    ["seed=0 delta=0.02 threshold=0.2", "seed=0 delta=0.02 threshold=0.2 model=gaussian"];

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    let device = devices()?.remove(0);
    match arguments[..] {
        ["spread", count] => {
            let trials = spread_of_trials(0, count.parse()?);
            let endings =
                train_side_by_side(&mut device.open()?, &trials, device.trials.min(trials.len() / 2 + 1));
            println!("{} trials of assorted settings end as on the CPU", endings.len());
        }
        ["moves"] => {
            let (mut card, mut moves) = (device.open()?, 0);
            for settings in MOVED {
                moves += train_to_and_fro(&mut card, &settings.parse()?);
            }
            println!("{} trials end as on the CPU after {moves} moves between card and CPU", MOVED.len());
        }
        _ => return Err("expected `spread COUNT` or `moves`".into()),
    }
    Ok(())
}
