//! Random streams named by (seed, purpose, index), so that no generator's state is ever saved.

use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};

/// What a stream is for. The numbers are part of every stored result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Purpose {
    InitialWeights = 0,
    /// One stream for each step.
    Training = 1,
    /// One stream for each slice of the test set.
    Test = 2,
    /// One stream for each slice of a first batch that has a size of its own.
    FirstBatch = 3,
    /// The biases that are drawn after the step on that batch.
    Biases = 4,
    /// One stream for each class of a dataset, to shuffle its examples.
    Split = 5,
    /// One stream for each epoch, to shuffle the training examples.
    Epoch = 6,
    /// One stream for each slice of a fixed training set.
    FixedSet = 7,
}

pub(crate) type Stream = ChaCha8Rng;

pub(crate) fn stream(seed: u64, purpose: Purpose, index: u64) -> Stream {
    let mut key = [0; 32];
    key[..8].copy_from_slice(&seed.to_le_bytes());
    key[8] = purpose as u8;
    let mut stream = Stream::from_seed(key);
    stream.set_stream(index);
    stream
}

/// Maps random bits to one of 2²⁴ evenly spaced values in (-1, 1), symmetric about zero. It is exact.
#[inline(always)]
pub(crate) fn symmetric_uniform(word: u32) -> f32 {
    ((word as i32 >> 7) | 1) as f32 / (1 << 24) as f32
}

/// Fisher and Yates's shuffle. It is spelt out because `rand` may change its own between versions.
pub(crate) fn shuffle<T>(items: &mut [T], stream: &mut Stream) {
    for last in (1..items.len()).rev() {
        let chosen = (u128::from(stream.next_u64()) * (last as u128 + 1)) >> u64::BITS;
        items.swap(last, chosen as usize);
    }
}

/// Fills `order` with its own indices, in the order of epoch number `epoch`, counting from 0.
pub(crate) fn shuffle_for_epoch(order: &mut [u32], seed: u64, epoch: u64) {
    order.iter_mut().zip(0..).for_each(|(item, index)| *item = index);
    shuffle(order, &mut stream(seed, Purpose::Epoch, epoch));
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn the_first_stream_is_the_published_chacha8_keystream() {
        let mut bytes = [0; 8];
        stream(0, Purpose::InitialWeights, 0).fill_bytes(&mut bytes);
        assert_eq!(bytes, [0x3e, 0x00, 0xef, 0x2f, 0x89, 0x5f, 0x40, 0xd6]);
    }

    #[test]
    fn seed_purpose_and_index_each_name_a_pinned_stream() {
        let names = [
            (7, Purpose::Training, 0),
            (8, Purpose::Training, 0),
            (7, Purpose::Test, 0),
            (7, Purpose::Training, 1 << 40),
        ];
        let words = names.map(|(seed, purpose, index)| stream(seed, purpose, index).next_u32());
        assert_eq!(words, [171_183_541, 2_298_794_660, 2_625_440_235, 549_644_417]);
    }

    #[test]
    fn uniform_values_are_symmetric_and_inside_the_interval() {
        let largest = 1.0 - f32::EPSILON / 2.0;
        assert_eq!([0x7fff_ffff, 0x8000_0000].map(symmetric_uniform), [largest, -largest]);
        assert_eq!(symmetric_uniform(0), -symmetric_uniform(u32::MAX));
    }

    #[test]
    fn every_order_is_equally_likely() {
        let mut seen = HashMap::new();
        for index in 0..6000 {
            let mut items = [0, 1, 2];
            shuffle(&mut items, &mut stream(0, Purpose::Split, index));
            *seen.entry(items).or_insert(0) += 1;
        }
        assert!(seen.len() == 6 && seen.values().all(|count| (900..1100).contains(count)), "{seen:?}");
    }
}
