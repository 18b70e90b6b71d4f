//! Checksums, and what becomes of an outcome that fails one.
//!
//! A scheduler is told that a damaged outcome is absent, so that it is computed again. A reader of results
//! gets an error, since rows with a trial left out would be wrong.

use std::sync::{Arc, Mutex, PoisonError};

use latentsweep_common::{Key, counted};

use crate::{Result, StoreError};

/// The CRC-32 of a row. Each text's length is included, so that no byte can move between columns unnoticed.
pub(crate) fn checksum(numbers: &[i64], texts: &[&[u8]]) -> i64 {
    let mut hasher = crc32fast::Hasher::new();
    for number in numbers {
        hasher.update(&number.to_le_bytes());
    }
    for text in texts {
        hasher.update(&(text.len() as u64).to_le_bytes());
        hasher.update(text);
    }
    hasher.finalize().into()
}

/// The outcomes that a read found, with the damaged ones set apart.
#[derive(Debug)]
pub struct Sifted<T> {
    pub sound: Vec<T>,
    pub damaged: Vec<Key>,
}

impl<T> Sifted<T> {
    /// Converts the sound ones, and counts as damaged each that does not convert.
    pub(crate) fn convert<U>(self, convert: impl FnMut(T) -> std::result::Result<U, Key>) -> Sifted<U> {
        let mut converted: Sifted<U> = self.sound.into_iter().map(convert).collect();
        converted.damaged.extend(self.damaged);
        converted
    }

    pub(crate) fn without_damaged(self) -> Vec<T> {
        if let Some(first) = self.damaged.first() {
            let count = counted(self.damaged.len() as u64, "damaged outcome");
            tracing::warn!(%first, "the store holds {count}, to be computed again");
        }
        self.sound
    }
}

impl<T> FromIterator<std::result::Result<T, Key>> for Sifted<T> {
    fn from_iter<I: IntoIterator<Item = std::result::Result<T, Key>>>(rows: I) -> Self {
        let mut sifted = Self { sound: Vec::new(), damaged: Vec::new() };
        for row in rows {
            match row {
                Ok(sound) => sifted.sound.push(sound),
                Err(key) => sifted.damaged.push(key),
            }
        }
        sifted
    }
}

/// The damaged outcomes that a store's readers have met, for its writer to drop.
#[derive(Clone, Debug, Default)]
pub(crate) struct Noticed(Arc<Mutex<Vec<Key>>>);

impl Noticed {
    /// Fails, and remembers why, if any outcome is damaged.
    pub(crate) fn refuse<T>(&self, sifted: Sifted<T>) -> Result<Vec<T>> {
        let Some(&first) = sifted.damaged.first() else { return Ok(sifted.sound) };
        self.0.lock().unwrap_or_else(PoisonError::into_inner).extend(sifted.damaged);
        Err(StoreError::DamagedOutcome(first))
    }

    pub(crate) fn take(&self) -> Vec<Key> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
