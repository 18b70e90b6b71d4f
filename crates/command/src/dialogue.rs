//! Our side of the protocol, for one trial.

use std::io;

use latentsweep_common::{Command, CurvePoint, Trial};
use serde_json::{Map, Value, json};
use tokio::{fs, io::AsyncReadExt};

use crate::{Cause, Child, Ending, Failure, SavedState, message::Message, progress::Progress};

/// Each [`Self::hear`] is answered by [`Self::go_on`] or [`Self::stop`].
pub struct Dialogue<'a> {
    child: &'a mut Child,
    trial: &'a Trial,
    progress: Progress,
    has_spoken: bool,
    /// False once the child has said that it cannot save, or that it is done.
    can_save: bool,
    /// A report that has been read and is yet to be judged.
    unjudged: Option<Message>,
    /// The last report, and the progress before it.
    last: Option<(Message, (Option<u64>, usize))>,
}

/// A dialogue whose child waits for the answer to its last report.
pub struct Paused {
    progress: Progress,
    report: Option<Message>,
    can_save: bool,
}

impl<'a> Dialogue<'a> {
    /// Gives `trial` to an idle `child`.
    pub async fn begin(
        child: &'a mut Child,
        trial: &'a Trial,
        saved: Option<&SavedState>,
    ) -> Result<Self, Failure> {
        child.log.take();
        let path = child.checkpoint_path();
        if let Some(saved) = saved
            && let Err(error) = fs::write(&path, &saved.file).await
        {
            return Err(child
                .fail(Cause::Accident, &format!("cannot be given its checkpoint: {error}"))
                .await);
        }
        let progress = saved.map(|saved| saved.progress.clone()).unwrap_or_default();
        let typed = |(&name, value): (&&str, &latentsweep_common::Value)| {
            (name.to_owned(), value.json().parse().unwrap_or(Value::Null))
        };
        let params: Map<_, _> = trial.cell.params.iter().map(typed).collect();
        let (next, checkpoint) =
            (progress.next(trial.cell.resolution), saved.map(|_| path.to_string_lossy()));
        child
            .say(&json!({ "params": params, "seed": trial.seed, "next": next, "checkpoint": checkpoint }))
            .await?;
        Ok(Self { child, trial, progress, has_spoken: false, can_save: true, unjudged: None, last: None })
    }

    /// Leaves the last report unanswered, for [`Self::carry_on`].
    pub fn pause(mut self) -> Paused {
        let (report, mark) = self.last.unzip();
        mark.into_iter().for_each(|mark| self.progress.rewind(mark));
        Paused { progress: self.progress, report, can_save: self.can_save }
    }

    /// Continues as `trial`, which differs from the paused one only by a lower threshold. The child is never told
    /// the threshold, so it notices nothing.
    pub fn carry_on(child: &'a mut Child, trial: &'a Trial, paused: Paused) -> Self {
        let Paused { progress, report, can_save } = paused;
        Self { child, trial, progress, has_spoken: true, can_save, unjudged: report, last: None }
    }

    /// Those of the last report, which may be from before the checkpoint.
    pub fn samples(&self) -> u64 {
        self.progress.samples.unwrap_or(0)
    }

    /// The learning curve so far.
    pub fn curve(&self) -> Vec<CurvePoint> {
        self.progress.curve()
    }

    /// Whether waiting for the next report could bring a checkpoint.
    pub fn may_save(&self) -> bool {
        self.has_spoken && self.can_save
    }

    /// Waits until the child has something to say, or has exited. It may be dropped at any time.
    pub async fn wait(&mut self) {
        if self.unjudged.is_none() {
            self.child.wait_for_news().await;
        }
    }

    /// Takes the next report, and gives the trial's ending if that was it.
    pub async fn hear(&mut self) -> Result<Option<Ending>, Failure> {
        let message = match self.unjudged.take() {
            Some(message) => message,
            None => self.child.hear().await?,
        };
        self.last = Some((message.clone(), self.progress.mark()));
        self.has_spoken = true;
        self.can_save &= !matches!(message, Message::Done { .. });
        match self.progress.advance(&self.trial.cell, message) {
            Ok(ending) => Ok(ending),
            Err(misconduct) => Err(self.child.fail(Cause::Misconduct, &misconduct).await),
        }
    }

    /// Lets the child train on. If `save`, it is first asked for a checkpoint.
    pub async fn go_on(&mut self, save: bool) -> Result<Option<SavedState>, Failure> {
        self.answer(json!({ "next": self.progress.next(self.trial.cell.resolution) }), save).await
    }

    /// Ends the trial. If `save`, the child is first asked for a checkpoint.
    pub async fn stop(&mut self, save: bool) -> Result<Option<SavedState>, Failure> {
        let saved = self.answer(json!({ "stop": true }), save).await?;
        self.child.is_stopped = true;
        Ok(saved)
    }

    /// Runs the trial to its end with no checkpoint, and tells the child to stop.
    pub async fn finish(&mut self) -> Result<Ending, Failure> {
        loop {
            match self.hear().await? {
                Some(ending) => return self.stop(false).await.map(|_| ending),
                None => self.go_on(false).await?,
            };
        }
    }

    async fn answer(&mut self, mut answer: Value, save: bool) -> Result<Option<SavedState>, Failure> {
        if !(save && self.can_save) {
            return self.child.say(&answer).await.map(|()| None);
        }
        let path = self.child.checkpoint_path();
        // An earlier checkpoint must not pass for this one.
        fs::remove_file(&path).await.ok();
        answer["save"] = path.to_string_lossy().into();
        self.child.say(&answer).await?;
        let misconduct = match self.child.hear().await? {
            Message::Saved(false) => {
                self.can_save = false;
                return Ok(None);
            }
            Message::Saved(true) => match read_checkpoint(&path).await {
                Ok(file) => return Ok(Some(SavedState { progress: self.progress.clone(), file })),
                Err(error) => format!("said that it had saved, but its checkpoint cannot be used: {error}"),
            },
            _ => "did not answer `save` with `saved`".to_owned(),
        };
        Err(self.child.fail(Cause::Misconduct, &misconduct).await)
    }
}

async fn read_checkpoint(path: &std::path::Path) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path).await?;
    if !metadata.is_file() || metadata.len() > Command::MAX_CHECKPOINT_BYTES {
        return Err(io::Error::other("it must be one file of at most 1 GiB"));
    }
    let mut file = Vec::with_capacity(metadata.len() as usize);
    fs::File::open(path).await?.take(metadata.len()).read_to_end(&mut file).await?;
    Ok(file)
}
