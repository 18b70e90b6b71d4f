//! `completions`: prints the script that completes commands and flags in a shell.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::{cli::Cli, console::print, exit::Result};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shell to complete in
    shell: Shell,
}

pub(crate) fn execute(args: &Args) -> Result {
    // Through a buffer, since the generator panics when its output is closed.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), env!("CARGO_BIN_NAME"), &mut script);
    print(script)
}
