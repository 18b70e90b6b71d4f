//! Tests of the `latentsweep` binary, with real processes, gRPC and stores, on loopback.
//!
//! Those that need a service are marked `#[ignore]` with its name, and `.ci/run` runs them.

#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod access;
mod bad_input;
mod campaigns;
mod checkpoints;
mod commands;
mod curves;
mod dashboard;
mod dataset_report;
mod datasets;
mod determinism;
mod faults;
mod figure_3;
mod fits;
mod history;
mod laws;
mod load;
mod mixed_faults;
#[cfg(target_os = "linux")]
mod network_store;
mod plan;
mod postgres;
mod precision;
mod protocol;
mod readers;
mod replay;
mod report;
mod reuse;
mod run;
mod searches;
mod shards;
mod sites;
mod starting;
mod stores;
mod submissions;
mod support;
mod theory;
