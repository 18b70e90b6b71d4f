//! The little randomness that belongs to a parameter's meaning, and so must never change.

use sha2::{Digest, Sha256};

/// The first two big-endian words of the SHA-256 of `purpose seed index`.
pub(crate) fn random_words(purpose: &str, seed: u64, index: u64) -> [u64; 2] {
    let digest = Sha256::digest(format!("{purpose} {seed} {index}"));
    let (words, _) = digest.as_chunks();
    [words[0], words[1]].map(u64::from_be_bytes)
}
