//! `init`: writes one of the shipped campaigns.

use std::{fs::File, io::Write, path::PathBuf};

use crate::{
    console::{notice, print, print_table},
    exit::{Exit, Result},
};

macro_rules! examples {
    ($($name:literal,)+) => {
        &[$(Example { name: $name, text: include_str!(concat!("../../examples/", $name, ".toml")) },)+]
    };
}

/// Every campaign in `examples/`, by its file's stem.
const EXAMPLES: &[Example] = examples! {
    "starter",
    "quick",
    "figure-2",
    "figure-3",
    "theorem-1",
    "theorem-2",
    "baselines",
    "snr-boundary",
    "unequal-clusters",
    "no-redundancy",
    "depth",
    "any-d",
    "latents",
};

struct Example {
    name: &'static str,
    text: &'static str,
}

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The campaign to write
    #[arg(default_value = "starter", value_parser = EXAMPLES.iter().map(|example| example.name).collect::<Vec<_>>())]
    example: String,
    /// The file to create, or - for standard output [default: EXAMPLE.toml]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// List the examples, and write nothing
    #[arg(long, conflicts_with_all = ["example", "out"])]
    list: bool,
}

pub(crate) fn execute(args: Args) -> Result {
    if args.list {
        return print_table(
            EXAMPLES.iter().map(|example| format!("{}\t{}", example.name, example.summary())),
        );
    }
    let example = EXAMPLES.iter().find(|example| example.name == args.example);
    let Example { name, text } = example.expect("clap admits only the examples' names");
    let path = args.out.unwrap_or_else(|| format!("{name}.toml").into());
    if path.as_os_str() == "-" {
        return print(text);
    }
    let shown = path.display();
    let mut file = File::create_new(&path).map_err(|error| match error.kind() {
        std::io::ErrorKind::AlreadyExists => {
            Exit::BadInput(format!("{shown} exists, and `init` never replaces a file; --out names another"))
        }
        _ => Exit::BadInput(format!("cannot create {shown}: {error}")),
    })?;
    if let Err(error) = file.write_all(text.as_bytes()) {
        // Half a campaign may well parse.
        std::fs::remove_file(&path).ok();
        return Err(Exit::Unfinished(format!("cannot write {shown}: {error}")));
    }
    notice(&format!("wrote {shown}; `latentsweep plan` checks it, and `latentsweep run` trains it"));
    Ok(())
}

impl Example {
    /// The first sentence of its opening comment.
    fn summary(&self) -> String {
        let comment =
            self.text.lines().map_while(|line| line.strip_prefix("# ")).collect::<Vec<_>>().join(" ");
        comment.split(". ").next().unwrap_or_default().trim_end_matches('.').to_owned()
    }
}
