//! A card and the replicas that share it.

use std::collections::BTreeMap;

use latentsweep_common::CurvePoint;

use crate::Replica;
use crate::driver::Driver;
use crate::error::CardError;
use crate::job::{Job, Purpose, SIDE};
use crate::launcher::{Launcher, MAX_JOBS, MAX_TILES};
use crate::layout::{MAX_BATCHES, device_bytes};
use crate::resident::{Ending, Resident};

/// The products of a weight and a feature in one turn's training, reckoned at 10 to 20 ms on a large
/// card. A young replica is checked after every step, so longer turns would hold it back.
const TURN_WORK: u64 = 1 << 37;

/// Fewer steps than this would not repay a turn's extra sweep and its wait for the host.
const LEAST_TURN_STEPS: u32 = 8;

/// Enough jobs for a whole test set of the usual size. A longer check goes on in the next turn.
const TEST_JOBS_PER_TURN: usize = 8;

/// An open card. Its methods panic on the id of a replica that has left.
pub struct Card {
    driver: Driver,
    launcher: Launcher,
    residents: BTreeMap<ReplicaId, Resident>,
    next_id: ReplicaId,
}

/// Names a replica on one card. No id is used twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ReplicaId(u64);

impl Card {
    pub(crate) fn new(mut driver: Driver) -> Result<Self, CardError> {
        let launcher = Launcher::new(&mut driver)?;
        Ok(Self { driver, launcher, residents: BTreeMap::new(), next_id: ReplicaId(0) })
    }

    /// The memory that is left for replicas, each of which takes its [`device_bytes`].
    pub fn free_bytes(&self) -> u64 {
        let used = self.residents.values().map(|resident| device_bytes(&resident.logbook.trial.cell)).sum();
        self.driver.room.saturating_sub(used)
    }

    /// Copies a replica to the card, to be trained from the next turn on.
    pub fn join(&mut self, replica: Replica) -> Result<ReplicaId, CardError> {
        let cell = &replica.logbook.trial.cell;
        if let Some(parameter) = cell.unknown_to_gpus() {
            return Err(CardError::Declined(parameter));
        }
        let tiles = self.residents.values().map(Resident::tile_count).sum::<usize>();
        let has_place = self.residents.len() < MAX_JOBS && tiles + cell.width.div_ceil(SIDE) <= MAX_TILES;
        if !has_place || device_bytes(cell) > self.free_bytes() {
            return Err(CardError::Full);
        }
        let id = self.next_id;
        let resident = Resident::new(&mut self.driver, id, replica);
        self.residents.insert(id, resident.inspect_err(|_| self.driver.free(|owner| owner == Some(id)))?);
        self.next_id.0 += 1;
        Ok(id)
    }

    /// Trains every replica for up to 64 steps, runs the checks that fall due, and gives the replicas that
    /// have just ended. Those stay on the card, idle, until they leave.
    pub fn turn(&mut self) -> Result<Vec<(ReplicaId, Ending)>, CardError> {
        let Self { driver, launcher, residents, .. } = self;
        let mut running: Vec<_> =
            residents.iter_mut().filter(|(_, resident)| resident.ending.is_none()).collect();

        let mut training = jobs_of(&mut running, Resident::training_job);
        let most_steps = turn_steps(&training);
        training.iter_mut().for_each(|(_, job)| job.batches = job.batches.min(most_steps));
        launcher.run(driver, Purpose::Training, training, Resident::record_steps)?;
        for _ in 0..TEST_JOBS_PER_TURN {
            let tests = jobs_of(&mut running, Resident::test_job);
            if tests.is_empty() {
                break;
            }
            launcher.run(driver, Purpose::Test, tests, Resident::record_slices)?;
        }

        running.iter_mut().for_each(|(_, resident)| resident.end_if_budget_is_spent());
        Ok(running.into_iter().filter_map(|(&id, resident)| Some((id, resident.ending?))).collect())
    }

    /// The steps that a replica has done, here and before it came.
    pub fn step(&self, id: ReplicaId) -> u64 {
        self.residents[&id].logbook.steps()
    }

    /// A count that grows in every turn until the replica ends.
    pub fn progress(&self, id: ReplicaId) -> u64 {
        self.residents[&id].progress
    }

    pub fn curve(&self, id: ReplicaId) -> &[CurvePoint] {
        self.residents[&id].logbook.curve()
    }

    /// The state from which a CPU or any card continues.
    ///
    /// # Panics
    /// After [`Ending::NeedsCpu`], since the replica's weights have then run on past its last good step.
    pub fn checkpoint(&mut self, id: ReplicaId) -> Result<Vec<u8>, CardError> {
        let resident = &self.residents[&id];
        assert_ne!(resident.ending, Some(Ending::NeedsCpu), "this replica has no sound state to save");
        resident.checkpoint(&mut self.driver)
    }

    /// Takes a replica off the card, whether or not it has ended, and frees its memory.
    pub fn leave(&mut self, id: ReplicaId) {
        self.residents.remove(&id).expect("the replica is on the card");
        self.driver.free(|owner| owner == Some(id));
    }
}

fn jobs_of<'a>(
    running: &'a mut [(&ReplicaId, &mut Resident)],
    job: fn(&Resident) -> Option<Job>,
) -> Vec<(&'a mut Resident, Job)> {
    running.iter_mut().filter_map(|(_, resident)| job(resident).map(|job| (&mut **resident, job))).collect()
}

/// The most steps that each job may take if the turn is to keep within its work.
fn turn_steps<Owner>(jobs: &[(Owner, Job)]) -> u32 {
    let mut work_by_round = [0; MAX_BATCHES];
    for (_, job) in jobs {
        let work = job.tile_work() * u64::from(job.tile_count());
        work_by_round[..job.batches as usize].iter_mut().for_each(|round| *round += work);
    }
    let mut total = 0;
    let affordable = work_by_round.iter().take_while(|&&work| {
        total += work;
        total <= TURN_WORK
    });
    LEAST_TURN_STEPS.max(affordable.count() as u32)
}
