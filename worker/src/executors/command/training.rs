//! One trial in a child, from its first report to the files that it leaves.

use std::{collections::BTreeSet, time::Duration};

use latentsweep_command::{Cause, Child, Dialogue, Ending, Failure, Outputs, SavedState, Standing};
use latentsweep_common::{Attachments, DatasetId, Trial};
use tokio::{task::block_in_place, time::timeout};

use crate::executors::Task;

/// How long a trial that is told to stop may take to come to its next report, where it can be saved.
const SAVE_PATIENCE: Duration = Duration::from_secs(60);

/// Where a trial's dialogue starts.
pub(super) enum Start<'a> {
    New(Option<&'a SavedState>),
    Paused(Standing),
}

pub(super) struct Trained {
    pub(super) ending: Ending,
    pub(super) outputs: Outputs,
    /// The dialogue, if a lower threshold is to continue it.
    pub(super) paused: Option<Standing>,
}

/// Gives `None` if the trial was told to stop.
pub(super) async fn train(
    child: &mut Child,
    trial: &Trial,
    task: &mut Task,
    start: Start<'_>,
    has_reported: &mut bool,
) -> Result<Option<Trained>, Failure> {
    let mut dialogue = match start {
        Start::New(saved) => Dialogue::begin(child, trial, saved).await?,
        Start::Paused(paused) => Dialogue::carry_on(child, trial, paused),
    };
    let mut ending = loop {
        if task.unless_stopped(dialogue.wait()).await.is_none() {
            let is_worth_waiting = dialogue.may_save() && task.take_order(u64::MAX).save;
            if !is_worth_waiting || timeout(SAVE_PATIENCE, dialogue.wait()).await.is_err() {
                return Ok(None);
            }
        }
        let ending = dialogue.hear().await?;
        *has_reported = true;
        task.count_progress();
        if let Some(ending) = ending {
            break ending;
        }
        if task.has_order() {
            dialogue.child.check_strays()?;
            task.attach(dialogue.attachments());
            task.answer_inquiry(|| dialogue.curve());
        }
        let (step, order) = (dialogue.samples(), task.take_order(dialogue.samples()));
        let state = if order.stop {
            dialogue.interrupt(order.save).await?
        } else {
            dialogue.go_on(order.save).await?
        };
        if let Some(state) = state {
            task.save(step, state.encode());
        }
        if order.stop {
            return Ok(None);
        }
    };
    // A trial with work after its end must end once for each threshold.
    if task.wants_handover(&ending.fact) && !dialogue.child.has_work_after_stop() {
        let paused = Some(dialogue.pause());
        return Ok(Some(Trained { ending, outputs: child.take_outputs()?, paused }));
    }
    // However short the trial was, a larger budget continues it, and a race trains no sample twice.
    match dialogue.stop(!ending.fact.is_final()).await {
        Ok(Some(state)) => task.save(dialogue.samples(), state.encode()),
        Err(strayed @ Failure { cause: Cause::Strays(_), .. }) => return Err(strayed),
        // The outcome stands even if the program fails to save.
        _ => {}
    }
    child.settle(&mut ending).await;
    Ok(Some(Trained { ending, outputs: child.take_outputs()?, paused: None }))
}

/// Stores the files that a trial left, and gives all that goes with its outcome.
pub(super) async fn keep(child: &Child, outputs: Outputs, task: &Task) -> Result<Attachments, String> {
    let mut attachments = Attachments {
        environment: child.environment(),
        log: child.log(),
        dropped: outputs.dropped,
        ..Attachments::default()
    };
    let mut stored = BTreeSet::new();
    for (path, content) in outputs.files {
        let id = (!content.is_empty()).then(|| block_in_place(|| DatasetId::of_archive(&content)));
        if let Some(id) = id.filter(|&id| stored.insert(id)) {
            task.downloads.store(id, content).await?;
        }
        attachments.files.insert(path, id);
    }
    Ok(attachments)
}
