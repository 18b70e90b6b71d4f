//! Standard output for results, and standard error for logs, notices and the progress bar.

use std::{
    io::{self, IsTerminal, Write},
    sync::{LazyLock, OnceLock},
};

use indicatif::{MultiProgress, ProgressBar};
use tabwriter::TabWriter;
use tracing_subscriber::EnvFilter;

use crate::exit::{Exit, Result};

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub(crate) enum LogFormat {
    #[default]
    Text,
    Json,
}

/// For commands whose output is not rows of results.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub(crate) enum SummaryFormat {
    #[default]
    Table,
    Json,
}

static FORMAT: OnceLock<LogFormat> = OnceLock::new();
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Standard error, with the progress bar moved out of the way.
struct AboveBars;

impl Write for AboveBars {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // A closed terminal or a full log disk is no reason to stop training.
        BARS.suspend(|| anstream::stderr().write_all(bytes)).ok();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) fn init(format: LogFormat, is_service: bool) {
    FORMAT.get_or_init(|| format);
    let default = if is_service { "warn,notice=info,latentsweep=info" } else { "warn,notice=info" };
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new(default));
    // sqlx would log a malformed line of ~/.pgpass, password and all.
    let filter =
        "sqlx_postgres::options::pgpass=off".parse().into_iter().fold(filter, EnvFilter::add_directive);
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(|| AboveBars).with_target(false);
    match format {
        LogFormat::Text => logs.init(),
        LogFormat::Json => logs.json().flatten_event(true).init(),
    }
}

fn is_json() -> bool {
    FORMAT.get() == Some(&LogFormat::Json)
}

/// A line for the person who ran the command.
pub(crate) fn notice(message: &str) {
    if is_json() {
        tracing::info!(target: "notice", "{message}");
    } else {
        AboveBars.write_all(format!("{message}\n").as_bytes()).ok();
    }
}

/// `None` where nobody would see a bar move.
pub(crate) fn progress_bar() -> Option<ProgressBar> {
    (io::stderr().is_terminal() && !BARS.is_hidden() && !is_json())
        .then(|| BARS.add(ProgressBar::no_length()))
}

pub(crate) fn print(bytes: impl AsRef<[u8]>) -> Result {
    let mut output = io::stdout().lock();
    output.write_all(bytes.as_ref()).and_then(|()| output.flush()).map_err(Exit::from_output)
}

pub(crate) fn print_json(value: &serde_json::Value) -> Result {
    print(format!("{value:#}\n"))
}

/// Aligns the tab-separated cells of `lines`.
pub(crate) fn print_table(lines: impl IntoIterator<Item = String>) -> Result {
    let mut table = TabWriter::new(io::stdout().lock());
    let written = lines.into_iter().try_for_each(|line| writeln!(table, "{line}"));
    written.and_then(|()| table.flush()).map_err(Exit::from_output)
}

/// Says why a command ended early, and returns its exit status.
pub(crate) fn report(exit: &Exit) -> std::process::ExitCode {
    match exit {
        Exit::Unfinished(message) | Exit::BadInput(message) if is_json() => {
            tracing::error!(target: "notice", "{message}")
        }
        Exit::Unfinished(message) | Exit::BadInput(message) => notice(&format!("error: {message}")),
        Exit::BadCampaign(problems) if is_json() => tracing::error!(target: "notice", "{problems}"),
        Exit::BadCampaign(problems) => notice(&problems.styled()),
        Exit::Interrupted | Exit::OutputClosed => {}
    }
    exit.status()
}
