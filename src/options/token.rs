//! The token that a command was given, or else its user's own.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use latentsweep_common::decode_text;
use latentsweep_proto::Token;

use super::{read_small, variable};
use crate::exit::{Exit, Result};

#[derive(clap::Args)]
pub(crate) struct TokenArgs {
    /// A file that holds the coordinator's token. Or set LATENTSWEEP_TOKEN to the token itself
    /// [default: ~/.config/latentsweep/token]
    #[arg(long, value_name = "FILE", help_heading = "Access")]
    token_file: Option<PathBuf>,
}

impl TokenArgs {
    pub(super) fn given(&self) -> Result<Option<Token>> {
        if let Some(path) = &self.token_file {
            return read(path).map(Some);
        }
        let Some(text) = variable("LATENTSWEEP_TOKEN")? else { return Ok(None) };
        // The variable is often filled from a file, with whatever an editor put before the token.
        let text = decode_text(text.as_bytes());
        text.parse().map(Some).map_err(|error| Exit::BadInput(format!("LATENTSWEEP_TOKEN: {error}")))
    }
}

/// The user's own token, and its file. Whichever command needs it first makes it, so they may start in any order.
pub(super) fn own_token() -> Result<(Token, PathBuf)> {
    let lacking = |cause: String| {
        Exit::BadInput(format!(
            "a coordinator needs its token, and {cause}; set LATENTSWEEP_TOKEN or pass --token-file"
        ))
    };
    let settings = variable("XDG_CONFIG_HOME")?
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".config")));
    let folder =
        settings.ok_or_else(|| lacking("there is no home folder to keep one in".into()))?.join("latentsweep");
    let path = folder.join("token");
    // The file is for its owner alone, and appears only when it is whole.
    let make = || -> io::Result<()> {
        std::fs::create_dir_all(&folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&folder)?;
        writeln!(file, "{}", Token::random().reveal())?;
        file.as_file().sync_all()?;
        Ok(file.persist_noclobber(&path).map(drop)?)
    };
    if !path.exists()
        && let Err(error) = make()
        && !path.exists()
    {
        return Err(lacking(format!("{} cannot be made: {error}", path.display())));
    }
    Ok((read(&path)?, path))
}

fn read(path: &Path) -> Result<Token> {
    read_small(path)?.parse().map_err(|error| Exit::BadInput(format!("{}: {error}", path.display())))
}
