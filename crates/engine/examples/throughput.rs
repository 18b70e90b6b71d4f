//! Trains one trial on one thread, and prints as JSON where its CPU time went, and its peak memory.
//!
//! `cargo run --release -p latentsweep-engine --example throughput -- seed=0 delta=0.05`

use std::error::Error;
use std::{env, fs, mem};

use latentsweep_common::Trial;
use latentsweep_engine::{Replica, Simd};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

fn main() -> Result<(), Box<dyn Error>> {
    let trial: Trial = env::args().skip(1).collect::<Vec<_>>().join(" ").parse()?;
    let simd = Simd::choose(env::var("LATENTSWEEP_SIMD").ok().as_deref())?;
    let mut replica = Replica::new(&trial, simd, None);
    let setting_up = cpu_seconds()?;
    let (mut stepping, mut checking, mut then) = (0.0, 0.0, setting_up);
    let fact = loop {
        // One step, or one slice of a check.
        let (steps, mut allowed) = (replica.step(), true);
        let fact = replica.run(&mut || mem::take(&mut allowed));
        let now = cpu_seconds()?;
        *(if replica.step() > steps { &mut stepping } else { &mut checking }) += now - then;
        then = now;
        if let Some(fact) = fact {
            break fact;
        }
    };
    let samples = replica.step() * trial.cell.batch as u64;
    let seconds =
        format!(r#""setting_up": {setting_up:.6}, "stepping": {stepping:.6}, "checking": {checking:.6}"#);
    let peak = peak_kibibytes().map_or("null".to_owned(), |size| (1024 * size).to_string());
    println!(
        r#"{{"simd": "{simd}", "samples": {samples}, {seconds}, "peak_bytes": {peak}, "fact": "{fact:?}"}}"#
    );
    Ok(())
}

fn cpu_seconds() -> nix::Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_SELF)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}

/// On Linux. `getrusage` would count the memory of the process that started this one.
fn peak_kibibytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()
}
