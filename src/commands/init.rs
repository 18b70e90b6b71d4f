//! `init`: writes one of the shipped campaigns.

use std::{fs::File, io::Write, path::PathBuf};

use crate::{
    console::{notice, print, print_table},
    exit::{Exit, Result},
};

macro_rules! examples {
    ($($name:literal,)+) => {
        &[$(($name, include_str!(concat!("../../examples/", $name, ".toml"))),)+]
    };
}

/// The stem and the text of every campaign in `examples/`.
const EXAMPLES: &[(&str, &str)] = examples! {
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

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The campaign to write
    #[arg(default_value = "starter", value_parser = EXAMPLES.iter().map(|(name, _)| *name).collect::<Vec<_>>())]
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
        return print_table(EXAMPLES.iter().map(|(name, text)| format!("{name}\t{}", summary(text))));
    }
    let example = EXAMPLES.iter().find(|(name, _)| *name == args.example);
    let (name, text) = example.expect("clap admits only the examples' names");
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

/// The first sentence of an example's opening comment.
fn summary(text: &str) -> String {
    let comment = text.lines().map_while(|line| line.strip_prefix("# ")).collect::<Vec<_>>().join(" ");
    comment.split(". ").next().unwrap_or_default().trim_end_matches('.').to_owned()
}
