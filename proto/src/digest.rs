//! The checksum of a checkpoint.

use latentsweep_common::Key;
use sha2::{Digest, Sha256};

/// Covers the key too, so that another trial's checkpoint counts as damage.
pub struct CheckpointDigest(Sha256);

impl CheckpointDigest {
    pub fn new(key: Key) -> Self {
        Self(Sha256::new_with_prefix(key.0))
    }

    pub fn update(&mut self, data: &[u8]) {
        self.0.update(data);
    }

    pub fn finish(self) -> Vec<u8> {
        self.0.finalize().to_vec()
    }
}
