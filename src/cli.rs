//! The commands, and which function runs each.

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use latentsweep_common::campaign_schema;
use latentsweep_coordinator::Action;

use crate::{
    commands::{
        backup, boundary, check, compare, control, coordinator, dataset, explain, export, files, fit, gc,
        history, init, law, logs, merge, plan, replay, report, results, run, samples, status, submit, verify,
        worker,
    },
    console::{self, LogFormat},
    exit::Result,
};

/// Measures how many samples a learner needs, on a laptop or a cluster.
#[derive(Parser)]
#[command(
    version,
    max_term_width = 110,
    after_help = "Start with: latentsweep run d=30,60 delta=0.05 width=64 lr=0.02"
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// The form of what goes to standard error. RUST_LOG sets how much
    #[arg(
        long,
        global = true,
        value_enum,
        default_value_t,
        env = "LATENTSWEEP_LOG_FORMAT",
        help_heading = "Logging"
    )]
    pub(crate) log_format: LogFormat,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Run a campaign here and print its results. Run it again to resume
    Run(run::Args),
    /// Check a campaign, count its trials, and estimate the time and memory of those left
    Plan(plan::Args),
    /// Run one trial of your own trainer twice, and once more from a checkpoint, and compare
    Check(check::Args),
    /// Show what theory says of one cell: its signal, its Bayes loss and the paper's bounds
    Explain(explain::Args),
    /// Rerun one trial, and write its weights and curve for NumPy
    Replay(replay::Args),
    /// Serve campaigns to workers
    Coordinator(coordinator::Args),
    /// Train trials for a coordinator
    Worker(worker::Args),
    /// Hand a campaign to a coordinator
    Submit(submit::Args),
    /// Show how far campaigns have got
    Status(status::Args),
    /// List what was submitted, and when
    Log(history::LogArgs),
    /// Print a stored campaign as a file
    Show(history::ShowArgs),
    /// Print the logs of a campaign's trials, and the reasons for those that failed
    Logs(logs::Args),
    /// Copy out the files that a campaign's trials left
    Files(files::Args),
    /// Write a campaign, its code, its versions and its rows into a folder to hand over
    Export(export::Args),
    /// Print a campaign's results
    Results(results::Args),
    /// Write a campaign's figures, tables and methods, as a page and as files for a paper
    Report(report::Args),
    /// Fit how the samples, or a metric, grow along an axis: an exponent, and the forms of growth that the data reject
    Fit(fit::Args),
    /// Give the ratio of the samples that two settings need, or of a metric
    Compare(compare::Args),
    /// Fit a formula to a final metric, and solve it for the data that a target needs
    Law(law::Args),
    /// Print where half the seeds reach, for a campaign that has a `boundary`
    Boundary(boundary::Args),
    /// Stop training a campaign until it is resumed
    Pause(control::Args),
    /// Continue a paused campaign
    Resume(control::Args),
    /// Stop training a campaign until it is submitted again
    Cancel(control::Args),
    /// Queue a campaign's failed trials again
    Retry(control::Args),
    /// Forget a campaign, and keep its outcomes
    Delete(control::Args),
    /// Import and inspect real data
    #[command(subcommand)]
    Dataset(dataset::Command),
    /// Copy all that other stores hold into this one
    Merge(merge::Args),
    /// Copy a store, even one in use, to a new SQLite file
    Backup(backup::Args),
    /// Read a whole store, and name whatever in it is damaged
    Verify(verify::Args),
    /// Drop what no submission in the history needs
    Gc(gc::Args),
    /// Write a commented campaign to start from, or another example
    Init(init::Args),
    /// Print the JSON Schema of campaign files, for an editor
    Schema,
    /// Print the script that completes commands and flags in a shell
    Completions {
        /// The shell to complete in
        shell: Shell,
    },
    /// Write one trial's samples as bytes, for the Python package
    #[command(hide = true)]
    Samples(samples::Args),
}

impl Command {
    /// Whether its log is its main output.
    pub(crate) fn is_service(&self) -> bool {
        matches!(self, Self::Coordinator(_) | Self::Worker(_))
    }

    pub(crate) async fn execute(self) -> Result {
        match self {
            Self::Run(args) => run::execute(args).await,
            Self::Plan(args) => plan::execute(args).await,
            Self::Check(args) => check::execute(args).await,
            Self::Explain(args) => explain::execute(&args),
            Self::Replay(args) => replay::execute(args).await,
            Self::Coordinator(args) => coordinator::execute(args).await,
            Self::Worker(args) => worker::execute(args).await,
            Self::Submit(args) => submit::execute(args).await,
            Self::Status(args) => status::execute(args).await,
            Self::Log(args) => history::log(args).await,
            Self::Show(args) => history::show(args).await,
            Self::Logs(args) => logs::execute(args).await,
            Self::Files(args) => files::execute(args).await,
            Self::Export(args) => export::execute(args).await,
            Self::Results(args) => results::execute(args).await,
            Self::Report(args) => report::execute(args).await,
            Self::Fit(args) => fit::execute(args).await,
            Self::Compare(args) => compare::execute(args).await,
            Self::Law(args) => law::execute(args).await,
            Self::Boundary(args) => boundary::execute(args).await,
            Self::Pause(args) => control::execute(args, Action::Pause).await,
            Self::Resume(args) => control::execute(args, Action::Resume).await,
            Self::Cancel(args) => control::execute(args, Action::Cancel).await,
            Self::Retry(args) => control::execute(args, Action::Retry).await,
            Self::Delete(args) => control::execute(args, Action::Delete).await,
            Self::Dataset(command) => command.execute().await,
            Self::Merge(args) => merge::execute(args).await,
            Self::Backup(args) => backup::execute(args).await,
            Self::Verify(args) => verify::execute(args).await,
            Self::Gc(args) => gc::execute(args).await,
            Self::Init(args) => init::execute(args),
            Self::Schema => console::print_json(&campaign_schema()),
            Self::Completions { shell } => {
                // The generator would panic if it wrote to a closed pipe.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), env!("CARGO_BIN_NAME"), &mut script);
                console::print(script)
            }
            Self::Samples(args) => samples::execute(args),
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn every_command_and_flag_is_in_the_manual() {
        let manual = include_str!("../docs/reference/commands.md");
        let cli = super::Cli::command();
        cli.clone().debug_assert();
        for command in cli.get_subcommands().filter(|command| !command.is_hide_set()) {
            assert!(manual.contains(&format!("`{}", command.get_name())), "{}", command.get_name());
            for flag in command.get_arguments().filter_map(|argument| argument.get_long()) {
                assert!(manual.contains(&format!("--{flag}")), "--{flag}");
            }
        }
    }
}
