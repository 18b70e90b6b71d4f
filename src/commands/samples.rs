//! `samples`: streams one trial's samples to the Python package, which is its only reader.
//!
//! The output starts with the line `[rows, d]`. Each batch is then its `rows × d` features and its `rows`
//! labels, all as `f32` in this machine's byte order.

use latentsweep_common::{Campaign, Cell, Simulation, Source};
use latentsweep_engine::SampleStream;

use super::replay::only_trial;
use crate::{
    console,
    exit::{Exit, Result},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The settings of one trial
    #[arg(value_name = "KEY=VALUE")]
    settings: Vec<String>,
    /// Start after this many batches
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip: u64,
    /// Write the test set as one batch, in place of training batches without end
    #[arg(long, conflicts_with = "skip")]
    test: bool,
}

pub(crate) fn execute(Args { settings, skip, test }: Args) -> Result {
    let defaults =
        Source { default_name: Some("samples".into()), text: "seed = 0".into(), ..Source::default() };
    let campaign = Campaign::parse(&Source { overrides: settings, ..defaults }).map_err(Exit::BadCampaign)?;
    let mut trial = only_trial("a stream of samples", &campaign)?;
    if trial.cell.is_reduced() {
        // A program needs the features themselves, which a direct simulation's limits apply to.
        trial.cell.simulation = Simulation::Direct;
        let Cell { d, batch, .. } = trial.cell;
        if d.saturating_mul(batch.max(64)) > 1 << 26 {
            return Err(Exit::bad_input(
                "a stream holds every feature, so `d` × `batch`, or × 64 if that is more, must be at most 67,108,864",
            ));
        }
    }
    if test {
        return write_test_set(SampleStream::test_set(&trial), trial.cell.test_size, trial.cell.d);
    }
    let mut stream = SampleStream::batches(&trial);
    let batch = trial.cell.step_samples();
    if trial.cell.fixed_samples.is_some_and(|count| !count.is_multiple_of(batch as u64)) {
        return Err(Exit::bad_input(
            "a stream's batches have one size, so `batch` must divide `fixed_samples`",
        ));
    }
    write_shape(batch, trial.cell.d)?;
    (skip..=u64::MAX).try_for_each(|index| {
        let batch = stream.draw(index);
        write_floats(&batch.features)?;
        write_labels(&batch.labels)
    })
}

fn write_test_set(mut stream: SampleStream, rows: usize, d: usize) -> Result {
    write_shape(rows, d)?;
    let (mut labels, mut index) = (Vec::with_capacity(rows), 0);
    while labels.len() < rows {
        let slice = stream.draw(index);
        let wanted = slice.labels.len().min(rows - labels.len());
        write_floats(&slice.features[..wanted * d])?;
        labels.extend(&slice.labels[..wanted]);
        index += 1;
    }
    write_labels(&labels)
}

fn write_shape(rows: usize, d: usize) -> Result {
    console::print(format!("[{rows}, {d}]\n"))
}

fn write_floats(floats: &[f32]) -> Result {
    console::print(bytemuck::cast_slice::<_, u8>(floats))
}

fn write_labels(labels: &[f64]) -> Result {
    write_floats(&labels.iter().map(|&label| label as f32).collect::<Vec<_>>())
}
