//! Runs one trial of `adam` on one thread, and prints its CPU time as JSON. `bench/speed/adam.py` uses it.
//!
//! `classify TABLE D TRAIN_SIZE EPOCHS`, where the table is little-endian `f32`s: for each cell, its class
//! and then its `D` values.

use std::error::Error;
use std::{env, fs};

use latentsweep_common::{DatasetId, LabelledRows, Trial};
use latentsweep_engine::{Replica, Simd};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

#[derive(Default)]
struct Table {
    classes: Vec<u16>,
    nonzero: Vec<(Vec<u32>, Vec<f32>)>,
}

impl LabelledRows for Table {
    fn labels(&self) -> &[u16] {
        &self.classes
    }

    fn row(&self, cell: usize) -> (&[u32], &[f32]) {
        (&self.nonzero[cell].0, &self.nonzero[cell].1)
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, path, d, train_size, epochs] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: classify TABLE D TRAIN_SIZE EPOCHS".into());
    };
    let floats: Vec<_> = fs::read(path)?.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
    let (mut table, mut sizes) = (Table::default(), Vec::new());
    for line in floats.chunks_exact(d.parse::<usize>()? + 1) {
        let class = line[0] as u16;
        sizes.resize(sizes.len().max(usize::from(class) + 1), 0);
        sizes[usize::from(class)] += 1;
        table.classes.push(class);
        table.nonzero.push((0..).zip(line[1..].iter().copied()).filter(|&(_, value)| value != 0.0).unzip());
    }
    let id = DatasetId::new(path.as_bytes(), d.parse()?, &sizes);
    let trial: Trial =
        format!("seed=0 trainer=adam dataset={id} d={d} train_size={train_size} epochs={epochs}").parse()?;
    let simd = Simd::choose(env::var("LATENTSWEEP_SIMD").ok().as_deref())?;

    let cpu_time = || getrusage(UsageWho::RUSAGE_SELF).map(|usage| usage.user_time() + usage.system_time());
    let started = cpu_time()?;
    let fact = Replica::new(&trial, simd, Some(&table)).run(&mut || true).ok_or("it was interrupted")?;
    let seconds = (cpu_time()? - started).num_microseconds() as f64 / 1e6;
    println!(r#"{{"seconds": {seconds:.6}, "fact": "{fact:?}"}}"#);
    Ok(())
}
