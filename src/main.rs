//! The `latentsweep` command: arguments in, text out. The work is done in the other crates.

mod cli;
mod command_files;
mod commands;
mod console;
mod embedded;
mod exit;
mod failures;
mod new_folder;
mod options;
mod probe;
mod program;
mod progress;
mod records;
mod report_folder;
mod signals;

use std::process::ExitCode;

use clap::Parser;
use latentsweep_command::{KEEPER_ARGUMENT, keep};

use crate::{cli::Cli, exit::Exit};

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    if let Some((_, rest)) = arguments.split_first().filter(|(first, _)| *first == KEEPER_ARGUMENT) {
        return keep(rest);
    }
    let cli = Cli::parse();
    console::init(cli.log_format, cli.command.is_service());
    let result = tokio::runtime::Runtime::new().map_err(Exit::unfinished).and_then(|runtime| {
        let result = runtime.block_on(cli.command.execute());
        // An interrupted command must not wait for a grid that is still being expanded.
        runtime.shutdown_background();
        result
    });
    result.map_or_else(|exit| console::report(&exit), |()| ExitCode::SUCCESS)
}
