//! Replaying a trial of the user's own trainer, which shows its curve and no weights.

use std::path::Path;

use super::{ending, files};
use crate::{
    console::notice,
    exit::Result,
    new_folder::Folder,
    program::{Program, explain},
};

pub(super) async fn replay(program: &Program, out: &Path) -> Result {
    let (folder, trial) = (Folder::create(out)?, &program.trial);
    let mut child = program.start().await.map_err(explain)?;
    let ended = program.finish(&mut child, None).await;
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
