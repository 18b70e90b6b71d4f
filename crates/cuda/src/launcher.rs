//! Runs a list of jobs side by side. The host queues all of their launches, and waits once, at the end.

use std::cmp::Reverse;

use crate::driver::Driver;
use crate::error::CardError;
use crate::job::{Address, Job, JobTile, Kernel, Purpose, SIDE};
use crate::layout::MAX_BATCHES;

pub(crate) const MAX_JOBS: usize = 1024;
/// The most tiles in all jobs together. The widest network has 1,563.
pub(crate) const MAX_TILES: usize = 1 << 17;

/// The buffers through which jobs reach the card and their results come back.
pub(crate) struct Launcher {
    jobs: Address,
    tiles: Address,
    errors: Address,
}

impl Launcher {
    pub(crate) fn new(driver: &mut Driver) -> Result<Self, CardError> {
        Ok(Self {
            jobs: driver.allocate(MAX_JOBS * size_of::<Job>(), None)?,
            tiles: driver.allocate(MAX_TILES * size_of::<JobTile>(), None)?,
            errors: driver.allocate(MAX_JOBS * MAX_BATCHES * SIDE * size_of::<f64>(), None)?,
        })
    }

    /// Runs `jobs` of one `purpose`, and gives each job's owner its errors to `record`.
    pub(crate) fn run<Owner>(
        &self,
        driver: &mut Driver,
        purpose: Purpose,
        mut jobs: Vec<(Owner, Job)>,
        record: impl Fn(Owner, &[f64]),
    ) -> Result<(), CardError> {
        // The jobs that are still running in any round come first, and among them the slowest tiles start first.
        jobs.sort_by_key(|(_, job)| Reverse((job.batches, job.tile_work())));
        let (owners, mut jobs): (Vec<_>, Vec<_>) = jobs.into_iter().unzip();
        let Some(most_batches) = jobs.first().map(|job| job.batches) else { return Ok(()) };
        let (mut tiles, mut error_count) = (Vec::new(), 0);
        for (number, job) in (0..).zip(&mut jobs) {
            job.errors = self.errors + (error_count * size_of::<f64>()) as u64;
            error_count += job.error_count();
            tiles.extend((0..job.tile_count()).map(|index| JobTile { job: number, index }));
        }
        driver.write(self.jobs, bytemuck::cast_slice(&jobs))?;
        driver.write(self.tiles, bytemuck::cast_slice(&tiles))?;

        let mut launch = |kernel, columns: usize, rows, round| {
            driver.launch(kernel, [columns as u32, rows], [self.jobs, self.tiles], round)
        };
        launch(Kernel::Draw, jobs.len(), most_batches, 0)?;
        match purpose {
            Purpose::Test => {
                launch(Kernel::Sweep, tiles.len(), most_batches, 0)?;
                launch(Kernel::Score, jobs.len(), most_batches, 0)?;
            }
            // A job of n steps has n + 1 sweeps, since the first only looks ahead and the last only steps.
            Purpose::Training => {
                let sweeping = |round| tiles.partition_point(|tile| jobs[tile.job as usize].batches >= round);
                launch(Kernel::Sweep, tiles.len(), 1, 0)?;
                for round in 0..most_batches {
                    launch(Kernel::Score, jobs.partition_point(|job| job.batches > round), 1, round)?;
                    launch(Kernel::Sweep, sweeping(round + 1), 1, round + 1)?;
                }
            }
        }

        let mut errors = vec![0.0; error_count];
        driver.read(self.errors, bytemuck::cast_slice_mut(&mut errors))?;
        for (owner, job) in owners.into_iter().zip(&jobs) {
            let first = (job.errors - self.errors) as usize / size_of::<f64>();
            record(owner, &errors[first..][..job.error_count()]);
        }
        Ok(())
    }
}
