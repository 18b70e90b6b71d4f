//! `spectral`: a baseline that clusters the features by the leading eigenvectors of their covariance.

use super::Trainer;
use super::baseline::baseline;

pub const TRAINER: Trainer = Trainer(&baseline("spectral"));
