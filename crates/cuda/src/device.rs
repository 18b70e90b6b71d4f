//! Finding cards, and opening one.

use crate::card::Card;
use crate::driver::{self, Driver};
#[cfg(feature = "emulator")]
use crate::emulator::{Emulation, Emulator};
use crate::error::CardError;
use crate::launcher::MAX_JOBS;
use crate::self_test::self_test;

/// Enough that the end of a launch, when some multiprocessors have run out of tiles, is a small part of it.
const TRIALS_PER_MULTIPROCESSOR: usize = 2;

/// A card that has been found and not yet touched.
#[derive(Clone, Debug)]
pub struct Device {
    /// CUDA's number for it, among the cards that `CUDA_VISIBLE_DEVICES` allows.
    pub index: u32,
    pub name: String,
    /// All of its memory, of which other programs may hold some.
    pub memory_bytes: u64,
    /// The trials of the usual size that keep it busy.
    pub trials: usize,
    #[cfg(feature = "emulator")]
    emulation: Option<Emulation>,
}

/// The visible cards, of which there is at least one. It takes none of their memory.
pub fn devices() -> Result<Vec<Device>, CardError> {
    let device = |(index, found): (u32, driver::Properties)| Device {
        index,
        name: found.name,
        memory_bytes: found.memory_bytes,
        trials: MAX_JOBS.min(TRIALS_PER_MULTIPROCESSOR * found.multiprocessors),
        #[cfg(feature = "emulator")]
        emulation: None,
    };
    Ok((0..).zip(driver::cards()?).map(device).collect())
}

impl Device {
    /// A card whose kernels run on the CPU.
    #[cfg(feature = "emulator")]
    pub fn emulated(index: u32, emulation: Emulation) -> Self {
        let Emulation { memory_bytes, trials, .. } = emulation;
        Self { index, name: "emulated card".into(), memory_bytes, trials, emulation: Some(emulation) }
    }

    /// Loads the kernels and runs the known-answer test.
    pub fn open(&self) -> Result<Card, CardError> {
        #[cfg(feature = "emulator")]
        if let Some(emulation) = self.emulation {
            self_test(&mut Card::new(Box::new(Emulator::new(emulation.during_self_test())))?)?;
            return Card::new(Box::new(Emulator::new(emulation)));
        }
        let mut card = Card::new(Box::new(Driver::open(self.index)?))?;
        self_test(&mut card)?;
        Ok(card)
    }
}
