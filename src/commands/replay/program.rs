//! Replaying a trial of the user's own trainer, which shows its curve and no weights.

use std::{path::Path, sync::Arc};

use latentsweep_command::{Archive, Child, Dialogue};
use latentsweep_common::{Command, Trial};

use super::{ending, files, folder::Folder};
use crate::{commands::check::explain, console::notice, exit::Result};

pub(super) async fn replay(trial: &Trial, command: &Command, archive: Arc<Archive>, out: &Path) -> Result {
    let folder = Folder::create(out)?;
    // As on a worker, a program that asks for no GPU sees none.
    let mut child =
        Child::start(command, archive, (command.gpus == 0).then_some("")).await.map_err(explain)?;
    let ended = async { Dialogue::begin(&mut child, trial, None).await?.finish().await }.await;
    child.end().await;
    let ended = ended.map_err(explain)?;
    let finding = ended.fact.finding(trial.cell.max_samples);
    files::write_curve(&folder, &ended.curve)?;
    let mut summary = files::summary(trial, finding);
    summary["metrics"] = ended.metrics.iter().collect();
    files::write_summary(&folder, &summary)?;
    notice(&format!("{}; wrote {}", ending(finding), out.display()));
    Ok(())
}
