//! The SHA-256 of an upload.

use latentsweep_common::Key;
use sha2::{Digest, Sha256};

pub struct Checksum(Sha256);

impl Checksum {
    /// Covers the key too, so that another trial's checkpoint counts as damage.
    pub fn of_checkpoint(key: Key) -> Self {
        Self(Sha256::new_with_prefix(key.0))
    }

    pub fn of_dataset() -> Self {
        Self(Sha256::new())
    }

    pub fn update(&mut self, data: &[u8]) {
        self.0.update(data);
    }

    pub fn finish(self) -> Vec<u8> {
        self.0.finalize().to_vec()
    }
}
