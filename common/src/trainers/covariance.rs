//! `covariance`: a baseline that joins the features whose covariance passes a threshold.

use super::Trainer;
use super::baseline::baseline;

pub const TRAINER: Trainer = Trainer(&baseline("covariance"));
