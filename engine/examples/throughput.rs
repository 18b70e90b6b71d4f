//! Trains one trial on one thread, and prints the samples used, the seconds taken and the outcome.
//!
//! `cargo run --release -p latentsweep-engine --example throughput -- seed=0 delta=0.05`

use std::env;
use std::error::Error;
use std::time::Instant;

use latentsweep_common::Trial;
use latentsweep_engine::{Replica, Simd};

fn main() -> Result<(), Box<dyn Error>> {
    let trial: Trial = env::args().skip(1).collect::<Vec<_>>().join(" ").parse()?;
    let simd = Simd::choose(env::var("LATENTSWEEP_SIMD").ok().as_deref())?;
    let start = Instant::now();
    let mut replica = Replica::new(&trial, simd);
    let fact = replica.run(&mut || true).ok_or("the trial was interrupted")?;
    let seconds = start.elapsed().as_secs_f64();
    println!("{} {seconds:.6} {simd} {fact:?}", replica.step() * trial.cell.batch as u64);
    Ok(())
}
