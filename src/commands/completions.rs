//! `completions`: prints the script that completes commands and flags in a shell.

use clap_complete::Shell;

use crate::{console::print, exit::Result};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shell to complete in
    shell: Shell,
}

pub(crate) fn execute(args: &Args, mut command: clap::Command) -> Result {
    // Through a buffer, since the generator panics when its output is closed.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, env!("CARGO_BIN_NAME"), &mut script);
    print(script)
}
