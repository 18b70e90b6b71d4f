//! A card that has been found, and opening it.

use crate::card::Card;
use crate::driver::Driver;
use crate::error::CardError;
use crate::self_test::self_test;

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
    /// Why the kernels cannot run on it, if it or its driver is too old. Other programs may still use it.
    pub too_old: Option<CardError>,
}

impl Device {
    /// Loads the kernels and runs the known-answer test.
    pub fn open(&self) -> Result<Card, CardError> {
        self.open_until(|| false)
    }

    /// The same, but the card launches nothing more once it `is_unwanted`, so that a slow one is soon released.
    pub fn open_until(&self, is_unwanted: impl Fn() -> bool + 'static) -> Result<Card, CardError> {
        if let Some(error) = &self.too_old {
            return Err(error.clone());
        }
        let mut card = Card::new(Driver::open(self.index, Box::new(is_unwanted))?)?;
        self_test(&mut card)?;
        Ok(card)
    }
}
