//! The encoding, whose hash is a dataset's identity.

use latentsweep_common::LabelledRows;
use latentsweep_dataset::Dataset;
use sha2::{Digest, Sha256};

use crate::support::*;

/// Stored outcomes are keyed by such hashes, so a change to the encoding or the arithmetic would orphan them.
#[test]
fn the_hash_is_pinned() {
    assert_eq!(
        hex::encode(Sha256::digest(expected().to_bytes())),
        "2214f32e5fe8c6fc16b53d53d2a05e1eeaef7da13af8d520b1c4ad1dcc61375e"
    );
}

#[test]
fn reads_back_what_it_wrote() {
    let imported = Folder::new().import(FOLDER).unwrap();
    let (id, bytes) = imported.dataset.encode(imported.preparation);
    assert_eq!(Dataset::decode(&bytes, id).unwrap(), expected());
}

#[test]
fn nothing_shorter_or_longer_is_accepted() {
    let bytes = expected().to_bytes();
    for length in 0..bytes.len() {
        assert!(Dataset::from_bytes(&bytes[..length]).is_err(), "{length}");
    }
    assert!(Dataset::from_bytes(&[&bytes[..], &[0]].concat()[..]).is_err());
}

#[test]
fn altered_bytes_are_refused_or_are_the_encoding_of_another_dataset() {
    let bytes = expected().to_bytes();
    for position in 0..bytes.len() {
        for byte in [0, 1, 0x7f, 0x80, 0xff] {
            let mut altered = bytes.clone();
            altered[position] = byte;
            if let Ok(dataset) = Dataset::from_bytes(&altered[..]) {
                assert_eq!(dataset.to_bytes(), altered);
                assert!((0..dataset.examples()).flat_map(|cell| dataset.row(cell).0).all(|&rank| rank < 4));
            }
        }
    }
}
