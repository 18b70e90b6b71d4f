//! The scheduler between a model store and model workers: as transcripts, and in a seeded simulation.

mod campaigns;
mod checkpoints;
mod cluster;
mod devices;
mod failures;
mod history;
mod leases;
mod order;
mod precision;
mod programs;
mod searches;
mod shares;
mod simulation;
mod worker;
