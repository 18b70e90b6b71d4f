//! Our side of the protocol, for one trial.

use std::{
    fs,
    io::{self, Read},
};

use latentsweep_common::{Attachments, Command, CurvePoint, Trial};
use serde_json::{Map, Value, json};
use tokio::task::block_in_place;

use crate::{
    bundle::Archive,
    child::Child,
    failure::{Cause, Failure},
    message::Message,
    progress::{Ending, Progress, SavedState},
};

/// Each [`Self::hear`] is answered by [`Self::go_on`] or [`Self::stop`].
pub struct Dialogue<'a> {
    pub child: &'a mut Child,
    trial: &'a Trial,
    state: Standing,
}

/// All that a dialogue knows. If it is kept while the child waits for an answer, the dialogue can go on later.
#[derive(Default)]
pub struct Standing {
    progress: Progress,
    has_spoken: bool,
    /// Whether the child has said that it cannot save, or that it is done.
    cannot_save: bool,
    is_done: bool,
    /// Whether the last report is yet to be held against this trial's threshold.
    is_unjudged: bool,
}

impl<'a> Dialogue<'a> {
    /// Gives `trial` to an idle `child`.
    pub async fn begin(
        child: &'a mut Child,
        trial: &'a Trial,
        saved: Option<&SavedState>,
    ) -> Result<Self, Failure> {
        if child.is_ready() {
            child.log.clear();
        }
        let path = child.checkpoint_path();
        if let Some(saved) = saved
            && let Err(error) = block_in_place(|| restore(child, saved))
        {
            let reason = format!("cannot be given its checkpoint: {error}");
            return Err(child.fail(Cause::Accident, &reason).await);
        }
        let progress = saved.map(|saved| saved.progress.clone()).unwrap_or_default();
        let typed = |(&name, value): (&&str, &latentsweep_common::Value)| {
            (name.to_owned(), value.json().parse().unwrap_or(Value::Null))
        };
        let params: Map<_, _> = trial.cell.params.iter().map(typed).collect();
        let (next, checkpoint) =
            (progress.next(trial.cell.resolution), saved.map(|_| path.to_string_lossy()));
        let order = json!({ "params": params, "seed": trial.seed, "next": next, "checkpoint": checkpoint });
        child.say(&order).await?;
        Ok(Self { child, trial, state: Standing { progress, ..Standing::default() } })
    }

    /// Leaves the last report unanswered, for [`Self::carry_on`].
    pub fn pause(self) -> Standing {
        self.state
    }

    /// Continues as `trial`, which differs from the paused one only by a lower threshold. The child is never told
    /// the threshold, so it notices nothing.
    pub fn carry_on(child: &'a mut Child, trial: &'a Trial, paused: Standing) -> Self {
        Self { child, trial, state: Standing { is_unjudged: true, ..paused } }
    }

    /// The samples at the last report, which may be from before the checkpoint.
    pub fn samples(&self) -> u64 {
        self.state.progress.samples.unwrap_or(0)
    }

    /// The learning curve so far.
    pub fn curve(&self) -> Vec<CurvePoint> {
        self.state.progress.curve()
    }

    /// What would be stored with the curve so far, apart from files.
    pub fn attachments(&self) -> Attachments {
        let (series, environment) = (self.state.progress.series.clone(), self.child.environment());
        Attachments { series, environment, ..Attachments::default() }
    }

    /// Whether waiting for the next report could bring a checkpoint.
    pub fn may_save(&self) -> bool {
        self.state.has_spoken && !self.state.cannot_save
    }

    /// Waits until the child has something to say, or has exited. It may be dropped at any time.
    pub async fn wait(&mut self) {
        if !self.state.is_unjudged {
            self.child.wait_for_news().await;
        }
    }

    /// Takes the next report, and gives the trial's ending if that was it.
    pub async fn hear(&mut self) -> Result<Option<Ending>, Failure> {
        let mut added = Ok(());
        if !std::mem::take(&mut self.state.is_unjudged) {
            let message = self.child.hear().await?;
            (self.state.has_spoken, self.state.is_done) = (true, matches!(message, Message::Done { .. }));
            self.state.cannot_save |= self.state.is_done;
            added = self.state.progress.add(&message);
        }
        match added.and_then(|()| self.state.progress.judge(&self.trial.cell, self.state.is_done)) {
            Ok(ending) => Ok(ending),
            Err(misconduct) => Err(self.child.fail(Cause::Misconduct, &misconduct).await),
        }
    }

    /// Lets the child train on. If `save`, it is first asked for a checkpoint.
    pub async fn go_on(&mut self, save: bool) -> Result<Option<SavedState>, Failure> {
        self.answer(json!({ "next": self.state.progress.next(self.trial.cell.resolution) }), save).await
    }

    /// Ends a trial that has its ending. If `save`, the child is first asked for a checkpoint.
    pub async fn stop(&mut self, save: bool) -> Result<Option<SavedState>, Failure> {
        self.answer(json!({ "stop": true }), save).await
    }

    /// The same for a trial that is to go on later, so that the program does not wind it up.
    pub async fn interrupt(&mut self, save: bool) -> Result<Option<SavedState>, Failure> {
        self.answer(json!({ "stop": true, "unfinished": true }), save).await
    }

    /// Runs the trial to its end with no checkpoint, and waits until the child has left it.
    pub async fn finish(&mut self) -> Result<Ending, Failure> {
        loop {
            if let Some(mut ending) = self.hear().await? {
                self.stop(false).await?;
                self.child.settle(&mut ending).await;
                return Ok(ending);
            }
            self.go_on(false).await?;
        }
    }

    async fn answer(&mut self, mut answer: Value, save: bool) -> Result<Option<SavedState>, Failure> {
        self.child.is_stopped = answer.get("stop").is_some();
        if !save || self.state.cannot_save {
            return self.child.say(&answer).await.map(|()| None);
        }
        let path = self.child.checkpoint_path();
        // An earlier checkpoint must not pass for this one.
        fs::remove_file(&path).ok();
        answer["save"] = path.to_string_lossy().into();
        self.child.say(&answer).await?;
        let misconduct = match self.child.hear().await? {
            Message::Saved(false) => {
                self.state.cannot_save = true;
                return Ok(None);
            }
            // A state that rests on more than the key says must not outlive its trial.
            Message::Saved(true) if let Err(strayed) = self.child.check_strays() => return Err(strayed),
            Message::Saved(true) => {
                match block_in_place(|| read_checkpoint(self.child, &self.state.progress)) {
                    Ok(saved) => return Ok(Some(saved)),
                    Err(error) => {
                        format!("said that it had saved, but its checkpoint cannot be used: {error}")
                    }
                }
            }
            _ => "did not answer `save` with `saved`".to_owned(),
        };
        Err(self.child.fail(Cause::Misconduct, &misconduct).await)
    }
}

fn restore(child: &Child, saved: &SavedState) -> io::Result<()> {
    fs::write(child.checkpoint_path(), &saved.file)?;
    saved.left.as_ref().map_or(Ok(()), |left| child.folder.restore(left))
}

fn read_checkpoint(child: &Child, progress: &Progress) -> io::Result<SavedState> {
    let metadata = fs::metadata(child.checkpoint_path())?;
    if !metadata.is_file() || metadata.len() > Command::MAX_CHECKPOINT_BYTES {
        return Err(io::Error::other("it must be one file of at most 1 GiB"));
    }
    let mut file = Vec::with_capacity(metadata.len() as usize);
    fs::File::open(child.checkpoint_path())?.take(metadata.len()).read_to_end(&mut file)?;
    let files = child.folder.files_left(Command::MAX_CHECKPOINT_BYTES - metadata.len()).files;
    let left = Archive::of(files.iter().map(|(path, content)| (path.as_str(), content.as_slice())));
    Ok(SavedState { progress: progress.clone(), file, left: Some(left).filter(|left| !left.is_empty()) })
}
